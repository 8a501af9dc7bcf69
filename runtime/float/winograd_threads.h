// Winograd's three phases, each shared among threads. Cut by pixels, every thread would read all
// the weights; cut by channels, every thread would transform all the input.
#pragma once

#include "../threads.h"
#include "winograd.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The scratch has a slot for the input of each position, and then one for each product.
template <class L, int Tasks, class Context, class Output>
INGOT_KERNEL void winogradOnThreads(const Context* context, const float* in, const float* weights,
                                    float* scratch, Output output, Range patches, Range blocks) {
  using Patch = WinogradPatch<L>;
  const int blockCount = blocks.end - blocks.begin;
  float* products = scratch + ptrdiff_t{Patch::kPositions} * L::kSlot;
  for (int first = patches.begin; first < patches.end; first += L::kChunk) {
    const Range chunk{0, lesser(L::kChunk, patches.end - first)};
    inParallel<Tasks>(context, chunk, [&](int i, int) {
      Patch(first + i).scatter(in, scratch + i * Patch::kInPadded);
    });
    inParallel<Tasks>(context, {0, Patch::kPositions * blockCount}, [&](int part, int) {
      const ptrdiff_t position = part / blockCount;
      const int block = blocks.begin + part % blockCount;
      conv<typename L::Product>(scratch + position * L::kSlot, weights + position * Patch::kWeights,
                                StoreRows<Patch::kOutPadded>{products + position * L::kSlot}, chunk,
                                {block, block + 1});
    });
    inParallel<Tasks>(context, chunk, [&](int i, int) {
      Patch(first + i).gather(products + i * Patch::kOutPadded, output, blocks);
    });
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
