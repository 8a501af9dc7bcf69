// Dense and grouped int8 convolution, and the fully connected layer, where one instruction sums
// four products of an unsigned and a signed byte. A chunk of the input is staged, and each block of
// output channels then passes over all of it.
//
// L is as in conv.h and staging.h, and also has:
//   kSlides      whether each tile lies in one row, and its windows overlap by all but a pixel
//   kPartBytes   0, or for a machine that takes quads in two parts, the size of the staged bytes.
//                Their odd part then follows the even one. All windows start at even bytes.
//   kFetchBytes  how much of the next block's weights a tile fetches for every four inputs
//
// The weights come in panels of 16 channels, whatever the tile: int32 biases, which make up for the
// raised inputs; a quad for each channel and each four bytes of a segment; then int32 negated zero
// points and multipliers, where the layer has them.
#pragma once

#include "../isa/quad_parts.h"
#include "output.h"
#include "staging.h"

namespace ingot {
inline namespace INGOT_VARIANT {

inline constexpr struct OnesThenZeros {
  int8_t bytes[128] = {};
  constexpr OnesThenZeros() {
    for (int i = 0; i < 64; ++i) bytes[i] = 1;
  }
} kOnesThenZeros;

template <class L, class Staged, class Output>
class QuadConvChunk {
 public:
  static constexpr int kOutputs = L::kOutChannels / L::kGroups;
  static constexpr int kBlocks = divideUp(kOutputs, L::kBlock);

  INGOT_INLINE QuadConvChunk(const int8_t* in, Range pixels, int8_t inputZero, void* scratch)
      : staged_(in, pixels, inputZero, at<int8_t>(scratch, kSumsBytes)),
        windowSums_(at<int32_t>(scratch)),
        first_(pixels.begin),
        count_(pixels.end - pixels.begin) {
    if constexpr (kParts > 1) split(staged_.bytes());
  }

  INGOT_INLINE void run(int group, Range blocks, const int8_t* weights,
                        const Output& output) const {
    if constexpr (L::kWeightZeros) sumWindows(group);
    weights += group * divideUp(kOutputs, 16) * kPanelBytes;
    const int end = lesser(blocks.end * L::kBlock, kOutputs);
    int channel = blocks.begin * L::kBlock;
    const auto pass = [&](auto width) INGOT_LAMBDA {
      passOver<decltype(width)::kValue>(group, weights + offsetOf(channel), output,
                                        group * kOutputs + channel);
    };
    if constexpr (kOutputs >= kWidth) {
      INGOT_NO_UNROLL
      for (; channel + kWidth <= end; channel += kWidth) pass(Int<kWidth>{});
    }
    if constexpr (kOutputs % kWidth != 0) {
      if (channel < end) pass(Int<kOutputs % kWidth>{});
    }
  }

 private:
  static constexpr int kPixels = L::kTilePixels, kLanes = IntVec::kLanes;
  // Without vectors, a block takes many tiles.
  static constexpr int kWidth = kLanes == 1 ? 2 : L::kBlock;
  static constexpr int kParts = L::kPartBytes == 0 ? 1 : 2;
  static constexpr int kInputs = L::kInChannels / L::kGroups;
  static constexpr int kSteps = divideUp(Staged::kSegmentBytes, 4);
  static constexpr ptrdiff_t kPanelBytes =
      ptrdiff_t{64} * (1 + Staged::kSegments * kSteps + L::kWeightZeros + Output::kFactorWords);
  static constexpr int kSumsBytes = L::kWeightZeros * divideUp(L::kChunk, 16) * 64;

  static constexpr ptrdiff_t offsetOf(int channel) {
    return quotient<16>(channel) * kPanelBytes + (kLanes == 16 ? 0 : digit<1, 16>(channel) * 4);
  }
  static INGOT_INLINE IntVec lanesAt(const int8_t* panels, int vector) {
    return IntVec::load(at<int32_t>(panels + offsetOf(vector * kLanes)));
  }

  static INGOT_INLINE void split(Span staged) {
    INGOT_NO_UNROLL
    for (int8_t* bytes = staged.begin; bytes < staged.end; bytes += 4 * kLanes) {
      const IntVec quads = IntVec::load(at<int32_t>(bytes));
      inputPart<0>(quads).store(at<int32_t>(bytes));
      inputPart<1>(quads).store(at<int32_t>(bytes, L::kPartBytes));
    }
  }

  // A whole quad, or one of its parts.
  static INGOT_INLINE IntVec partOf(IntVec weights, int part) {
    if constexpr (kParts == 1) return weights;
    return part == 0 ? weightPart<0>(weights) : weightPart<1>(weights);
  }
  static INGOT_INLINE IntVec addProducts(IntVec sums, IntVec inputs, IntVec weights) {
    return kParts == 1 ? addQuadProducts(sums, inputs, weights)
                       : addPartProducts(sums, inputs, weights);
  }

  INGOT_INLINE void sumWindows(int group) const {
    for (int i = 0; i < count_; ++i) {
      const int8_t* from = staged_.window(i, 0) + group * kInputs;
      IntVec sums = IntVec::splat(0);
      for (int segment = 0; segment < Staged::kSegments; from += Staged::stepAfter(segment++)) {
        forVectors<Staged::kSegmentBytes, 4 * kLanes>([&](int k, auto count) INGOT_LAMBDA {
          const int8_t* ones = kOnesThenZeros.bytes + 64 - decltype(count)::kValue;
          for (int part = 0; part < kParts; ++part) {
            sums = addProducts(sums, IntVec::load(at<int32_t>(from + k + part * L::kPartBytes)),
                               partOf(IntVec::load(at<int32_t>(ones)), part));
          }
        });
      }
      write(windowSums_ + i, static_cast<int32_t>(sumOfLanes(sums)));
    }
  }

  template <int Width>
  INGOT_INLINE void passOver(int group, const int8_t* panels, const Output& output,
                             int channel) const {
    uintptr_t ahead = bitCast<uintptr_t>(panels) + divideUp(Width, 16) * kPanelBytes;
    INGOT_NO_UNROLL
    for (int first = 0; first < count_; first += kPixels) {
      IntVec sums[kPixels][divideUp(Width, kLanes)];
      const int8_t* words = multiply(first, group, opaque(panels), ahead, sums);
      finish<Width>(first, words, sums, output, channel);
    }
  }

  // Gives the end of the first panel's weights.
  template <int Vectors>
  INGOT_INLINE const int8_t* multiply(int first, int group, const int8_t* panels, uintptr_t& ahead,
                                      IntVec (&sums)[kPixels][Vectors]) const {
    const int8_t* windows[kPixels];
    INGOT_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      windows[p] = staged_.window(first, p);
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[p][v] = lanesAt(panels, v);
    }
    panels += 64;
    if constexpr (L::kSlides) return slide(windows[0], panels, sums);
    ptrdiff_t k = group * kInputs;
    const auto step = [&](int byte) INGOT_LAMBDA {
      INGOT_UNROLL
      for (int part = 0; part < kParts; ++part) {
        // Otherwise the whole quads would wait in registers for their second part.
        if (part > 0) panels = opaque(panels);
        IntVec weights[Vectors];
        INGOT_UNROLL
        for (int v = 0; v < Vectors; ++v) weights[v] = partOf(lanesAt(panels, v), part);
        INGOT_UNROLL
        for (int p = 0; p < kPixels; ++p) {
          int32_t quad;
          memcpy(&quad, windows[p] + k + byte + part * L::kPartBytes, sizeof quad);
          INGOT_UNROLL
          for (int v = 0; v < Vectors; ++v)
            sums[p][v] = addProducts(sums[p][v], IntVec::splat(quad), weights[v]);
        }
      }
      INGOT_UNROLL
      for (int i = 0; i < L::kFetchBytes; i += 64) prefetch(ahead + static_cast<uintptr_t>(i));
      ahead += L::kFetchBytes;
      panels += 64;
    };
    INGOT_NO_UNROLL
    for (int segment = 0; segment < Staged::kSegments; ++segment) {
      // A narrow tile's steps are too short for a loop of their own.
      if constexpr (kSteps * Vectors <= 6) {
        INGOT_UNROLL
        for (int i = 0; i < kSteps; ++i) step(4 * i);
        k += Staged::stepAfter(segment);
      } else {
        const int8_t* end = panels + kSteps * 64;
        INGOT_NO_UNROLL
        do {
          step(0);
          k += 4;
          if constexpr (Staged::kSegments > 1) k = opaque(k);
        } while (panels != end);
        k += Staged::stepAfter(segment) - 4 * kSteps;
      }
    }
    return panels;
  }

  // Each quad is loaded once for all the windows that hold it.
  template <int Vectors>
  static INGOT_INLINE const int8_t* slide(const int8_t* row, const int8_t* panels,
                                          IntVec (&sums)[kPixels][Vectors]) {
    constexpr int kTaps = L::X::kTaps;
    INGOT_NO_UNROLL
    for (int y = 0; y < Staged::kSegments; row += Staged::stepAfter(y++)) {
      INGOT_NO_UNROLL
      for (int k = 0; k < kInputs; k += 4, panels += 64) {
        IntVec weights[kTaps][Vectors];
        INGOT_UNROLL
        for (int i = 0; i < kTaps * Vectors; ++i)
          weights[i / Vectors][i % Vectors] =
              lanesAt(panels + i / Vectors * kInputs * 16, i % Vectors);
        INGOT_UNROLL
        for (int x = 0; x < kPixels + kTaps - 1; ++x) {
          const IntVec quad = IntVec::splat(read(at<int32_t>(row + k + x * kInputs)));
          INGOT_UNROLL
          for (int i = 0; i < kTaps * Vectors; ++i) {
            const int tap = i / Vectors, p = x - tap, v = i % Vectors;
            if (p >= 0 && p < kPixels)
              sums[p][v] = addQuadProducts(sums[p][v], quad, weights[tap][v]);
          }
        }
      }
      panels += (kTaps - 1) * kInputs * 16;
    }
    return panels;
  }

  template <int Width, int Vectors>
  INGOT_INLINE void finish(int first, const int8_t* words, IntVec (&sums)[kPixels][Vectors],
                           const Output& output, int channel) const {
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const auto factor =
          Output::factorAt(at<int32_t>(words + 64 * L::kWeightZeros + offsetOf(v * kLanes)), 16);
      INGOT_UNROLL
      for (int p = 0; p < kPixels; ++p) {
        IntVec& sum = sums[p][v];
        if constexpr (L::kWeightZeros) {
          sum = sum + lanesAt(words, v) * IntVec::splat(read(windowSums_ + first + p));
        }
        sum = output.rescaling().apply(sum, factor);
      }
    }
    const auto place = output.place(first_ + first) + channel;
    // Narrow pixels share their packing and their stores.
    if constexpr (Vectors <= 2 && Width == Vectors * kLanes && Output::template kIsOneRun<Width>) {
      if (!L::kLeftOver || first + kPixels <= count_) {
        IntVec run[kPixels * Vectors];
        INGOT_UNROLL
        for (int i = 0; i < kPixels * Vectors; ++i) run[i] = sums[i / Vectors][i % Vectors];
        return output.template store<kPixels * Width>(place, run);
      }
    }
    INGOT_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      if (L::kLeftOver && p > 0 && first + p >= count_) break;
      output.template store<Width>(output.after(place, first_ + first, p), sums[p]);
    }
  }

  Staged staged_;
  int32_t* windowSums_;
  int first_, count_;
};

// Blocks are numbered through all groups.
template <class L, template <class> class Staged, class Output>
INGOT_KERNEL void quadConv(const int8_t* in, const int8_t* weights, Output output, int8_t inputZero,
                           void* scratch, Range pixels, Range blocks) {
  using Chunk = QuadConvChunk<L, Staged<L>, Output>;
  for (int first = pixels.begin; first < pixels.end; first += L::kChunk) {
    const Chunk chunk(in, {first, lesser(first + L::kChunk, pixels.end)}, inputZero, scratch);
    INGOT_NO_UNROLL
    for (int group = 0; group < L::kGroups; ++group) {
      const int before = group * Chunk::kBlocks;
      const Range own = {greater(blocks.begin - before, 0),
                         lesser(blocks.end - before, Chunk::kBlocks)};
      if (own.begin < own.end) chunk.run(group, own, weights, output);
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
