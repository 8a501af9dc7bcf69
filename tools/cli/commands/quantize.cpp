#include "tools/lib/quantizer/quantize.h"

#include <llvm/Support/Format.h>

#include "compiler/support/files.h"
#include "compiler/target/spellings.h"
#include "compiler/target/target_file.h"
#include "tools/cli/options/state_patterns.h"

namespace ingot {
namespace {

quantizer::Pin parsePin(StringRef text) {
  const auto [node, widths] = parseBinding(text, "conv1=w8,a16");
  quantizer::Pin pin{node.str()};
  for (const StringRef word : llvm::split(widths, ',')) {
    const size_t choice = parseChoice(word.trim(), {"w4", "w8", "a8", "a16", "float"});
    if (choice < 2) pin.weightBits = 4 << choice;
    if (choice / 2 == 1) pin.activationBits = 2 << choice;
    pin.staysFloat |= choice == 4;
  }
  require(!pin.staysFloat || (!pin.weightBits && !pin.activationBits),
          "a float layer has no widths");
  return pin;
}

void printSummary(llvm::raw_ostream& out, const quantizer::Summary& summary, const Target& target) {
  const auto decibels = [](double x) { return str(llvm::format("%.1f dB", x)); };
  Table table("rrrll");
  table.add({"SNR", "weight bits", "result bits", "op", "layer"});
  for (const auto& layer : summary.layers)
    table.add({decibels(layer.decibels), layer.weightBits ? str(layer.weightBits) : "",
               str(layer.activationBits), layer.op, printable(layer.node)});
  for (const auto& output : summary.outputs)
    table.add({decibels(output.decibels), "", "", "output", printable(output.name)});
  table.print(out);
  out << "measured on " << counted(summary.samples, "sample") << '\n';
  if (summary.accuracy)
    out << llvm::format("accuracy: %.2f%% in float, %.2f%% quantized\n",
                        100 * summary.accuracy->first, 100 * summary.accuracy->second);
  if (summary.flashBytes)
    out << "flash on " << target.name << ": " << withCommas(*summary.flashBytes) << " bytes\n";
}

class QuantizeCommand : public Command {
 public:
  void declare(Options& options) override {
    options.argument("MODEL", "A float ONNX model", into(request_.model), Count::Required);
    options.value(
        "--data", "PATH",
        "Samples to calibrate on: a .npy file, a .npz file by input name, or a folder of them",
        into(request_.data), Count::Required);
    options.value("-o,--output", "FILE", "Where to write the quantized model", into(output_),
                  Count::Required);
    declareWidths(options);
    options.value("--test", "PATH", "Samples to measure the error on (default: those of --data)",
                  into(request_.test));
    options.value("--labels", "FILE",
                  "A .npy file with the class of each of those, to measure the accuracy",
                  into(request_.labels));
    declareState(options, "Feed an output back as an input; the samples are then sequences",
                 request_.setting.states);
    options.value(
        "--dim", "NAME=SIZE", "Fix a symbolic dimension that no sample gives",
        [this](StringRef text) {
          require(!parseBinding(text, "batch=1").second.contains(".."), "give one size here");
          addDimension(request_.setting.options.dims, text);
        },
        Count::Any);
    options.toggle("--follow-links",
                   "Read external data through links that leave the model's folder",
                   request_.setting.options.followLinks);
    options.value("--run-with", "evaluator|compiler",
                  "What runs the samples (default: the C++ compiler, where that saves time)",
                  [this](StringRef text) {
                    request_.setting.compiles = parseChoice(text, {"evaluator", "compiler"}) == 1;
                  });
  }

  void run(Console& console) override {
    request_.target = loadTarget(target_);
    asUsage([&] {
      require(!request_.flashLimit || request_.target.board,
              "--flash-limit needs a microcontroller as --target");
    });
    ModelSource source;
    source.path = request_.model;
    request_.setting.states = expandPatterns(request_.setting.states, source);
    std::optional<Progress> progress;
    request_.setting.progress = [&](StringRef activity) {
      progress.emplace(console, activity);
      console.detail() << activity << '\n';
    };
    Remarks remarks;
    const quantizer::Result result = quantizer::quantize(request_, remarks);
    progress.reset();
    console.flush(remarks);
    writeFiles({{output_, [&](llvm::raw_ostream& out) { writeOnnxModel(out, result.model); }}});
    printSummary(console.summary(), result.summary, request_.target);
  }

 private:
  void declareWidths(Options& options) {
    options.value(
        "--weight-bits", "8|4", "The width of weights (default: 8)",
        [this](StringRef text) { request_.weightBits = 8 >> parseChoice(text, {"8", "4"}); });
    options.value(
        "--activation-bits", "8|16", "The width of activations (default: 8)",
        [this](StringRef text) { request_.activationBits = 8 << parseChoice(text, {"8", "16"}); });
    options.value(
        "--flash-limit", "SIZE",
        "Give 4-bit weights to the layers where they harm least, until code and weights fit",
        [this](StringRef text) { request_.flashLimit = parseSize(text); });
    options.value("--target", "TARGET",
                  "The microcontroller that --flash-limit is for (default: cortex-m4)",
                  into(target_));
    options.value(
        "--min-snr", "DECIBELS",
        "Give 16 bits to the activations where they help most, until every output has this",
        [this](StringRef text) {
          text.consume_back_insensitive("dB");
          request_.leastDecibels = parseAmount(text.trim());
        });
    options.value(
        "--layer", "NAME=WIDTHS",
        "Pin a layer: w4 or w8 for its weights, a8 or a16 for its result, or float",
        [this](StringRef text) { request_.pins.push_back(parsePin(text)); }, Count::Any);
  }

  quantizer::Request request_;
  std::string output_, target_ = "cortex-m4";
};

}  // namespace

const Subcommand kQuantize = {
    "quantize", "Turn a float ONNX model into a quantized one, from samples of its inputs",
    "ingot quantize net.onnx --data samples.npy -o net_int8.onnx", makeCommand<QuantizeCommand>};

}  // namespace ingot
