#include "codegen/write/step_emitter.h"

#include <llvm/Support/SaveAndRestore.h>

#include "codegen/kernels/general/ring.h"
#include "codegen/layer/rings.h"
#include "codegen/text/names.h"
#include "codegen/write/entry_points.h"
#include "codegen/write/hand_off.h"
#include "codegen/write/needed_bytes.h"
#include "codegen/write/open_ranges.h"
#include "compiler/ops/sizes.h"

namespace ingot {
namespace {

class StepEmitter : public Emitter {
 public:
  StepEmitter(Unit& unit, const Plan& plan, const Step& step, Portion portion, Needs& needs)
      : Emitter(std::move(portion)),
        unit_(unit),
        plan_(plan),
        step_(step),
        needs_(needs),
        number_(unit.layers.numbers.at(step.layer.op)) {}

  const Target& target() const override { return unit_.section().target; }
  bool storesScales() const override { return unit_.options.storesScales; }
  void include(StringRef runtimeHeader) override { unit_.include(runtimeHeader); }
  std::string declare(StringRef stem, const Members& members) override {
    return unit_.declareStruct(stem, members.text());
  }
  std::string declareArray(StringRef stem, StringRef type, ArrayRef<std::string> items) override {
    return unit_.declareForDescriptor(stem, type, items);
  }

  std::string pointer(const Value* value) override {
    if (value == ring_.value) return ring_.pointer;
    if (value->constant()) return typedPointer(value->dtype(), addressOf(value));
    return pointer(plan_.views.at(value), value->dtype());
  }

  std::string pointer(const View& view, DType dtype) override {
    const Buffer& buffer = plan_.buffers[view.buffer];
    if (buffer.kind == Buffer::Kind::Arena) {
      const std::string own =
          buffer.copies == 1 ? "" : str(" + static_cast<size_t>(task) * ", buffer.stride);
      const int64_t scaled = buffer.isScaled ? buffer.offset - plan_.scale.start : 0;
      const std::string share = scaled == 0 ? ""
                                            : str(" + static_cast<size_t>(sizes.", kArenaShares,
                                                  ") * ", scaled / ArenaScale::kShares);
      usesSizes_ |= scaled != 0;
      const int fast = buffer.fastArena;
      const int64_t start = fast < 0 ? scaled : plan_.fastArenas[fast].start;
      const std::string arena =
          fast < 0 ? need("arena")
                   : str(context(), "->", unit_.options.plan.fastMemories[fast].name, "_arena");
      return typedPointer(dtype, arena,
                          str(byteOffset(buffer.offset - start + view.offset), own, share));
    }
    if (buffer.kind == Buffer::Kind::Constant)
      return typedPointer(dtype, addressOf(buffer.constant), byteOffset(view.offset));
    std::string name = need(parameterName(buffer.kind, buffer.parameter));
    if (const Op* ring = buffer.ringOp; buffer.slotsAhead) {
      name += str(" + ptrdiff_t{", slotOf(*this, *ring, *buffer.slotsAhead), "} * ",
                  ring->operand(0)->elements() / slotsOf(*ring));
    }
    return view.offset == 0 ? name
                            : str(name, " + ", offsetText(floorOf(view.offset, bytesOf(dtype))));
  }

  std::string literal(const Value* value) override {
    std::string text = literalOf(*value->constant());
    unit_.records[number_].uses.push_back({text, std::nullopt});
    return text;
  }

  const View& view(const Value* value) const override { return plan_.views.at(value); }

  Ints strides(const Value* value) const override {
    const bool isDense = value->constant() || value == ring_.value;
    return isDense ? stridesOf(value->shape()) : plan_.views.at(value).strides;
  }

  int64_t ringPixels(const Value* value) const override {
    if (followsSlots(value)) return step_.kernel().split.pixels;
    if (value->constant()) return 0;
    const int64_t rows =
        value == ring_.value ? ring_.rows : plan_.buffers[plan_.bufferOf(value)].ringRows;
    return rows == 0 ? 0 : rows * int64_t{product(value->shape().dropFront(2).dropBack())};
  }

