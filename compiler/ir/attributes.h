// The compile-time parameters of an op.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/type.h"

namespace ingot {

using AttrValue = std::variant<int64_t, double, Ints, std::string>;

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory could throw.
struct Attr {
  std::string name;
  AttrValue value;
  bool operator==(const Attr&) const = default;
};

// Sorted by name. The getters without a fallback throw when the attribute is missing.
class Attrs {
 public:
  Attrs() = default;
  Attrs(std::initializer_list<Attr> attrs);

  const AttrValue* find(StringRef name) const;
  bool has(StringRef name) const { return find(name) != nullptr; }
  int64_t integer(StringRef name) const;
  int64_t integer(StringRef name, int64_t fallback) const;
  bool flag(StringRef name) const { return integer(name, 0) != 0; }
  double real(StringRef name) const;
  double real(StringRef name, double fallback) const;
  const Ints& ints(StringRef name) const;
  Ints ints(StringRef name, Ints fallback) const;
  StringRef word(StringRef name) const;
  StringRef word(StringRef name, StringRef fallback) const;

  void set(StringRef name, AttrValue value);
  void erase(StringRef name);

  auto begin() const { return attrs_.begin(); }
  auto end() const { return attrs_.end(); }
  bool empty() const { return attrs_.empty(); }
  bool operator==(const Attrs&) const = default;

 private:
  std::vector<Attr> attrs_;
};

}  // namespace ingot
