#include "tools/cli/options/streaming.h"

#include "codegen/compile.h"
#include "compiler/target/spellings.h"

namespace ingot {
namespace {

// Multiples of the usual strides. The longer ones are for models of raw sound.
constexpr int64_t kLengths[] = {480, 19'200, 768'000};

bool isBound(const ModelSource& source, const StreamRequest& stream) {
  try {
    const ImportedModel model = source.load(Console{.quiet = true});
    const auto& [name, axis] = stream.inputs.front();
    const size_t index = inputNamed(*model.graph, name);
    if (index == model.graph->inputs().size()) return true;
    const Value* input = model.graph->inputs()[index];
    return axis >= input->rank() || axis < -input->rank() || input->dim(axis) != 1;
  } catch (const FileError&) {
    return false;
  }
}

// Whether all outputs follow the axis, so that its length does not matter.
bool needsNoLength(ImportedModel model, CodegenOptions options) {
  for (const OwnState& state : model.states)
    options.states.push_back({state.output, state.input, state.initial, /*isOwn=*/true});
  const size_t outputs = model.graph->outputs().size() - options.states.size();
  prepare(*model.graph, options);
  return options.streamed.outputs.size() == outputs;
}

}  // namespace

void declareStream(Options& options, StreamRequest& stream) {
  options.value(
      "--stream", "INPUT=AXIS", "Take this input a few positions a call, along this axis",
      [&](StringRef text) {
        auto [name, axis] = parseBinding(text, "frames=1");
        require(!llvm::is_contained(llvm::make_first_range(stream.inputs), name), quote(name),
                " is given twice");
        const bool fromEnd = axis.consume_front("-");
        stream.inputs.emplace_back(name, fromEnd ? -parseCount(axis) : parseCount(axis));
      },
      Count::Any);
  options.value("--stream-step", "N",
                "The positions that a call takes (default: the fewest that give a new output)",
                [&](StringRef text) {
                  stream.step = parseCount(text);
                  require(stream.step > 0 && stream.step <= kMaxElements, "give 1 to ",
                          kMaxElements, " positions");
                });
}

void bindStreamedAxis(ModelSource& source, const CodegenOptions& options) {
  const StreamRequest& stream = options.stream;
  if (stream.step && stream.inputs.empty()) throw UsageError(Error("--stream-step needs --stream"));
  if (stream.inputs.empty() || isBound(source, stream)) return;
  bool wasRead = false;
  for (const int64_t length : kLengths) {
    source.assumeLength(stream.inputs, length);
    ImportedModel model;
    try {
      model = source.load(Console{.quiet = true});
    } catch (const FileError&) {
      continue;
    }
    wasRead = true;
    if (inFile(source.path, [&] { return needsNoLength(std::move(model), options); })) return;
  }
  source.assumeLength(stream.inputs, kLengths[0]);
  if (!wasRead) return;
  throw FileError(source.path,
                  Error("an output depends on the whole window, whose length the model leaves open",
                        "give the streamed axis that length with --dim or --shape"));
}

}  // namespace ingot
