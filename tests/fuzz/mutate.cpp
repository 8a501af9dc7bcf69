// Feeds a reader the same mutations on every run: ingot_mutate READER COUNT LAST SEED...
// The file LAST holds the mutation that is being read, and so the culprit of a crash.
#include <llvm/Support/xxhash.h>

#include "compiler/support/files.h"
#include "tests/fuzz/readers.h"

// NOLINTNEXTLINE(bugprone-exception-escape): one that escapes is a finding.
int main(int argc, char** argv) {
  using namespace ingot;
  const llvm::ArrayRef<char*> arguments(argv + 1, argc - 1);
  if (arguments.size() < 3) return 2;
  const fuzz::Reader& reader = fuzz::findReader(arguments[0]);
  int taken = 0, refused = 0;
  for (const char* path : arguments.drop_front(3)) {
    const auto seed = readFile(path);
    fuzz::Dice dice(llvm::xxh3_64bits(seed->getBuffer()));
    for (int count = std::stoi(arguments[1]); count > 0; --count) {
      const std::string mutation = reader.mutate(seed->getBuffer(), dice);
      writeFile(arguments[2], mutation);
      ++(reader.read(mutation) ? taken : refused);
    }
  }
  llvm::outs() << taken << " taken, " << refused << " refused\n";
}
