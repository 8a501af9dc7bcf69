#include "codegen/kernels/int8/layouts.h"

#include <llvm/ADT/STLExtras.h>

#include "compiler/ops/indexing.h"

namespace ingot::int8 {
namespace {

// Writes blocks of `width` channels, of which those past `count` are zero.
class BlockWriter {
 public:
  void start(int64_t first, int64_t count, int64_t width) {
    first_ = first, count_ = count, width_ = width;
  }

  void words(llvm::function_ref<int64_t(int64_t channel)> word) {
    for (int64_t c = 0; c < width_; ++c) put(c < count_ ? word(first_ + c) : 0, 4);
  }
  void words(const std::optional<Tensor>& table) {
    words([&](int64_t channel) { return table ? table->intAt(channel) : 0; });
  }

  // The first word of every channel, then the second if there is one.
  void multipliers(const IntegerWeights& layer) {
    for (int64_t word = 0; word < layer.multiplierWords(); ++word)
      words([&](int64_t channel) { return layer.multiplierWord(channel, word); });
  }

  // `rows` has `depth` weights for each channel, which are filled up to `padded`.
  void weights(ArrayRef<int64_t> rows, int64_t depth, int64_t padded, int64_t run, int size) {
    for (int64_t start = 0; start < padded; start += run) {
      for (int64_t c = 0; c < width_; ++c) {
        for (int64_t k = start; k < start + run; ++k) {
          put(c < count_ && k < depth ? rows[(first_ + c) * depth + k] : 0, size);
        }
      }
    }
  }

  // The same for codes of four bits, of which `zero` gives those that fill up.
  void nibbles(ArrayRef<int64_t> rows, int64_t depth, int64_t padded, int64_t run,
               llvm::function_ref<int64_t(int64_t channel)> zero) {
    const auto code = [&](int64_t c, int64_t k) {
      return c >= count_ ? 0 : k < depth ? rows[(first_ + c) * depth + k] : zero(first_ + c);
    };
    for (int64_t start = 0; start < padded; start += run) {
      for (int64_t c = 0; c < width_; ++c) {
        for (int64_t k = start; k < start + run / 2; ++k)
          put(code(c, k) | code(c, k + run / 2) << 4, 1);
      }
    }
  }

  Tensor finish() {
    const Type type{DType::I8, {std::ssize(bytes_)}};
    return {type, std::move(bytes_)};
  }

  void put(int64_t value, int size) {
    for (int i = 0; i < size; ++i) bytes_.push_back(static_cast<char>(value >> (8 * i)));
  }

 private:
  std::vector<char> bytes_;
  int64_t first_ = 0, count_ = 0, width_ = 0;
};

// A bias and a multiplier.
int64_t bytesBesideWeights(const IntegerWeights& layer) {
  return 4 * (1 + layer.multiplierWords());
}

// The bytes of runtime/isa/portable/folded_dot.h, `padded` for each channel. It changes the biases.
std::vector<int64_t> folded(ArrayRef<int64_t> rows, int64_t padded, std::vector<int64_t>& biases) {
  const int64_t depth = std::ssize(rows) / std::ssize(biases);
  std::vector<int64_t> bytes;
  for (int64_t& bias : biases) {
    bias *= 256;
    for (int64_t k = 0; k < padded; k += 2) {
      const int64_t first = k < depth ? rows[k] : 0, second = k + 1 < depth ? rows[k + 1] : 0;
      bytes.insert(bytes.end(), {second, first - (second < 0)});
      bias -= 127 * second;
    }
    rows = rows.drop_front(depth);
  }
  return bytes;
}

// The block of runtime/isa/portable/byte_taps.h, which its channels fill.
void writeByteTaps(BlockWriter& out, const IntegerWeights& layer, ArrayRef<int64_t> rows,
                   int64_t first, int64_t width) {
  const auto everyFourth = [&](int64_t k, llvm::function_ref<int64_t(int64_t)> word) {
    for (int64_t c = k; c < width; c += 4) out.put(word(first + c), 4);
  };
  for (int64_t k = 0; k < 4; ++k)
    everyFourth(k, [&](int64_t c) { return layer.bias ? layer.bias->intAt(c) : 0; });
  out.weights(rows, layer.depth(), layer.depth(), 1, 1);
  for (int64_t i = 0; i < 4 * layer.multiplierWords(); ++i) {
    everyFourth(i / layer.multiplierWords(),
                [&](int64_t c) { return layer.multiplierWord(c, i % layer.multiplierWords()); });
  }
}

// For each channel in turn its 3x3 weights at one of the 4x4 positions, by input.
std::vector<int64_t> transformedAt(int64_t position, ArrayRef<int64_t> rows, int64_t inputs) {
  static constexpr int64_t kFactors[4][3] = {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}};
  std::vector<int64_t> result(rows.size() / 9);
  for (int64_t row = 0; row < std::ssize(rows) / inputs; ++row) {
    const int64_t factor = kFactors[position / 4][row % 9 / 3] * kFactors[position % 4][row % 3];
    for (int64_t k = 0; k < inputs; ++k)
      result[row / 9 * inputs + k] += factor * rows[row * inputs + k];
  }
  return result;
}

}  // namespace

