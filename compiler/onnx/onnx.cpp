#include "compiler/onnx/onnx.h"

#include "compiler/onnx/file/read_model.h"
#include "compiler/onnx/operators.h"
#include "compiler/onnx/parts/precision.h"

namespace ingot::frontend {
namespace {

void checkOpsets(const Opsets& opsets, Problems& problems) {
  for (const auto& [domain, version] : opsets) {
    if (!domain.empty() && domain != kMlDomain) continue;
    const int64_t newest = domain.empty() ? kNewestOpset : kNewestMlOpset;
    if (version <= newest) continue;
    problems.add(str("the model uses ", domain, domain.empty() ? "" : " ", "opset ", version,
                     ", and the newest that ingot knows is ", newest),
                 str("export it with opset ", newest, " or older"));
  }
}

SourceModel readWithKnownOpsets(StringRef path, const ImportOptions& options) {
  SourceModel model = readModel(path, options.followLinks);
  Problems problems;
  if (model.opsets.empty()) {
    problems.add("the model names no opset, so the file may be truncated",
                 "download or export the model again");
  }
  checkOpsets(model.opsets, problems);
  for (auto& [key, function] : model.functions) {
    checkOpsets(function.opsets, problems);
    function.opsets.insert(model.opsets.begin(), model.opsets.end());
  }
  problems.throwIfAny();
  return model;
}

}  // namespace
}  // namespace ingot::frontend

const ingot::Format& ingot::onnxFormat() {
  static const Format kFormat{
      .read = frontend::readWithKnownOpsets,
      .operators = frontend::onnxOperators(),
      .explainUnknown = frontend::explainUnknown,
      .import = frontend::importInFullPrecision,
      .arithmetic = Arithmetic::Onnx,
      .lastHint = "onnx.checker tells whether the file is at fault, or a limit of ingot"};
  return kFormat;
}
