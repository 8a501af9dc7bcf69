// What the benchmark needs from native code.
#include "hosted/thread_pool.h"

#if defined(__AVX2__) && defined(__FMA__)
#define INGOT_PLAN_AVX2
#elif defined(__aarch64__)
#define INGOT_PLAN_NEON
#endif
#include "isa/vec.h"

extern "C" {

int nothing() { return 0; }

// The context of a model compiled with --threads. Every model gets the one pool.
void* pool_context(int threads) {
  static ingot::ThreadPool pool(threads);
  static struct {
    decltype(&ingot::ThreadPool::parallelFor) parallelFor;
    void* pool;
  } context{ingot::ThreadPool::parallelFor, &pool};
  return &context;
}

// Independent multiply-adds on registers alone. Gives how many it did.
long long multiply_adds(int rounds, float* sink) {
  using namespace ingot;
  constexpr int kChains = 12;
  const Vec factor = splat(*sink);
  Vec sums[kChains];
  INGOT_UNROLL
  for (int i = 0; i < kChains; ++i) sums[i] = splat(static_cast<float>(i));
  for (int round = 0; round < rounds; ++round) {
    INGOT_UNROLL
    for (Vec& sum : sums) sum = mulAdd(factor, factor, sum);
  }
  INGOT_UNROLL
  for (int i = 1; i < kChains; ++i) sums[0] = add(sums[0], sums[i]);
  store<1>(sink + 1, sums[0]);
  return static_cast<long long>(rounds) * kChains * kLanes;
}
}
