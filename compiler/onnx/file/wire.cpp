#include "compiler/onnx/file/wire.h"

#include <google/protobuf/unknown_field_set.h>

namespace ingot::frontend {

std::optional<Names> wireField(StringRef message, int number) {
  google::protobuf::UnknownFieldSet fields;
  if (message.size() > INT32_MAX ||
      !fields.ParseFromArray(message.data(), static_cast<int>(message.size())))
    return std::nullopt;
  Names found;
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto& field = fields.field(i);
    if (field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED)
      found.emplace_back(field.length_delimited());
  }
  return found;
}

}  // namespace ingot::frontend
