#include "passes/boundary.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringMap.h>

#include <cmath>
#include <map>

#include "compiler/ir/evaluator.h"
#include "compiler/ir/ports.h"
#include "compiler/ir/verifier.h"
#include "compiler/ops/camera.h"
#include "compiler/ops/channel_lookup.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "passes/decoder_boundary.h"

namespace ingot {
namespace {

bool onlyMoves(const Op& op) {
  return op.is(ops::Reshape) || op.is(ops::Transpose) || op.is(ops::Slice);
}

std::optional<Quantization> parametersOf(const Op& op) {
  const std::optional<double> scale = op.operand(1)->splat(), zero = op.operand(2)->splat();
  if (!scale || !zero || !isInt(op.operand(2)->dtype()) || bitsOf(op.operand(2)->dtype()) > 32 ||
      !std::isfinite(*scale) || *scale <= 0) {
    return std::nullopt;
  }
  return Quantization{op.operand(2)->dtype(), static_cast<float>(*scale),
                      static_cast<int64_t>(*zero), Quantizing::of(op).tiesAway};
}

// Set if all that reads the value, however it is moved first, is one and the same conversion. A
// state may also be joined with others, and end in its `next` value.
std::optional<Quantization> conversionAfter(const Value* value, const OpDef& def,
                                            const Value* next = nullptr) {
  llvm::SmallPtrSet<const Value*, 8> seen;
  std::optional<Quantization> found;
  for (std::vector<const Value*> pending{value}; !pending.empty();) {
    value = pending.back();
    pending.pop_back();
    if (value->users().empty()) return std::nullopt;
    for (const Op* user : value->users()) {
      if (onlyMoves(*user) || user->is(ops::ReadRows) || (next && user->is(ops::Concat))) {
        if (seen.insert(user->result()).second) pending.push_back(user->result());
        continue;
      }
      if (value == next && user == &value->graph().returnOp() &&
          llvm::count(user->operands(), next) == 1)
        continue;
      const auto own =
          user->is(def) && user->operand(0) == value ? parametersOf(*user) : std::nullopt;
      if (!own || (found && found != own)) return std::nullopt;
      found = own;
    }
  }
  return found;
}

std::optional<Quantization> conversionBefore(const Value* value, const OpDef& def) {
  const Op* op = value->producer();
  while (op && onlyMoves(*op)) op = op->operand(0)->producer();
  return op && op->is(def) ? parametersOf(*op) : std::nullopt;
}

Value* convert(Builder& b, const OpDef& def, Value* x, const Quantization& q) {
  return b.create(
      def, {x, b.scalar(DType::F32, q.scale), b.scalar(q.dtype, static_cast<double>(q.zero))},
      Quantizing{q.tiesAway && &def == &ops::Quantize, std::nullopt}.attrs());
}

// Axis 1 if the count fits it, and otherwise the last.
int64_t channelAxisOf(const Value* input, const Normalization& how) {
  const auto count = static_cast<int64_t>(how.channels());
  if (count == 1) return input->rank() - 1;
  require(input->rank() >= 2 && (input->dim(1) == count || input->dim(-1) == count),
          "--uint8-image gives ", count, " numbers for the channels of ", quote(input->name()),
          ", which is ", input->type());
  return input->dim(1) == count ? 1 : input->rank() - 1;
}

// What the model should get for each byte of each channel.
Tensor normalizedBytes(const Normalization& how) {
  std::vector<float> reals;
  for (size_t c = 0; c < how.channels(); ++c) {
    const double mean = how.mean[c % how.mean.size()];
    const double deviation = how.deviation[c % how.deviation.size()];
    for (int byte = 0; byte < kByteValues; ++byte) {
      reals.push_back(static_cast<float>((byte - mean) / deviation));
    }
  }
  return Tensor::fromFloats({static_cast<int64_t>(how.channels()), kByteValues}, reals);
}

// Gives a value of the input's own type. The passes take a conversion into the tables.
Value* normalize(Builder& b, Value* bytes, const Value* input, const Normalization& how) {
  const std::optional<Quantization> q = conversionAfter(input, ops::Dequantize);
  require(input->rank() > 0 && (isFloat(input->dtype()) || q),
          "--uint8-image needs an input with axes that is float or has one scale, but ",
          quote(input->name()), " is ", input->type());
  Value* reals = channelLookup(b, bytes, normalizedBytes(how), channelAxisOf(input, how));
  if (q) return convert(b, ops::Quantize, reals, *q);
  // The model's own quantize may stand behind a reshape, where no table can reach it.
  if (const std::optional<Quantization> later = conversionAfter(input, ops::Quantize)) {
    reals = convert(b, ops::Dequantize, convert(b, ops::Quantize, reals, *later), *later);
  }
  return cast(b, reals, input->dtype());
}

class BoundaryBuilder {
 public:
  BoundaryBuilder(const Graph& model, const Boundary& boundary, Remarks& remarks)
      : model_(model), boundary_(boundary), remarks_(remarks) {}

