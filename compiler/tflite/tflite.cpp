#include "compiler/tflite/tflite.h"

#include "compiler/tflite/file/read_model.h"
#include "compiler/tflite/operators.h"

namespace ingot {

const Format& tfliteFormat() {
  static const Format kFormat{
      .read = tflite::readModel,
      .operators = tflite::allOperators(),
      .explainUnknown = tflite::explainUnknown,
      .import = [](const frontend::Operator& op, frontend::Node& n) { return op.import(n); },
      .arithmetic = Arithmetic::TfLite,
      .lastHint = "LiteRT's interpreter tells whether the file is at fault, or a limit of ingot"};
  return kFormat;
}

}  // namespace ingot
