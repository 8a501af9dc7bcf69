#include "tools/lib/harness/stack_bound.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Regex.h>

#include <set>

namespace ingot {
namespace {

using Groups = llvm::SmallVector<StringRef, 4>;

struct Function {
  std::optional<int64_t> frame = 0;
  std::set<std::string> callees;
  bool isVisiting = false;
  std::optional<std::optional<int64_t>> bound;
};

int64_t numberIn(StringRef text) {
  int64_t number = 0;
  text.getAsInteger(10, number);
  return number;
}

// Every instruction that lowers the stack pointer counts, whichever of them run.
std::optional<int64_t> bytesTakenBy(StringRef mnemonic, StringRef operands) {
  static const llvm::Regex lowered("^sp, ?(sp, ?)?#?(-?[0-9]+)"), stored(R"(\[sp, #-([0-9]+)\]!)"),
      byRegister("^sp, ?(sp, ?)?[a-z]");
  Groups groups;
  if (mnemonic.contains("push") || (mnemonic.contains("stmdb") && operands.starts_with("sp!")))
    return 4 * wordsInList(operands);
  if (stored.match(operands, &groups)) return numberIn(groups[1]);
  if (!mnemonic.starts_with("sub") && !mnemonic.starts_with("add")) return 0;
  if (lowered.match(operands, &groups))
    return std::max<int64_t>(numberIn(groups[2]) * (mnemonic.starts_with("sub") ? 1 : -1), 0);
  return byRegister.match(operands) ? std::nullopt : std::optional<int64_t>(0);
}

class CallGraph {
 public:
  void readDisassembly(StringRef text) {
    const llvm::Regex label("^[0-9a-f]+ <(.*)>:$"), target(R"(<([^+>]+)(\+0x[0-9a-f]+)?>)"),
        leaves(R"(^(b|b\.[nw]|bx|j|jr|ret|udf)\b|^(pop|ldm).*pc|^ldr(\.w)?.pc)"),
        isData(R"(^(nop|\.|$))");
    Function* current = nullptr;
    bool fallsThrough = false;
    for (const StringRef line : llvm::split(text, '\n')) {
      Groups groups;
      if (label.match(line, &groups)) {
        if (fallsThrough) current->callees.insert(groups[1].str());
        current = &functions_[groups[1]];
        fallsThrough = false;
      }
      const StringRef instruction = line.split('\t').second;
      if (!current || isData.match(instruction)) continue;
      const auto [mnemonic, operands] = instruction.split('\t');
      const std::optional<int64_t> bytes = bytesTakenBy(mnemonic, operands);
      current->frame =
          bytes && current->frame ? std::optional(*current->frame + *bytes) : std::nullopt;
      if (StringRef("bcj").contains(mnemonic[0]) && target.match(operands, &groups))
        current->callees.insert(groups[1].str());
      fallsThrough = !leaves.match(instruction);
    }
  }

  void readCallGraphs(StringRef text) {
    const llvm::Regex node(
        R"re(^node: \{ title: "([^"]*:)?([^":]*)".*n([0-9]+) bytes \((static|dynamic,bounded))re");
    for (const StringRef line : llvm::split(text, '\n')) {
      Groups groups;
      // It leaves out the arguments that a function stores beside those of its caller.
      if (node.match(line, &groups) && functions_.contains(groups[2])) {
        std::optional<int64_t>& frame = functions_[groups[2]].frame;
        frame = std::max(frame.value_or(0), numberIn(groups[3]));
      }
    }
  }

  // No function recurses; a library's routines only branch into each other.
  std::optional<int64_t> boundOf(StringRef name) {
    const auto found = functions_.find(name);
    if (found == functions_.end() || found->second.isVisiting) return 0;
    Function& function = found->second;
    if (function.bound) return *function.bound;
    function.isVisiting = true;
    std::optional<int64_t> deepest = 0;
    for (const std::string& callee : function.callees) {
      const std::optional<int64_t> own = boundOf(callee);
      deepest = own && deepest ? std::max(own, deepest) : std::nullopt;
    }
    function.isVisiting = false;
    return function.bound.emplace(
        deepest && function.frame ? std::optional(*deepest + *function.frame) : std::nullopt);
  }

 private:
  llvm::StringMap<Function> functions_;
};

}  // namespace

int64_t wordsInList(StringRef operands) {
  int64_t words = 0;
  for (const StringRef item : llvm::split(operands.split('{').second.split('}').first, ',')) {
    const auto [first, last] = item.trim().split('-');
    const int64_t count =
        last.empty() ? 1 : numberIn(last.drop_front()) - numberIn(first.drop_front()) + 1;
    words += first.starts_with("d") ? 2 * count : count;
  }
  return words;
}

std::optional<int64_t> stackBoundOf(StringRef entry, StringRef disassembly, StringRef callGraphs) {
  CallGraph graph;
  graph.readDisassembly(disassembly);
  graph.readCallGraphs(callGraphs);
  return graph.boundOf(entry);
}

}  // namespace ingot