  bool wrapsAround(const Value* value) const override {
    const int64_t ring = ringPixels(value);
    if (ringReadBy(step_.layer)) return value == step_.layer.input();
    return ring != 0 && (value == ring_.value || ring % step_.division.pixels != 0 ||
                         value->elements() != step_.kernel().split.pixels * value->dim(-1));
  }

  int64_t firstRingRow(const Value* value) const override {
    const Op* read = ringReadBy(step_.layer);
    if (!read || value != read->result()) return 0;
    return (read->get(attr::step) + read->get(attr::starts)[1]) % read->operand(0)->dim(1);
  }

  std::string scratch(DType dtype, int64_t byteOffset = 0) override {
    if (step_.scratch < 0) return str("static_cast<", cTypeOf(dtype), "*>(nullptr)");
    return pointer({step_.scratch, byteOffset}, dtype);
  }

  View scratchView(ArrayRef<int64_t> shape) const override {
    return {step_.scratch, 0, stridesOf(shape)};
  }
  std::string size(Extent extent) override {
    usesSizes_ |= !extent.isFixed();
    return extent.code([](const Symbol& symbol) { return "sizes." + memberOf(symbol); });
  }

  std::string storedSizes() override {
    if (plan_.sizesBuffer < 0) return need("known");
    return str("(*at<", unit_.sizesType(), ">(", need("arena"), ", ",
               plan_.buffers[plan_.sizesBuffer].offset, "))");
  }

  // The kernel's statements, for each range that this run needs.
  std::string write(StringRef part) {
    OpenRanges ranges =
        openRangesOf(step_, portion_, part, [&](Extent extent) { return intSize(extent); });
    portion_ = std::move(ranges.portion);
    if (portion_.isOpen) include("open/pixel_runs.h");
    if (const Op* read = ringReadBy(step_.layer)) {
      include("parts.h");
      portion_.pixels = str(instance("inSlot", step_.kernel().split.pixels), "(",
                            slotOf(*this, *read, 0), ", ", portion_.pixels, ")");
    }
    step_.kernel().emit(*this);
    if (step_.layer.is(ops::EnterSizes) && !plan_.scale.shares.empty())
      statement(
          str(storedSizes(), ".", kArenaShares, " = ", sharesFor(plan_, "(&context->dims)"), ";"));
    const std::string text = ranges.loop.empty() ? code() : block(ranges.loop, code());
    // A copy, since any store may seem to change the arena.
    return usesSizes_ ? block("", str("const ", unit_.sizesType(), " sizes = ", storedSizes(),
                                      ";\n", text))
                      : text;
  }

  std::string context() override { return need("context"); }

  std::string store(Contents contents, StringRef role, StoredArray array) override {
    array.comment = comment();
    const bool staysInSource = contents == Contents::Code
                                   ? unit_.takesBlob()
                                   : contents == Contents::Table && unit_.describesBlob();
    if (staysInSource) return str("table", unit_.tables.add(std::move(array)) + 1);
    const std::string name = contents == Contents::Weights
                                 ? role.str()
                                 : str("table", unit_.records[number_].uses.size());
    return use(name, unit_.addWeights(number_, name, std::move(array)));
  }

  bool isWhole() const override {
    return !portion_.isOpen && !ringReadBy(step_.layer) &&
           portion_.pixelCounts == Ints{step_.kernel().split.pixels};
  }

  void check(StringRef condition, Fault fault) override {
    require(step_.division.tasks == 1, "internal error: a task cannot report a fault");
    needs_.canFail = true;
    statement(str("if (!(", condition, ")) return ", static_cast<int>(fault), ";"));
  }

  void handOff(HandOff call, ArrayRef<std::string> fields, StringRef arguments) override {
    need("context");
    check(addHandOff(unit_, {std::move(call), number_}, fields, arguments), Fault::HandOffFailed);
  }

