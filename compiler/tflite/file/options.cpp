#include "compiler/tflite/file/options.h"

#include <flatbuffers/flexbuffers.h>
#include <flatbuffers/minireflect.h>

namespace ingot::tflite {
namespace {

using frontend::SourceAttr;
using Attributes = std::vector<SourceAttr>;

SourceAttr listField(const char* name, const flatbuffers::Table& table,
                     flatbuffers::voffset_t field, flatbuffers::ElementaryType type) {
  using flatbuffers::Vector;
  if (type == flatbuffers::ET_FLOAT)
    return {name, listOf<double>(table.GetPointer<const Vector<float>*>(field))};
  if (type == flatbuffers::ET_LONG)
    return {name, listOf<int64_t>(table.GetPointer<const Vector<int64_t>*>(field))};
  return {name, listOf<int64_t>(table.GetPointer<const Vector<int32_t>*>(field))};
}

SourceAttr fieldOf(const flatbuffers::Table& table, const flatbuffers::TypeTable& layout,
                   size_t index) {
  const char* name = layout.names[index];
  const flatbuffers::TypeCode code = layout.type_codes[index];
  const auto type = static_cast<flatbuffers::ElementaryType>(code.base_type);
  const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(index);
  if (code.is_repeating) return listField(name, table, field, type);
  switch (type) {
    case flatbuffers::ET_STRING:
      return {name, textOf(table.GetPointer<const flatbuffers::String*>(field))};
    case flatbuffers::ET_FLOAT: return {name, double{table.GetField<float>(field, 0)}};
    case flatbuffers::ET_LONG: return {name, table.GetField<int64_t>(field, 0)};
    case flatbuffers::ET_INT: return {name, int64_t{table.GetField<int32_t>(field, 0)}};
    default: break;
  }
  const int64_t byte = table.GetField<uint8_t>(field, 0);
  if (code.sequence_ref < 0) return {name, byte};
  const char* word = flatbuffers::EnumName(byte, layout.type_refs[code.sequence_ref]());
  return {name, word ? word : str(byte)};
}

template <class Member>
void addBuiltinOptions(Attributes& attrs, const flatbuffers::TypeTable& members, Member member,
                       const void* options) {
  const int64_t index =
      flatbuffers::LookupEnum(static_cast<int64_t>(member), members.values, members.num_elems);
  if (index <= 0 || !options) return;
  const flatbuffers::TypeTable& layout =
      *members.type_refs[members.type_codes[index].sequence_ref]();
  const auto& table = *static_cast<const flatbuffers::Table*>(options);
  for (size_t i = 0; i < layout.num_elems; ++i) {
    if (table.CheckField(flatbuffers::FieldIndexToOffset(i)))
      attrs.push_back(fieldOf(table, layout, i));
  }
}

template <class List>
std::optional<SourceAttr> numbersIn(const std::string& key, const List& list) {
  spendWork(list.size());
  std::vector<int64_t> ints;
  std::vector<double> reals;
  for (size_t i = 0; i < list.size(); ++i) {
    if (!list[i].IsNumeric() && !list[i].IsBool()) return std::nullopt;
    reals.push_back(list[i].AsDouble());
    if (!list[i].IsFloat()) ints.push_back(list[i].AsInt64());
  }
  return ints.size() == reals.size() ? SourceAttr{key, ints} : SourceAttr{key, reals};
}

std::optional<SourceAttr> flexField(const std::string& key, flexbuffers::Reference value) {
  if (value.IsFloat()) return SourceAttr{key, value.AsDouble()};
  if (value.IsNumeric() || value.IsBool()) return SourceAttr{key, value.AsInt64()};
  if (value.IsString()) {
    spendWork(value.AsString().size());
    return SourceAttr{key, value.AsString().str()};
  }
  if (value.IsUntypedVector()) return numbersIn(key, value.AsVector());
  if (value.IsTypedVector()) return numbersIn(key, value.AsTypedVector());
  return value.IsFixedTypedVector() ? numbersIn(key, value.AsFixedTypedVector()) : std::nullopt;
}

// Nothing unless they are a map of numbers, strings and lists of numbers.
std::optional<Attributes> flexOptions(const std::vector<uint8_t>& bytes) {
  std::vector<uint8_t> visited;
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE ||
      !flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited) ||
      !flexbuffers::GetRoot(bytes).IsMap()) {
    return std::nullopt;
  }
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes).AsMap();
  if (map.Keys().size() != map.size()) return std::nullopt;
  Attributes attrs;
  for (size_t i = 0; i < map.size(); ++i) {
    // The verifier does not look for the end of a key.
    const char* first = map.Keys()[i].AsKey();
    const std::string key(first,
                          strnlen(first, reinterpret_cast<const char*>(&bytes.back()) - first));
    spendWork(key.size() + attrs.size());
    std::optional<SourceAttr> attr = flexField(key, map.Values()[i]);
    if (!attr) return std::nullopt;
    attrs.push_back(std::move(*attr));
  }
  return attrs;
}

}  // namespace

std::string nameOf(const schema::OperatorCode& code) {
  using schema::BuiltinOperator;
  const auto builtin =
      std::max(code.builtin_code(), static_cast<BuiltinOperator>(code.deprecated_builtin_code()));
  if (builtin == BuiltinOperator::CUSTOM) return textOf(code.custom_code());
  const StringRef name = schema::EnumNameBuiltinOperator(builtin);
  return name.empty() ? str("BUILTIN_", static_cast<int>(builtin)) : name.str();
}

std::vector<SourceAttr> optionsOf(const FlatFile& file, const schema::Operator& op) {
  const StringRef custom = file.bytes(op.custom_options(), op.large_custom_options_offset(),
                                      op.large_custom_options_size());
  spendWork(custom.size());
  if (!custom.empty()) {
    if (std::optional<Attributes> attrs = flexOptions({custom.bytes_begin(), custom.bytes_end()}))
      return *attrs;
    const Type type{DType::U8, {std::ssize(custom)}};
    return {{"options", Tensor(type, {custom.begin(), custom.end()})}};
  }
  Attributes attrs;
  addBuiltinOptions(attrs, *schema::BuiltinOptionsTypeTable(), op.builtin_options_type(),
                    op.builtin_options());
  addBuiltinOptions(attrs, *schema::BuiltinOptions2TypeTable(), op.builtin_options_2_type(),
                    op.builtin_options_2());
  return attrs;
}

}  // namespace ingot::tflite
