// Seeded inputs as consecutive calls, and what the model as it was read gives for them.
#pragma once

#include "compiler/ir/ports.h"

namespace ingot {

class Sequence {
 public:
  // `called` is what the passes have made of `model`, with these states. Both outlive this.
  Sequence(const Graph& model, std::vector<StatePair> modelStates, const Graph& called,
           std::vector<StatePair> states, StreamFacts streamed, uint64_t seed,
           std::optional<int64_t> calls);

  int64_t calls() const { return calls_; }
  // With each state as a reset leaves it.
  Tensors inputsOf(int64_t call) const;

  struct Comparison {
    std::string place;
    size_t output;
    Tensor got, expected;
  };
  // Takes each call's outputs.
  std::vector<Comparison> compare(ArrayRef<Tensors> outputs) const;

 private:
  int64_t usualCalls() const;
  // The model's inputs at a call, or for a stream from a position of its first input on.
  Tensors modelInputs(int64_t start) const;
  void compareCalls(ArrayRef<Tensors> outputs, std::vector<Comparison>& all) const;
  void compareStream(ArrayRef<Tensors> outputs, std::vector<Comparison>& all) const;
  void addOthers(std::string place, const Tensors& got, const Tensors& expected,
                 std::vector<Comparison>& all) const;

  const Graph &model_, &called_;
  std::vector<StatePair> states_, modelStates_;
  StreamFacts streamed_;
  uint64_t seed_;
  int64_t length_ = 0, step_ = 0;  // Of the first streamed input.
  int64_t calls_;
  Tensors endless_;  // For each streamed input, all that the calls take of it.
};

}  // namespace ingot
