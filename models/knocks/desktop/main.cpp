// Reads a recording of any length as numbers from standard input, and prints where knocks begin.
#include <iostream>
#include <iterator>
#include <vector>

#include "knocks.h"

struct alignas(KNOCKS_ARENA_ALIGN) Block {
  unsigned char bytes[KNOCKS_ARENA_ALIGN];
};

int main() {
  const std::vector<float> signal(std::istream_iterator<float>(std::cin), {});
  std::vector<float> knock(signal.size());

  knocks_context context = {};
  context.dims.length = static_cast<int64_t>(signal.size());
  std::vector<Block> arena(knocks_arena_bytes(&context.dims) / sizeof(Block) + 1);
  if (knocks_run(arena.data(), &context, signal.data(), knock.data()) != KNOCKS_OK) {
    std::cerr << "give 1 to " << KNOCKS_DIM_LENGTH_MAX << " samples\n";
    return 1;
  }

  for (size_t i = 1; i < knock.size(); ++i) {
    if (knock[i] > 0.5f && knock[i - 1] <= 0.5f) std::cout << "Knock at sample " << i << '\n';
  }
}
