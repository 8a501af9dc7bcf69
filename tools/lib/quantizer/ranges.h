// The scale and the zero point of a tensor, from the values that it has had.
#pragma once

#include "tools/lib/quantizer/placement.h"

namespace ingot::quantizer {

struct Scale {
  float step;
  int64_t zero;
  DType dtype;

  Span span() const;
  Tensor quantized(const Tensor& reals) const;
  // Nodes that round to it in floats. Gives their result.
  std::string addRounding(NodeWriter out, const std::string& real) const;
};

// With the values brought in that lie further out than makes a difference.
Tensor asUsed(const Tensor& values, const Use& use);

// Its bins are a 64th of their values wide, so it needs no range beforehand.
class Histogram {
 public:
  // `results` are those of Use::function, if there is one.
  void add(const Tensor& values, const Tensor* results = nullptr);
  // With 8 bits it has the least squared error, in the results where those are known. With 16 it is
  // symmetric and has room to spare. Values beyond `useful` do the same as its ends.
  Scale scaleFor(int bits, bool isOutput, Span useful = {}) const;

 private:
  struct Bin {
    double count = 0, values = 0, results = 0;  // Sums.
  };

  std::vector<Bin> bins_;
  std::vector<float> peaks_[2];  // For each call, how far its values reach below 0 and above.
};

}  // namespace ingot::quantizer
