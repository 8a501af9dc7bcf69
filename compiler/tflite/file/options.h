#pragma once

#include "compiler/frontend/source/model.h"
#include "compiler/tflite/file/flat_file.h"

namespace ingot::tflite {

// The name of a builtin operator, or a custom one's code.
std::string nameOf(const schema::OperatorCode& code);

// The options that the file gives, under their names in the schema or their keys in a FlexBuffer.
// An enumeration is a word. Custom options of another form are the bytes `options`.
std::vector<frontend::SourceAttr> optionsOf(const FlatFile& file, const schema::Operator& op);

}  // namespace ingot::tflite