int64_t DenseLayout::bytes(const IntegerWeights& layer) const {
  const int64_t words = 1 + hasZeros(layer) + layer.multiplierWords();
  const int64_t blocks = divideUp(layer.channels() / groups, block);
  return groups * ((blocks - 1) * block + lastBlock) * (depth * bits() / 8 + 4 * words);
}

Tensor DenseLayout::pack(const IntegerWeights& layer) const {
  std::vector<int64_t> rows = layer.byChannel(), offsets;
  if (hasZeros(layer))
    offsets = (bits() == 4 ? takeNibbleOffsets : takeOffsets)(rows, layer.depth());
  std::vector<int64_t> biases = layer.biasesFor(rows, 0);
  if (form == WeightForm::Folded) rows = folded(rows, depth, biases);
  const int64_t channels = layer.channels() / groups;
  BlockWriter out;
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t first = 0; first < channels; first += block) {
      out.start(group * channels + first, std::min(block, channels - first),
                first + block < channels ? block : lastBlock);
      out.words([&](int64_t channel) { return biases[channel]; });
      if (bits() == 4) {
        out.nibbles(rows, layer.depth(), depth, run,
                    [&](int64_t channel) { return -offsets[channel]; });
      } else {
        out.weights(rows, std::ssize(rows) / layer.channels(), depth, run, 1);
      }
      if (!offsets.empty()) out.words([&](int64_t channel) { return offsets[channel]; });
      out.multipliers(layer);
    }
  }
  return out.finish();
}

int64_t QuadLayout::depth(const IntegerWeights& layer) const {
  return taps / segmentTaps * roundUp(layer.depth() / taps * merged * segmentTaps, 4);
}

int64_t QuadLayout::bytes(const IntegerWeights& layer) const {
  return DenseLayout{groups / merged, kPanel, kPanel, depth(layer), 4}.bytes(layer);
}

Tensor QuadLayout::pack(const IntegerWeights& layer) const {
  std::vector<int64_t> rows = layer.byChannel(), offsets;
  const std::vector<int64_t> biases = layer.biasesFor(rows, 128);
  if (layer.weights.dtype() == DType::I16) offsets = takeOffsets(rows, layer.depth());

  const int64_t inputs = layer.depth() / taps, outputs = layer.channels() / groups;
  const int64_t padded = depth(layer), segmentBytes = padded / (taps / segmentTaps);
  std::vector<int64_t> spread(layer.channels() * padded);
  for (int64_t row = 0; row < layer.channels() * taps; ++row) {
    const int64_t channel = row / taps, tap = row % taps;
    const int64_t place = tap % segmentTaps * merged + channel / outputs % merged;
    std::copy_n(&rows[row * inputs], inputs,
                &spread[channel * padded + tap / segmentTaps * segmentBytes + place * inputs]);
  }

  BlockWriter out;
  const int64_t width = merged * outputs;
  for (int64_t start = 0; start < layer.channels(); start += width) {
    for (int64_t first = 0; first < width; first += kPanel) {
      out.start(start + first, std::min(kPanel, width - first), kPanel);
      out.words([&](int64_t channel) { return biases[channel]; });
      out.weights(spread, padded, padded, 4, 1);
      if (!offsets.empty()) out.words([&](int64_t channel) { return offsets[channel]; });
      out.multipliers(layer);
    }
  }
  return out.finish();
}

int64_t QuadDepthwiseLayout::bytes(const IntegerWeights& layer) const {
  return roundUp(layer.channels(), kPanel) * 4 *
         (1 + layer.multiplierWords() + parts * planes() * width * rows);
}

