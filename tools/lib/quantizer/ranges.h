// The scale and the zero point of a tensor, from the values that it has had.
#pragma once

#include "tools/lib/quantizer/placement.h"

namespace ingot::quantizer {

struct Scale {
  float step;
  int64_t zero;
  DType dtype;

  Tensor quantized(const Tensor& reals) const;
};

// With the values raised that are lower than they need to be.
Tensor asUsed(const Tensor& values, const Use& use);

// Its bins are a 64th of their values wide, so it needs no range beforehand.
class Histogram {
 public:
  // `results` are those of Use::function, if there is one.
  void add(const Tensor& values, const Tensor* results = nullptr);
  // With 8 bits it has the least squared error, in the results where those are known. With 16 it is
  // symmetric and has room to spare.
  Scale scaleFor(int bits) const;

 private:
  struct Bin {
    double count = 0, values = 0, results = 0;  // Sums.
  };

  std::vector<Bin> bins_;
  float least_ = 0, greatest_ = 0;
};

}  // namespace ingot::quantizer
