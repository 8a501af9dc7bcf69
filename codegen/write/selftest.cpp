#include "codegen/write/selftest.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include "codegen/text/names.h"
#include "codegen/write/context.h"
#include "codegen/write/expectations.h"
#include "codegen/write/weights.h"
#include "compiler/ir/size_values.h"
#include "compiler/ops/sizes.h"

namespace ingot {
namespace {

// The caller's memory holds the arena, then the state, then the outputs.
class SelfTestWriter {
 public:
  SelfTestWriter(Unit& unit, const Plan& plan) : unit_(unit), plan_(plan) {}

  SelfTest write() {
    const Tensors& inputs = unit_.options.selfTestInputs.value();
    const std::vector<Expectation> outputs = expectationsOf(*plan_.graph, inputs);
    unit_.include("selftest.h");
    claim(plan_.allArenaBytes());
    const std::string context = passContext();
    SizeValues sizes;
    sizes.bind(*plan_.graph, llvm::map_to_vector(inputs, std::mem_fn(&Tensor::type)));
    for (const Symbol* symbol : unit_.dimensions())
      before_ += str("own.dims.", memberOf(*symbol), " = ", sizes.of(Extent(*symbol)), ";\n");
    for (const auto [index, x] : llvm::enumerate(inputs)) passInput(index, x);
    for (const auto [index, y] : llvm::enumerate(outputs)) checkOutput(index, y);

    const std::string signature = str("int ", unit_.symbol, "_selftest(void* memory", context, ")");
    const std::string body =
        str("using namespace ingot;\n", before_, "if (const int fault = ", unit_.symbol,
            "_run(memory", arguments_, ")) return fault;\n", after_, "return 0;\n");
    return {bytes_, signature, str(arrays_, "\n", signature, " {\n", indented(body), "}\n\n")};
  }

 private:
  int64_t claim(int64_t bytes) {
    const int64_t offset = roundUp(bytes_, std::max(unit_.options.target.alignment, 8));
    bytes_ = offset + bytes;
    return offset;
  }

  // Gives the parameter. The caller's own state is left alone.
  std::string passContext() {
    if (!runTakesContext(unit_)) return "";
    const std::string type = unit_.symbol + "_context";
    before_ += type + " own = *context;\n";
    for (const MemoryUse& use : unit_.memories) {
      if (use.arenaStart)
        before_ +=
            str("own.", use.memory.name, "_arena = at<char>(memory, ", *use.arenaStart, ");\n");
    }
    if (!unit_.state().slots.empty()) {
      stateOffset_ = claim(unit_.state().bytes);
      before_ += str("own.state = at<char>(memory, ", stateOffset_, ");\n");
    }
    arguments_ = ", &own";
    return str(", const ", type, "* context");
  }

  std::string store(StringRef stem, size_t index, const Tensor& tensor) {
    const std::string name = str(stem, index);
    arrays_ += arrayOf(unit_, name, tensor.bytes());
    return name;
  }

  void passInput(size_t index, Tensor x) {
    if (index == unit_.state().seed) {
      before_ += str("own.seed = ", literalOf(x), ";\n");
      return;
    }
    const StateSlot* slot = unit_.state().ofInput(index);
    if (slot) x = enlarged(x, slot->room.shape);
    const std::string stored = store("selfTestInput", index, x);
    if (index == unit_.state().byRows) {
      before_ += str("own.read_row = [](void*, int row) -> const void* { return ", stored,
                     " + row * ", x.type().bytes() / x.shape()[1], "; };\n");
      return;
    }
    if (!slot && !unit_.options.plan.ioInArena) {
      arguments_ += str(", at<", cTypeOf(x.dtype()), ">(", stored, ")");
      return;
    }
    const int64_t offset =
        slot ? stateOffset_ + slot->offset : plan_.arenaOffsetOf(plan_.graph->inputs()[index]);
    before_ +=
        str("memcpy(at<char>(memory, ", offset, "), ", stored, ", ", x.type().bytes(), ");\n");
  }

  int64_t placeOutput(size_t index, const Type& type) {
    if (const StateSlot* slot = unit_.state().ofOutput(index)) return stateOffset_ + slot->offset;
    if (unit_.options.plan.ioInArena) return plan_.arenaOffsetOf(plan_.graph->outputs()[index]);
    const int64_t offset = claim(type.bytes());
    arguments_ += str(", at<", cTypeOf(type.dtype), ">(memory, ", offset, ")");
    return offset;
  }

  void checkOutput(size_t index, const Expectation& expected) {
    const Tensor& y = expected.output;
    // Open state has a layout of its own.
    if (const StateSlot* slot = unit_.state().ofOutput(index); slot && slot->room != y.type())
      return;
    const DType dtype = y.dtype();
    require(!isFloat(dtype) || bitsOf(dtype) >= 32, "a self-test cannot compare outputs of type ",
            dtype);
    const int64_t offset = placeOutput(index, y.type());
    const std::string stored = store("selfTestOutput", index, y), type = cTypeOf(dtype);
    const auto number = [](DType of, double value) {
      return literalOf(Tensor::filled({of, {}}, value));
    };
    const std::string both =
        str("at<", type, ">(memory, ", offset, "), at<", type, ">(", stored, "), ", y.elements());
    std::string test;
    if (isFloat(dtype)) {
      test = str("isClose<", type, ">(", both, ",\n    static_cast<", type, ">(",
                 unit_.macro("SELFTEST_TOLERANCE"), ") * ", number(dtype, expected.largest), " + ",
                 number(dtype, expected.slack), ")");
    } else {
      test = str("isWithin(", both, ", ", number(DType::U64, expected.slack), ")");
    }
    after_ += str("if (!", test, ") return ", unit_.macro("SELFTEST_MISMATCH"), ";\n");
  }

  Unit& unit_;
  const Plan& plan_;
  int64_t bytes_ = 0, stateOffset_ = 0;
  std::string arrays_, before_, arguments_, after_;
};

}  // namespace

SelfTest writeSelfTest(Unit& unit, const Plan& plan) { return SelfTestWriter(unit, plan).write(); }

}  // namespace ingot
