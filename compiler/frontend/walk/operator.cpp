#include "compiler/frontend/walk/operator.h"

#include <llvm/ADT/StringExtras.h>

namespace ingot::frontend {
namespace {

void checkAttr(const Operator& op, const SourceAttr& attr, std::vector<Problem>& problems) {
  Names known;
  for (const StringRef entry : llvm::split(op.attrs, ' ')) {
    const auto [name, choices] = entry.split('=');
    known.push_back(name.str());
    if (name.empty() || name != attr.name) continue;
    const auto* word = std::get_if<std::string>(&attr.value);
    if (!word || choices.empty() || llvm::is_contained(llvm::split(choices, '|'), *word)) return;
    problems.push_back({str("attribute '", name, "' is ", quote(*word), ", not one of ",
                            join(llvm::split(choices, '|')))});
    return;
  }
  problems.push_back(
      {str("attribute ", quote(attr.name), " is not known"), suggestion(attr.name, known)});
}

}  // namespace

void OperatorTable::add(const Operators& family) {
  for (const Operator& op : family) operators_.try_emplace({op.domain, op.name}, op);
}

const Operator* OperatorTable::find(StringRef domain, StringRef name) const {
  const auto found = operators_.find({domain, name});
  return found == operators_.end() ? nullptr : &found->second;
}

Problem unknownOperator(const SourceNode& node) {
  std::string name = node.qualifiedName();
  llvm::erase_if(name, [](char c) { return !llvm::isPrint(c); });
  return {node.describe() + " is not a known operator",
          "supply it yourself with --extern-op " + name};
}

void checkSignature(const Operator& op, const SourceNode& node, ArrayRef<SourceAttr> attrs,
                    std::vector<Problem>& problems) {
  const auto count = std::ssize(node.inputs);
  if (count < op.minInputs || count > op.maxInputs) {
    const bool few = count < op.minInputs;
    const char* bound = few ? "at least " : "at most ";
    problems.push_back(
        {str("it has ", counted(count, "input"), ", but takes ",
             op.minInputs == op.maxInputs ? "" : bound, few ? op.minInputs : op.maxInputs)});
  }
  if (!op.attrs) return;
  for (const SourceAttr& attr : attrs) checkAttr(op, attr, problems);
}

}  // namespace ingot::frontend