  std::unique_ptr<Graph> build() {
    for (const std::string& name : boundary_.channelsLast) checkName("--channels-last", name);
    for (const std::string& name : llvm::make_first_range(boundary_.images))
      checkName("--uint8-image", name);
    for (const std::string& name : llvm::make_first_range(boundary_.formats))
      checkName("--pixel-format", name);
    if (!boundary_.byRows.empty()) checkName("--by-rows", boundary_.byRows);
    for (const std::string& name : boundary_.lastPosition)
      checkName("--last-position", name, /*isOutput=*/true);
    chooseStateTypes();
    Values inputs;
    for (const Value* input : model_.inputs()) inputs.push_back(adaptInput(input));
    Values outputs = inlineGraph(model_, inputs, *graph_);
    for (const auto& [input, output] : halfCaches_)
      outputs[output] = keptAsHalves(outputs[output], graph_->inputs()[input]);
    for (auto [output, name] : llvm::zip_equal(outputs, model_.outputNames())) {
      if (llvm::is_contained(boundary_.lastPosition, name)) {
        Builder b(*graph_);
        b.origins = {name};
        output = lastPositionOf(b, output, name);
      }
      const std::optional<Quantization> written = conversionBefore(output, ops::Dequantize);
      if (const auto stored = storedOutputs_.find(name); stored != storedOutputs_.end()) {
        Builder b(*graph_);
        b.origins = {name};
        output = written == stored->second ? undo(output)
                                           : convert(b, ops::Quantize, output, stored->second);
      } else if (integersOf(output, name, written)) {
        output = undo(output);
      }
    }
    graph_->setOutputs(outputs, model_.outputNames());
    graph_->eraseDeadCode();
    verify(*graph_);
    return std::move(graph_);
  }

 private:
  bool isState(StringRef name) const {
    return llvm::any_of(boundary_.states, [&](const auto& pair) {
      return pair.first == name || pair.second == name;
    });
  }

  void chooseStateTypes() {
    for (const auto& [outputName, inputName] : boundary_.states) {
      const size_t output = outputNamed(model_, outputName), input = inputNamed(model_, inputName);
      if (output == model_.outputs().size() || input == model_.inputs().size()) continue;
      if (boundary_.opaqueState)
        chooseIntegers(model_.inputs()[input], model_.outputs()[output], outputName);
      if (boundary_.halfCache && isGrowingCache(model_.inputs()[input], model_.outputs()[output]))
        halfCaches_.emplace(input, output);
    }
    if (boundary_.halfCache && halfCaches_.empty()) {
      remarks_.notes.emplace_back(
          "--half-cache changes nothing: no state of f32 grows by a Concat outside branches and "
          "loops");
    }
  }

  // Nothing is lost if the next run would quantize the state anyway, or if it comes from integers.
  void chooseIntegers(const Value* input, const Value* output, StringRef outputName) {
    if (input->dtype() != DType::F32 || input->type() != output->type()) return;
    std::optional<Quantization> q = conversionAfter(input, ops::Quantize, output);
    if (!q) q = conversionBefore(output, ops::Dequantize);
    if (q) storedInputs_[input->name()] = storedOutputs_[outputName] = *q;
  }

  void checkName(StringRef option, StringRef name, bool isOutput = false) const {
    if (isOutput) {
      positionOfName(name, model_.outputNames(), "output", option);
    } else {
      positionOfName(name, namesOf(model_.inputs()), "input", option);
    }
    require(!isState(name), quote(name), " is state, which keeps the model's type and layout");
  }

