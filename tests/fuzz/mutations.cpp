#include "tests/fuzz/mutations.h"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "compiler/ops/registry.h"

namespace ingot::fuzz {
namespace {

using Tokens = std::vector<std::string>;

bool isInWord(char c) { return llvm::isAlnum(c) || StringRef("_%@.-").contains(c); }

Tokens tokensOf(StringRef text) {
  Tokens tokens;
  while (!text.empty()) {
    const size_t size = std::max<size_t>(text.take_while(isInWord).size(), 1);
    tokens.push_back(text.take_front(size).str());
    text = text.drop_front(size);
  }
  return tokens;
}

std::string otherWord(const std::string& word, const Tokens& tokens, Dice& dice) {
  if (int64_t number = 0; !StringRef(word).getAsInteger(10, number)) {
    return str(dice.integer(number));
  }
  if (double number = 0; !StringRef(word).getAsDouble(number)) return shortest(dice.real());
  if (parseDType(word)) return str(static_cast<DType>(dice.below(int(DType::F64) + 1)));
  if (const ArrayRef<const OpDef*> ops = allOps(); findOp(word)) return dice.pick(ops)->name;
  // A value for a value, and a word for a word.
  const auto isValue = [](char first) { return first == '%' || first == '@'; };
  for (int tries = 0; tries < 50; ++tries) {
    const std::string& other = dice.pick(tokens);
    if (isValue(word[0]) ? isValue(other[0]) : llvm::isAlpha(other[0])) return other;
  }
  return word;
}

std::string changeWord(StringRef text, Dice& dice) {
  Tokens tokens = tokensOf(text);
  int at = dice.below(tokens.size());
  for (int tries = 0; tries < 20 && !isInWord(tokens[at][0]); ++tries) {
    at = dice.below(tokens.size());
  }
  const std::string word = tokens[at], other = otherWord(word, tokens, dice);
  if (dice.oneIn(3)) std::ranges::replace(tokens, word, other);
  tokens[at] = dice.oneIn(12) ? str(word, ", ", other) : other;
  return join(tokens, "");
}

// Gives an op of IR text one of its attributes, which the text may leave at its default.
std::string addAttribute(StringRef line, Dice& dice) {
  const OpDef* def = findOp(line.split("= ").second.split('(').first);
  if (!def || def->attrs.empty()) return line.str();
  const AttrSpec& spec = dice.pick(def->attrs);
  std::string value = spec.kind == AttrKind::Real ? shortest(dice.real()) : str(dice.integer(1));
  if (spec.kind == AttrKind::Ints || spec.kind == AttrKind::Axes ||
      spec.kind == AttrKind::PerAxis) {
    Ints list(1 + dice.below(4));
    for (int64_t& item : list) item = dice.integer(1);
    value = bracketed(list);
  }
  auto [head, tail] = line.split(')');
  const bool hasOthers = tail.consume_front(" {");
  return str(head, ") {", spec.name, " = ", value, hasOthers ? ", " : "}", tail);
}

std::string changeLine(StringRef text, Dice& dice) {
  const auto pieces = llvm::split(text, '\n');
  Tokens lines(pieces.begin(), pieces.end());
  const auto at = lines.begin() + dice.below(lines.size());
  switch (dice.below(5)) {
    case 0: lines.erase(at); break;
    case 1: lines.insert(at, std::string(dice.pick(lines))); break;
    default: *at = addAttribute(*at, dice);
  }
  return join(lines, "\n");
}

}  // namespace

int64_t Dice::integer(int64_t present) {
  constexpr int64_t kMiddling[] = {15,  16,  17,  31,  32,   33,   64,
                                   127, 128, 255, 256, -128, -129, 1000};
  constexpr int64_t kExtreme[] = {INT32_MAX, INT32_MIN, INT32_MAX / 2, int64_t{1} << 31,
                                  INT64_MAX, INT64_MIN, INT64_MAX / 2, int64_t{1} << 32,
                                  65536,     100003,    1 << 24};
  switch (below(10)) {
    case 0: return pick(kExtreme);
    case 1: return pick(kMiddling);
    case 2:
    case 3: return static_cast<int64_t>(static_cast<uint64_t>(present) + (oneIn(2) ? 1 : -1));
    case 4: return -1 - below(4);
    case 5: return below(2);
    default: return below(10);
  }
}

double Dice::real() {
  constexpr double kValues[] = {0,    -0.0,  1,    -1,   0.5,   2,        3,         6,  0.01,
                                1e-9, 1e-42, 1e10, 3e38, -3e38, INFINITY, -INFINITY, NAN};
  return pick(kValues);
}

std::string mutateBytes(StringRef contents, Dice& dice) {
  const int at = dice.below(contents.size() + 1);
  if (dice.oneIn(4)) return contents.take_front(at).str();
  const std::string added(dice.below(2), static_cast<char>(dice.below(256)));
  return str(contents.take_front(at), added, contents.substr(at + dice.below(2)));
}

std::string mutateText(StringRef contents, Dice& dice) {
  if (contents.empty() || dice.oneIn(16)) return mutateBytes(contents, dice);
  return dice.oneIn(5) ? changeLine(contents, dice) : changeWord(contents, dice);
}

}  // namespace ingot::fuzz
