#include "compiler/ir/attributes.h"

#include <llvm/ADT/STLExtras.h>

namespace ingot {
namespace {

template <class T>
const T& get(const Attrs& attrs, StringRef name) {
  const AttrValue* value = attrs.find(name);
  require(value != nullptr, "the attribute ", name, " is missing");
  require(std::holds_alternative<T>(*value), "the attribute ", name, " has the wrong kind");
  return std::get<T>(*value);
}

}  // namespace

Attrs::Attrs(std::initializer_list<Attr> attrs) {
  for (const Attr& attr : attrs) set(attr.name, attr.value);
}

const AttrValue* Attrs::find(StringRef name) const {
  for (const Attr& attr : attrs_) {
    if (attr.name == name) return &attr.value;
  }
  return nullptr;
}

int64_t Attrs::integer(StringRef name) const { return get<int64_t>(*this, name); }
double Attrs::real(StringRef name) const { return get<double>(*this, name); }
const Ints& Attrs::ints(StringRef name) const { return get<Ints>(*this, name); }
StringRef Attrs::word(StringRef name) const { return get<std::string>(*this, name); }

int64_t Attrs::integer(StringRef name, int64_t fallback) const {
  return has(name) ? integer(name) : fallback;
}

double Attrs::real(StringRef name, double fallback) const {
  return has(name) ? real(name) : fallback;
}

Ints Attrs::ints(StringRef name, Ints fallback) const {
  if (has(name)) return ints(name);
  return fallback;
}

StringRef Attrs::word(StringRef name, StringRef fallback) const {
  return has(name) ? word(name) : fallback;
}

void Attrs::set(StringRef name, AttrValue value) {
  const auto at = llvm::find_if(attrs_, [&](const Attr& attr) { return attr.name >= name; });
  if (at != attrs_.end() && at->name == name) {
    at->value = std::move(value);
  } else {
    attrs_.insert(at, {name.str(), std::move(value)});
  }
}

void Attrs::erase(StringRef name) {
  llvm::erase_if(attrs_, [&](const Attr& attr) { return attr.name == name; });
}

}  // namespace ingot