  std::optional<Quantization> integersOf(const Value* port, const std::string& name,
                                         std::optional<Quantization> found) {
    if (!boundary_.integers || !isFloat(port->dtype()) || isState(name)) {
      return std::nullopt;
    }
    if (!found) {
      remarks_.notes.push_back(str(
          quote(name), " stays float: the model does not quantize it directly, with one scale"));
    }
    return found;
  }

  // The integers that a dequantized output came from, moved as it was.
  Value* undo(Value* output) {
    const Op& op = *output->producer();
    if (op.is(ops::Dequantize)) return op.operand(0);
    Builder b(*graph_);
    b.origins = op.origins;
    return b.create(op.def(), undo(op.operand(0)), op.attrs());
  }

  // Gives a value of this type, from an input that may be as a camera has it.
  Value* addInput(Builder& b, Type type, const std::string& name) {
    const auto format = llvm::find_if(boundary_.formats, [&](auto& x) { return x.first == name; });
    const bool isEncoded = format != boundary_.formats.end();
    const bool isImage =
        type.rank() == 4 && type.isFixed() && (type.shape[3] == 1 || type.shape[3] == 3);
    if (isEncoded && (!isImage || type.dtype != DType::U8)) {
      throw Error(str("--pixel-format needs bytes with 1 or 3 channels last, but ", quote(name),
                      " is ", type),
                  "give --uint8-image too, and --channels-last if the channels come first");
    }
    const int64_t channels = isEncoded ? std::exchange(type.shape.back(), 2) : Extent(0);
    Value* x = graph_->addInput(type, name);
    if (name == boundary_.byRows && type.rank() == 4 && type.shape[1].most() <= 4 &&
        type.shape[3].most() > 4) {
      throw Error(str("the rows of ", quote(name), ", which is ", type, ", would be its channels"),
                  "give --channels-last too");
    }
    if (name == boundary_.byRows) x = b.create(ops::ReadRows, x);
    return isEncoded
               ? b.create(ops::DecodePixels, x, {{"kind", format->second}, {"count", channels}})
               : x;
  }

  // Adds the new input, and gives what the model sees of it.
  Value* adaptInput(const Value* input) {
    const std::string& name = input->name();
    const auto image = llvm::find_if(boundary_.images, [&](auto& x) { return x.first == name; });
    const bool isImage = image != boundary_.images.end();
    std::optional<Quantization> q =
        isImage ? std::nullopt : integersOf(input, name, conversionAfter(input, ops::Quantize));
    if (storedInputs_.contains(name)) q = storedInputs_.at(name);

    Ints perm = iota(input->rank());
    if (llvm::is_contained(boundary_.channelsLast, name)) {
      require(input->rank() >= 3, "--channels-last needs at least 3 axes, but ", quote(name),
              " is ", input->type());
      std::rotate(perm.begin() + 1, perm.begin() + 2, perm.end());
    }
    const bool isHalf = halfCaches_.contains(graph_->inputs().size());
    const DType dtype = isImage ? DType::U8 : q ? q->dtype : isHalf ? DType::F16 : input->dtype();
    Builder b(*graph_);
    b.origins = {name};
    Value* x = addInput(b, {dtype, permute(input->shape(), perm)}, name);
    x = transpose(b, x, inversePerm(perm));
    if (isImage) return normalize(b, x, input, image->second);
    return q ? convert(b, ops::Dequantize, x, *q) : cast(b, x, input->dtype());
  }

  const Graph& model_;
  const Boundary& boundary_;
  Remarks& remarks_;
  llvm::StringMap<Quantization> storedInputs_, storedOutputs_;  // Of the states that are integers.
  std::map<size_t, size_t> halfCaches_;  // The position of each one's input and output.
  std::unique_ptr<Graph> graph_ = std::make_unique<Graph>();
};

}  // namespace

std::unique_ptr<Graph> withBoundary(const Graph& model, const Boundary& boundary,
                                    Remarks& remarks) {
  return BoundaryBuilder(model, boundary, remarks).build();
}

Tensor quantizeReals(const Tensor& reals, const Quantization& q) {
  Graph graph;
  Builder b(graph);
  return requiredConstant(convert(b, ops::Quantize, b.constant(reals), q));
}

std::optional<Quantization> quantizationOfInput(const Value* input) {
  return conversionAfter(input, ops::Dequantize);
}

std::optional<Quantization> quantizationOfOutput(const Value* output) {
  return conversionBefore(output, ops::Quantize);
}

}  // namespace ingot