Tensor QuadDepthwiseLayout::pack(const IntegerWeights& layer) const {
  const std::vector<int64_t> weights = layer.byChannel(),
                             biases = layer.biasesFor(weights, inputOffset);
  const int64_t part = 4 * planes() * width * rows, depth = parts * part;
  std::vector<int64_t> quads(layer.channels() * depth);
  for (int64_t i = 0; i < std::ssize(weights); ++i) {
    const int64_t channel = i / layer.depth(), y = i / width % height, x = i % width;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t input = row * stride + y;
      int64_t* quad = &quads[channel * depth + 4 * ((input / 4 * width + x) * rows + row)];
      quad[input % 4] = weights[i] / parts;
      if (parts > 1) quad[part + input % 4] = weights[i] - weights[i] / parts;
    }
  }
  BlockWriter out;
  for (int64_t first = 0; first < layer.channels(); first += kPanel) {
    out.start(first, std::min(kPanel, layer.channels() - first), kPanel);
    out.words([&](int64_t channel) { return biases[channel]; });
    out.weights(quads, depth, depth, 4, 1);
    out.multipliers(layer);
  }
  return out.finish();
}

int64_t DepthwiseLayout::bytes(const IntegerWeights& layer) const {
  return roundUp(layer.channels(), block) *
         (bytesBesideWeights(layer) + bytesOf(element) * roundUp(layer.depth(), run));
}

Tensor DepthwiseLayout::pack(const IntegerWeights& layer) const {
  const std::vector<int64_t> rows = layer.byChannel();
  const int64_t count = std::min(block, layer.channels());
  BlockWriter out;
  for (int64_t first = 0; first < layer.channels(); first += block) {
    const int64_t start = std::min(first, layer.channels() - count);
    out.start(start, count, block);
    if (element == DType::I8) {
      writeByteTaps(out, layer, rows, start, block);
      continue;
    }
    out.words(layer.bias);
    out.weights(rows, layer.depth(), roundUp(layer.depth(), run), run, 2);
    out.multipliers(layer);
  }
  return out.finish();
}

int64_t SharedLayout::bytes(const IntegerWeights& layer) const {
  return roundUp(layer.channels() * layer.depth(), 4) +
         layer.channels() * bytesBesideWeights(layer);
}

Tensor SharedLayout::pack(const IntegerWeights& layer) const {
  BlockWriter out;
  out.start(0, layer.channels(), layer.channels());
  out.weights(layer.byChannel(), layer.depth(), layer.depth(), isDepthwise ? 1 : layer.depth(), 1);
  for (int64_t size = layer.channels() * layer.depth(); size % 4 != 0; ++size) out.put(0, 1);
  out.words(layer.bias);
  out.multipliers(layer);
  return out.finish();
}

int64_t WinogradLayout::bytes(const IntegerWeights& layer) const {
  return roundUp(layer.channels(), block) * (16 * 2 * depth + bytesBesideWeights(layer));
}

Tensor WinogradLayout::pack(const IntegerWeights& layer) const {
  const std::vector<int64_t> rows = layer.byChannel();
  const int64_t inputs = layer.depth() / 9;
  std::vector<std::vector<int64_t>> positions(16);
  for (int64_t i = 0; i < 16; ++i) positions[i] = transformedAt(i, rows, inputs);
  BlockWriter out;
  for (int64_t first = 0; first < layer.channels(); first += block) {
    out.start(first, std::min(block, layer.channels() - first), block);
    for (const std::vector<int64_t>& weights : positions)
      out.weights(weights, inputs, depth, run, 2);
    out.words(layer.bias);
    out.multipliers(layer);
  }
  return out.finish();
}

int64_t TapPlanesLayout::bytes(const IntegerWeights& layer) const {
  return roundUp(layer.channels(), block) * (9 * depth + bytesBesideWeights(layer));
}

Tensor TapPlanesLayout::pack(const IntegerWeights& layer) const {
  constexpr int64_t kPiece = 32;
  const std::vector<int64_t> rows = layer.byChannel();
  const int64_t inputs = layer.depth() / 9;
  BlockWriter out;
  for (int64_t first = 0; first < layer.channels(); first += block) {
    const int64_t count = std::min(block, layer.channels() - first);
    out.start(first, count, block);
    for (int64_t piece = 0; piece < depth * block; piece += kPiece) {
      int64_t sources[kPiece];
      for (int64_t i = 0; i < kPiece; ++i) {
        const int64_t c = (piece + i) / run % block,
                      k = (piece + i) / (run * block) * run + i % run;
        sources[i] = c < count && k < inputs ? (first + c) * 9 * inputs + k : -1;
      }
      for (int64_t tap = 0; tap < 9; ++tap) {
        for (const int64_t source : sources)
          out.put(source < 0 ? 0 : rows[source + tap * inputs], 1);
      }
    }
    out.words(layer.bias);
    out.multipliers(layer);
  }
  return out.finish();
}

}  // namespace ingot::int8
