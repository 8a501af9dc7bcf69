#include "tools/cli/options/state_patterns.h"
#include "compiler/target/spellings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace ingot {
namespace {

bool hasStars(const StatePair& pair) { return llvm::is_contained(pair.input, '*'); }

std::vector<StatePair> matchesOf(const StatePair& pattern, ArrayRef<std::string> outputs) {
  const StringRef output = pattern.output, input = pattern.input;
  if (output.count('*') != input.count('*')) {
    throw Error(str("--state: ", quote(output), " and ", quote(input), " differ in their stars"),
                "write as many on both sides, as in 'present.*=past.*'");
  }
  std::vector<std::string> literals;
  for (const StringRef part : llvm::split(output, '*'))
    literals.push_back(llvm::Regex::escape(part));
  const llvm::Regex regex(str("^", join(literals, "(.*)"), "$"));
  std::vector<StatePair> pairs;
  for (const std::string& name : outputs) {
    SmallVector<StringRef> groups;
    if (!regex.match(name, &groups)) continue;
    std::string fed;
    size_t stars = 0;
    for (const char c : input) fed += c == '*' ? groups[++stars] : StringRef(&c, 1);
    pairs.push_back({name, fed});
  }
  if (pairs.empty()) {
    throw Error(str("--state: no output matches ", quote(output)),
                "write OUTPUT=INPUT; the outputs are " + join(llvm::map_range(outputs, quote)));
  }
  return pairs;
}

}  // namespace

std::vector<StatePair> expandPatterns(ArrayRef<StatePair> pairs, const ModelSource& source) {
  if (llvm::none_of(pairs, hasStars)) return pairs;
  const ModelPorts ports = source.ports();
  // Loading says what is wrong with the file.
  if (ports.outputs.empty()) return pairs;
  std::vector<std::string> outputs;
  for (const ModelPort& port : ports.outputs) outputs.push_back(port.name);
  std::vector<StatePair> expanded;
  for (const StatePair& pair : pairs) {
    const auto isNamed = [&](const ModelPort& port) { return port.name == pair.input; };
    if (hasStars(pair) && llvm::none_of(ports.inputs, isNamed)) {
      llvm::append_range(expanded, matchesOf(pair, outputs));
    } else {
      expanded.push_back(pair);
    }
  }
  return expanded;
}

void declareState(Options& options, const char* help, std::vector<StatePair>& pairs) {
  options.value(
      "--state", "OUTPUT=INPUT", help,
      [&pairs](StringRef text) {
        const auto [output, input] = parseBinding(text, "h_out=h_in");
        pairs.push_back({output.str(), input.str()});
      },
      Count::Any);
}

}  // namespace ingot
