// Weights in blocks, as they are stored. A panel holds two vectors of output channels. For each
// block of inputs it has the scales, perhaps the zero points, and then a word of codes for each
// channel in turn. The lowest bits of a word's four bytes are its first four codes, the next bits
// the next four. With kSharesWeights, several panels may lie side by side as one wider one.
//
// B has kBits, kBlock, kDepth and kChannels; the types Scale and Zero; and:
//   kRun        the inputs that a sum takes before it is scaled, which divide a block
//   kZero       what is taken from every code
//   kHasZeros   whether each block has a further zero point of its own
//   kHasLevels  whether a code picks one of 16 levels, in the place of standing for itself
#pragma once

#include "../float/vectors.h"
#include "../isa/bytes.h"
#include "../isa/codes.h"
#include "../isa/half.h"
#include "../isa/upper_half.h"

namespace ingot {
inline namespace INGOT_VARIANT {

[[maybe_unused]] constexpr int kPanelVectors = 2, kPanelChannels = kPanelVectors * kLanes;

// One run of one panel.
template <class B>
class PanelRun {
 public:
  static constexpr int kCodesPerWord = 32 / B::kBits, kWords = B::kRun / kCodesPerWord;
  static constexpr int kCount = B::kDepth / B::kRun;

  INGOT_INLINE PanelRun(const uint8_t* weights, int panel, int run)
      : header_(weights + (ptrdiff_t{quotient<kSideBySide>(panel)} * (kCount / kEach) +
                           quotient<kEach>(run)) *
                              kBlockBytes),
        first_(digit<1, kSideBySide>(panel) * kPanelChannels),
        words_(header_ + kHeaderBytes + ptrdiff_t{digit<1, kEach>(run)} * kRunBytes + 4 * first_) {}

  INGOT_INLINE Vec scale(ptrdiff_t v) const {
    return load(at<typename B::Scale>(header_) + first_ + v * kLanes);
  }
  INGOT_INLINE Vec ownZero(ptrdiff_t v) const {
    return load(at<typename B::Zero>(header_, kScaleBytes) + first_ + v * kLanes);
  }
  INGOT_INLINE Vec zero(int v) const {
    return B::kHasZeros ? add(ownZero(v), splat(B::kZero)) : splat(B::kZero);
  }
  INGOT_INLINE Codes word(ptrdiff_t index, ptrdiff_t v) const {
    return loadCodes(words_ + 4 * (index * kStored + v * kLanes));
  }
  // Of that word, where a vector has one lane.
  INGOT_INLINE ptrdiff_t byte(ptrdiff_t index, ptrdiff_t v, int place) const {
    return read(words_ + 4 * (index * kStored + v) + place);
  }

  // Weight K of a word, but for its scale.
  template <int K>
  static INGOT_INLINE Vec steps(Int<K>, Codes codes, Vec zeroPoint, const float* levels) {
    constexpr int kShift = K % 4 * 8 + K / 4 * B::kBits;
    if constexpr (B::kHasLevels) {
      return levelAt<kShift>(codes, levels);
    } else {
      return sub(codeAt<B::kBits, kShift>(codes), zeroPoint);
    }
  }

  // A single row waits for memory. One hint has the processor find each page early; a hint for
  // every line is slower than its own fetching.
  INGOT_INLINE void fetchAhead() const {
    constexpr uintptr_t kDistance = 16384;
    if constexpr (kLanes > 1) prefetch(bitCast<uintptr_t>(words_) + kDistance);
  }

 private:
  static constexpr int kSideBySide = kStoredLanes / kLanes, kStored = kSideBySide * kPanelChannels;
  static constexpr int kEach = B::kBlock / B::kRun, kRunBytes = 4 * kWords * kStored;
  static constexpr int kScaleBytes = 4 * divideUp(int{sizeof(typename B::Scale)} * kStored, 4);
  static constexpr int kZeroBytes = 4 * divideUp(int{sizeof(typename B::Zero)} * kStored, 4);
  static constexpr int kHeaderBytes = kScaleBytes + (B::kHasZeros ? kZeroBytes : 0);
  static constexpr int kBlockBytes = kHeaderBytes + kEach * kRunBytes;

  const uint8_t* header_;
  ptrdiff_t first_;  // Among the stored channels.
  const uint8_t* words_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