  void handOffGraph(StringRef function, StringRef description, StringRef ownCall) override {
    need("context");
    const GraphCall call = addGraph(unit_, function, number_, description);
    if (ownCall.empty())
      return check(str(call.isSetUp, " && ", call.succeeds), Fault::HandOffFailed);
    statement(str("if (!(", call.isSetUp, ")) {\n", indented(ownCall), "} else if (!(",
                  call.succeeds, ")) {\n  return ", static_cast<int>(Fault::HandOffFailed),
                  ";\n}"));
  }

  std::string regionCall(const Plan& region, ArrayRef<std::string> arguments) override {
    needs_.canFail = true;
    const llvm::SaveAndRestore repeats(
        unit_.repeats,
        unit_.repeats * std::max<int64_t>(step_.layer.op->get(attr::capacity, 1), 1));
    return block(str("if (const int fault = ", writeRegion(unit_, region), "(",
                     unit_.takesBlob() ? need("blob") + "," : "",
                     unit_.options.plan.sizes.empty() ? "" : storedSizes() + ",", "\n        ",
                     scratch(DType::U8), ",\n        ", join(arguments, ",\n        "), "))"),
                 "return fault;");
  }

  std::unique_ptr<Emitter> inStrips(std::string pixels, int64_t strip, Ring input) const override {
    Portion portion{std::move(pixels), portion_.blocks, {}};
    for (const int64_t count : portion_.pixelCounts) {
      if (count >= strip) portion.pixelCounts.push_back(strip);
      if (count % strip != 0) portion.pixelCounts.push_back(count % strip);
    }
    auto inner = std::make_unique<StepEmitter>(unit_, plan_, step_, std::move(portion), needs_);
    inner->ring_ = std::move(input);
    return inner;
  }

 private:
  // A layer that reads a ring of the state counts its pixels on from slot to slot.
  bool followsSlots(const Value* value) const {
    const Layer& layer = step_.layer;
    return ringReadBy(layer) && value != layer.input() && value->rank() > 0 &&
           value->shape().dropBack() == layer.output()->shape().dropBack();
  }

  std::string offsetText(Extent offset) {
    return offset.isFixed() ? str(offset) : str("(", size(offset), ")");
  }
  std::string byteOffset(Extent offset) {
    return (offset.isFixed() ? "" : "static_cast<size_t>") + offsetText(offset);
  }

  std::string need(std::string name) { return *needs_.names.insert(std::move(name)).first; }

  std::string use(const std::string& role, size_t array) {
    unit_.records[number_].uses.push_back({role, array});
    unit_.weightWork[array] += step_.kernel().cost * unit_.repeats;
    if (unit_.takesBlob()) need("blob");
    return unit_.addressOf(array);
  }

  // A constant belongs to the first layer that has it as an operand, whichever step reads it.
  std::string addressOf(const Value* constant) {
    const LayerList::FirstUse first = unit_.layers.constants.at(constant);
    const std::string role = LayerRecord::roleOfConstant(first.position);
    StoredArray array = StoredArray::of(*constant->constant());
    array.comment = comment();
    return use(role, unit_.addWeights(first.layer, role, std::move(array)));
  }

  std::string comment() const {
    const Origins& origins = step_.layer.op->origins;
    return origins.empty() ? "" : commentText(origins.front());
  }

  Unit& unit_;
  const Plan& plan_;
  const Step& step_;
  Needs& needs_;
  size_t number_;
  Ring ring_;
  bool usesSizes_ = false;
};

}  // namespace

std::string writeStep(Unit& unit, const Plan& plan, const Step& step, Portion portion, Needs& needs,
                      StringRef part) {
  LayerRecord& record = unit.records[unit.layers.numbers.at(step.layer.op)];
  if (!isMovement(*step.layer.op)) {
    const Choice chosen = step.kernel().choice();
    std::tie(record.choice.kernel, record.choice.tile, record.choice.layout) =
        std::tie(chosen.kernel, chosen.tile, chosen.layout);
  }
  record.kind = step.kernel().kind();
  unit.isApproximate |= step.kernel().isApproximate;
  return StepEmitter(unit, plan, step, std::move(portion), needs).write(part);
}

}  // namespace ingot
