#include "codegen/kernels/blocks/panels.h"

#include <llvm/Support/Endian.h>

#include <cstring>
#include <numeric>

#include "codegen/kernels/float/product.h"
#include "compiler/ir/element.h"

namespace ingot {
namespace {

constexpr StringRef kBlockPanels = "blocks";
constexpr int64_t kPanelVectors = 2, kLongestRun = 32;

// Code k goes to byte k % 4, so that one shift and mask leave four neighbours.
uint32_t spreadOverBytes(uint32_t word, int64_t bits) {
  uint32_t spread = 0;
  for (int64_t k = 0; k < 32 / bits; ++k)
    spread |= (word >> k * bits & ((1u << bits) - 1)) << (k % 4 * 8 + k / 4 * bits);
  return spread;
}

}  // namespace

BlockPanels::BlockPanels(const Layer& layer, const KernelRequest& request)
    : weights_(BlockWeights::of(*layer.anchor)),
      width_(kPanelVectors * request.target.storedLanes()),
      tileWidth_(kPanelVectors * request.target.lanes),
      scale_(storedTypeOf(weights_.scales, nullptr, request, kBlockPanels)) {
  if (hasZeros() && !holdsExactly(DType::I8, ownZeros().as<float>())) zero_ = DType::F32;
}

WeightLayout BlockPanels::layout() const {
  return {kBlockPanels.str(),
          scale_,
          width_,
          {weights_.bits, weights_.block(), hasZeros() ? bytesOf(zero_) : 0}};
}

int64_t BlockPanels::run() const { return std::gcd(weights_.block(), kLongestRun); }

int64_t BlockPanels::bytes() const {
  return divideUp(weights_.channels(), width_) *
         (weights_.scales->dim(1) * headerBytes() + width_ * weights_.codes->dim(1));
}

int64_t BlockPanels::commonZero() const {
  return hasZeros() ? 1 << (weights_.bits - 1) : weights_.zeros->constant()->intAt(0);
}

Tensor BlockPanels::ownZeros() const {
  std::vector<float> zeros = weights_.zeros->constant()->as<float>().vec();
  for (float& zero : zeros) zero -= static_cast<float>(commonZero());
  return Tensor::fromFloats(weights_.zeros->shape(), zeros);
}

std::string BlockPanels::declare(Emitter& e) const {
  return e.declare("Blocks", Members()
                                 .constant("kBits", weights_.bits)
                                 .constant("kBlock", weights_.block())
                                 .constant("kRun", run())
                                 .constant("kDepth", weights_.depth())
                                 .constant("kChannels", weights_.channels())
                                 .constant("kZero", commonZero())
                                 .flag("kHasZeros", hasZeros())
                                 .flag("kHasLevels", weights_.levels != nullptr)
                                 .alias("Scale", weightTypeOf(e, scale_))
                                 .alias("Zero", weightTypeOf(e, zero_)));
}

std::string BlockPanels::store(Emitter& e) const {
  const Tensors sources{*weights_.codes->constant(), *weights_.scales->constant(),
                        *weights_.zeros->constant()};
  return e.weights({DType::U8, {bytes()}}, sources, [*this] { return pack(); });
}

std::string BlockPanels::levels(Emitter& e) const {
  return weights_.levels ? e.table(*weights_.levels->constant()) : "nullptr";
}

std::string BlockPanels::pairs(Emitter& e) const {
  std::vector<float> steps;
  for (int i = 0; i < 512; ++i)
    steps.push_back(static_cast<float>((i / 2 >> i % 2 * 4 & 15) - commonZero()));
  return e.table(Tensor::fromFloats({256, 2}, steps));
}

Tensor BlockPanels::pack() const {
  using namespace llvm::support::endian;
  const Tensor scales = narrowed(*weights_.scales->constant(), scale_),
               zeros = narrowed(ownZeros(), zero_);
  const int64_t blocks = weights_.scales->dim(1), words = weights_.block() * weights_.bits / 32;
  const int64_t blockBytes = headerBytes() + 4 * words * width_, channels = weights_.channels();
  const char* codes = weights_.codes->constant()->bytes().data();
  std::vector<char> packed(bytes());
  for (int64_t index = 0; index < channels * blocks; ++index) {
    const int64_t channel = index / blocks, lane = channel % width_;
    char* header = &packed[(channel / width_ * blocks + index % blocks) * blockBytes];
    const auto put = [&](char* numbers, const Tensor& all) {
      const int64_t size = bytesOf(all.dtype());
      std::memcpy(numbers + lane * size, &all.bytes()[index * size], size);
    };
    put(header, scales);
    if (hasZeros()) put(header + bytesFor(scale_), zeros);
    for (int64_t word = 0; word < words; ++word, codes += 4)
      write32le(header + headerBytes() + 4 * (word * width_ + lane),
                spreadOverBytes(read32le(codes), weights_.bits));
  }
  return {{DType::U8, {bytes()}}, std::move(packed)};
}

}  // namespace ingot
