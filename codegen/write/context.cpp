#include "codegen/write/context.h"

#include "codegen/write/hand_off.h"

namespace ingot {
namespace {

std::string membersForRun(const Unit& unit) {
  std::string members;
  if (!unit.state().slots.empty()) {
    members += str("void* state; /* ", unit.macro("STATE_BYTES"), " bytes, aligned to ",
                   unit.macro("STATE_ALIGN"), " */\n");
  }
  if (unit.state().seed) {
    members += "uint64_t seed; /* Of the random numbers: any value. Each run advances it. */\n";
  }
  for (const Memory& memory : fastMemoriesOf(unit.options.target)) {
    members += str("void* ", memory.name, "_arena; /* ", unit.macroOf(memory, "ARENA_BYTES"),
                   " bytes, aligned to ", unit.macro("ARENA_ALIGN"), " */\n");
  }
  if (unit.takesBlob()) {
    members += str("const void* weights; /* A blob that ", unit.symbol,
                   "_check_weights has accepted */\n");
  }
  if (unit.options.plan.threads > 1) {
    members +=
        "/* Calls task(argument, i) for each i in [0, count), on any threads, and returns when "
        "all\n"
        "   are done. Without one, the tasks run in turn. */\n"
        "void (*parallel_for)(void* pool, int count, void (*task)(void*, int), void* argument);\n"
        "void* pool;\n";
  }
  if (unit.state().byRows) {
    members +=
        "/* Gives a row of the image, which must stay there until the next call; or null, which "
        "ends\n"
        "   the run. Rows are asked for in order, and at most once. */\n"
        "const void* (*read_row)(void* camera, int row);\nvoid* camera;\n";
  }
  if (!unit.dimensions().empty())
    members += str(unit.symbol, "_dims dims; /* The sizes of the next run */\n");
  if (unit.hasVariants())
    members += "int kernels; /* Those that suit the processor; 0 until the first run */\n";
  return members + handOffMembers(unit);
}

}  // namespace

std::string contextMembers(const Unit& unit) {
  std::string members = membersForRun(unit);
  if (unit.options.plan.sliceCycles) {
    members += "int position; /* The next slice. Set it to 0 to begin, or to give up a run. */\n";
  }
  return members;
}

bool runTakesContext(const Unit& unit) { return !membersForRun(unit).empty(); }

}  // namespace ingot
