#include "codegen/plan/region_kernels.h"

#include <cmath>

#include "codegen/kernels/emitter.h"
#include "codegen/kernels/general/hand_off.h"
#include "codegen/text/names.h"
#include "compiler/ops/control.h"

namespace ingot {
namespace {

double costOf(const Plan& plan) {
  double cost = 0;
  for (const Step& step : plan.steps) cost += step.kernel().cost;
  return cost;
}

std::vector<std::string> pointersOf(Emitter& e, const Op& op, ArrayRef<Value*> operands) {
  std::vector<std::string> arguments;
  for (const Value* value : operands) arguments.push_back(e.pointer(value));
  for (const Value* value : op.results()) arguments.push_back(e.pointer(value));
  return arguments;
}

class LoopKernel {
 public:
  LoopKernel(const Op& op, SharedPlan body, const CodegenOptions& options)
      : body_(std::move(body)),
        operands_(operandsOf(op)),
        results_(resultsOf(op)),
        capacity_(op.get(attr::capacity)),
        reverse_(op.get(attr::reverse)),
        scratchBytes_(body_->arenaBytes) {
    for (const Value* value : operands_.carried) {
      spares_.push_back(roundUp(scratchBytes_, options.target.alignment));
      scratchBytes_ = spares_.back() + value->type().bytes();
    }
    const double trips = operands_.trips->splat().value_or(static_cast<double>(capacity_));
    expected_ = std::clamp<int64_t>(
        capacity_ ? capacity_ : std::llround(std::fmin(trips, kMaxElements)), 1, kMaxElements);
    if (!options.plan.sliceCycles || expected_ == 1) return;
    progress_ = roundUp(scratchBytes_, options.target.alignment);
    scratchBytes_ = *progress_ + kProgressBytes;
  }

  Kernel kernel() const {
    return {.name = "loop",
            .cost = costOf(*body_) *
                    static_cast<double>(progress_ ? expected_ : std::max<int64_t>(capacity_, 1)),
            .scratchBytes = scratchBytes_,
            .split = {.pixels = progress_ ? expected_ : 1, .canFail = true},
            .emit = [self = *this](Emitter& e) { self.emit(e); }};
  }

 private:
  static constexpr int64_t kProgressBytes = 8;

  int64_t rowElements(const Value* stack) const {
    return capacity_ ? int64_t{stack->elements() / capacity_} : 0;
  }

  std::string rowOf(Emitter& e, const Value* stack) const {
    return str(e.pointer(stack), " + ", reverse_ ? str("(", capacity_ - 1, " - i)") : "i", " * ",
               rowElements(stack));
  }

  std::string iteration(Emitter& e) const {
    std::vector<std::string> arguments = {"&i"};
    for (size_t k = 0; k < spares_.size(); ++k) arguments.push_back(str("carried", k, ".now"));
    for (const Value* stack : operands_.sliced) arguments.push_back(rowOf(e, stack));
    for (const Value* value : operands_.shared) arguments.push_back(e.pointer(value));
    arguments.emplace_back("&go");
    for (size_t k = 0; k < spares_.size(); ++k) arguments.push_back(str("carried", k, ".next()"));
    for (const Value* stack : results_.stacked) arguments.push_back(rowOf(e, stack));
    std::string code;
    const bool hasRows = !operands_.sliced.empty() || !results_.stacked.empty();
    if (hasRows && operands_.trips->splat().value_or(capacity_ + 1) > capacity_) {
      code =
          str("if (i == ", capacity_, ") return ", static_cast<int>(Fault::SizeOutOfRange), ";\n");
    }
    code += e.regionCall(*body_, arguments);
    for (size_t k = 0; k < spares_.size(); ++k) code += str("carried", k, ".advance();\n");
    return code;
  }

  void emit(Emitter& e) const {
    e.include("loop.h");
    std::string code;
    for (const auto [k, value] : llvm::enumerate(operands_.carried)) {
      code += str(instance("Carried", cTypeOf(value->dtype()), value->elements()), " carried", k,
                  "{", e.pointer(value), ", ", e.pointer(results_.carried[k]), ", ",
                  e.scratch(value->dtype(), spares_[k]), "};\n");
    }
    const std::string inTrips = str("go && i < ", e.scalar(operands_.trips));
    std::string ending;
    for (size_t k = 0; k < spares_.size(); ++k) ending += str("carried", k, ".finish();\n");
    for (const Value* stack : results_.stacked) {
      ending += str(instance("clearUnreached", capacity_, rowElements(stack), boolText(reverse_)),
                    "(", e.pointer(stack), ", i);\n");
    }
    if (!results_.iterations->users().empty())
      ending += str("write(", e.pointer(results_.iterations), ", i);\n");
    if (!progress_) {
      code += str("int64_t i = 0;\n",
                  block(str("for (bool go = ", e.scalar(operands_.go), "; ", inTrips, "; ++i)"),
                        iteration(e)),
                  ending);
      return e.statement(block("", code));
    }
    code +=
        str("const ", instance("LoopSlice", expected_), " part{", e.scratch(DType::I32, *progress_),
            ", ", e.pixels(), "};\nint64_t i = part.done();\nbool go = part.goes(",
            e.scalar(operands_.go), ");\n");
    for (size_t k = 0; k < spares_.size(); ++k) code += str("carried", k, ".skip(i);\n");
    code += str(block(str("for (; ", inTrips, " && part.has(i); ++i)"), iteration(e)),
                "part.keep(i, go);\n", block("if (part.isLast())", ending));
    e.statement(block("", code));
  }

  SharedPlan body_;
  LoopValues operands_;
  LoopResults results_;
  int64_t capacity_;
  bool reverse_;
  int64_t scratchBytes_;
  int64_t expected_ = 1;             // Iterations.
  std::optional<int64_t> progress_;  // Where in the scratch a loop in slices keeps it.
  Ints spares_;  // Where in the scratch space each carried value has its second buffer.
};

}  // namespace

Kernel branchKernel(const Op& op, const SharedPlan& first, const SharedPlan& second) {
  Kernel kernel{.name = "if",
                .cost = std::max(costOf(*first), costOf(*second)),
                .scratchBytes = std::max(first->arenaBytes, second->arenaBytes)};
  kernel.emit = [=, &op](Emitter& e) {
    const std::vector<std::string> arguments = pointersOf(e, op, op.operands().drop_front());
    const std::string then = indented(e.regionCall(*first, arguments));
    const std::string otherwise = indented(e.regionCall(*second, arguments));
    e.statement(str("if (", e.scalar(op.operand(0)), ") {\n", then, "} else {\n", otherwise, "}"));
  };
  return kernel;
}

Kernel loopKernel(const Op& op, const SharedPlan& body, const CodegenOptions& options) {
  return LoopKernel(op, body, options).kernel();
}

Kernel fallbackKernel(const Op& op, const SharedPlan& own, const Target& target) {
  Kernel kernel = offloadKernel(op, target, [own, &op](Emitter& e) {
    return e.regionCall(*own, pointersOf(e, op, op.operands()));
  });
  kernel.scratchBytes = own->arenaBytes;
  return kernel;
}

}  // namespace ingot
