#include "tools/lib/samples/test_data.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Path.h>

#include <map>

#include "compiler/support/files.h"
#include "tools/lib/samples/samples.h"

namespace ingot {
namespace {

// The paths in the folder whose stem is the prefix and a number, by that number.
std::map<int64_t, std::string> numbered(StringRef folder, StringRef prefix) {
  std::map<int64_t, std::string> paths;
  std::error_code failure;
  for (llvm::sys::fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    StringRef stem = llvm::sys::path::stem(entry->path());
    const bool usable = isSampleFile(entry->path()) || llvm::sys::fs::is_directory(entry->path());
    int64_t number = 0;
    if (!usable || !stem.consume_front(prefix) || stem.getAsInteger(10, number)) continue;
    require(paths.emplace(number, entry->path()).second, quote(folder), " has two of ", prefix,
            number);
  }
  require(!failure, "cannot read ", quote(folder), ": ", failure.message());
  return paths;
}

std::vector<NamedTensor> readTensors(StringRef folder, StringRef prefix,
                                     ArrayRef<ModelPort> ports) {
  std::vector<NamedTensor> tensors;
  const auto paths = numbered(folder, prefix);
  for (const auto& [position, path] : llvm::enumerate(llvm::make_second_range(paths))) {
    const ModelPort port = paths.size() == ports.size() ? ports[position] : ModelPort();
    if (port.sequence || port.optional) {
      llvm::append_range(tensors, readContainerProto(path, port));
      continue;
    }
    NamedTensor& sample = tensors.emplace_back(readSample(path));
    if (sample.name.empty()) sample.name = port.name;
  }
  return tensors;
}

std::optional<double> readTolerance(StringRef path) {
  if (!llvm::sys::fs::exists(path)) return std::nullopt;
  llvm::Expected<llvm::json::Value> about = llvm::json::parse(readText(path));
  if (!about) fail(quote(path), " is not JSON: ", llvm::toString(about.takeError()));
  const llvm::json::Object* fields = about->getAsObject();
  const llvm::json::Value* tolerance = fields ? fields->get("tolerance") : nullptr;
  if (!tolerance || tolerance->getAsNull()) return std::nullopt;
  require(tolerance->getAsNumber().has_value(), "the tolerance in ", quote(path), " is no number");
  return tolerance->getAsNumber();
}

}  // namespace

TestData readTestData(StringRef folder) {
  const bool isLite = !llvm::sys::fs::exists(joinPath(folder, "model.onnx")) &&
                      llvm::sys::fs::exists(joinPath(folder, "model.tflite"));
  TestData data{joinPath(folder, isLite ? "model.tflite" : "model.onnx"),
                {},
                readTolerance(joinPath(folder, "about.json"))};
  const ModelPorts ports = readPorts(formatOf(data.modelPath), data.modelPath);
  for (const auto& [number, path] : numbered(folder, "test_data_set_")) {
    data.sets.push_back({llvm::sys::path::filename(path).str(),
                         readTensors(path, "input_", ports.inputs),
                         readTensors(path, "output_", ports.outputs)});
  }
  if (data.sets.empty()) {
    throw Error(str(quote(folder), " is a folder with no test_data_set_0 in it"),
                "give the model file itself to use seeded inputs");
  }
  return data;
}

}  // namespace ingot
