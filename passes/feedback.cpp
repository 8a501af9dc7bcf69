#include "passes/feedback.h"

#include <llvm/ADT/SetVector.h>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/control.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

using Scaling = Feedback::Scaling;

// The operands whose integers the op hands on with their meaning.
ArrayRef<Value*> passedOn(const Op& op) {
  using namespace ops;
  if (op.is(Concat)) return op.operands();
  const bool moves = op.isOneOf(
      {&Reshape, &Transpose, &Broadcast, &Slice, &Pad, &Gather, &DepthToSpace, &SpaceToDepth});
  return op.operands().take_front(moves || (op.is(Pool) && op.get(attr::kind) == "max"));
}

bool isControl(const Op& op) { return op.is(ops::If) || op.is(ops::Loop); }

// The conversions that a port's integers pass through, nearest first.
class Search {
 public:
  explicit Search(const Value* port) : port_(port) { values_.insert(port); }

  void findReaders() {
    for (size_t i = 0; i < values_.size(); ++i) {
      for (const Op* user : values_[i]->users()) followUse(*user, values_[i]);
    }
  }

  void findWriters() {
    for (size_t i = 0; i < values_.size(); ++i) followProducer(values_[i]);
  }

  std::optional<Scaling> nearest() const {
    return found_.empty() ? std::nullopt : std::optional(found_.front());
  }

  // Whether all the conversions give the integers one meaning, which is known.
  bool isUnanimous() const {
    const auto agrees = [&](const Scaling& other) { return agree(found_.front(), other); };
    return !hasUnknown_ && llvm::all_of(found_, agrees);
  }

  // Whether some of the integers are written by no conversion, as those kept from the input are.
  bool hasOtherWriters() const { return hasOtherWriters_; }

  bool agree(const Scaling& a, const Scaling& b) const {
    const auto same = [&](const Tensor& x, const Tensor& y) {
      return repeated(x, port_->shape().most()).identical(repeated(y, port_->shape().most()));
    };
    return same(a.scale, b.scale) && same(a.zero, b.zero);
  }

 private:
  void followUse(const Op& user, const Value* value) {
    if (user.is(ops::Dequantize) && user.operand(0) == value) add(user, value);
    if (llvm::is_contained(passedOn(user), value)) values_.insert(user.result());
    if (!isControl(user)) return;
    // In both kinds of region, input k stands for operand k + 1.
    for (const auto& region : user.regions()) {
      for (const auto [operand, input] :
           llvm::zip(user.operands().drop_front(), region->inputs())) {
        if (operand == value) values_.insert(input);
      }
    }
  }

  void followProducer(const Value* value) {
    const Op* op = value->producer();
    if (!op) {
      hasOtherWriters_ = true;
    } else if (op->is(ops::Quantize)) {
      add(*op, value);
    } else if (isControl(*op)) {
      for (const auto& region : op->regions()) {
        const ArrayRef<Value*> outputs = region->outputs().drop_front(op->is(ops::Loop) ? 1 : 0);
        for (const auto [result, output] : llvm::zip(op->results(), outputs)) {
          if (result == value) values_.insert(output);
        }
      }
    } else {
      hasOtherWriters_ |= passedOn(*op).empty();
      values_.insert(passedOn(*op).begin(), passedOn(*op).end());
    }
  }

  void add(const Op& conversion, const Value* integers) {
    const std::optional<Tensor> scale = forPort(conversion.operand(1), integers);
    const std::optional<Tensor> zero = forPort(conversion.operand(2), integers);
    if (scale && zero) found_.push_back({*scale, *zero});
    hasUnknown_ |= !scale || !zero;
  }

  // A parameter of a conversion of `integers`, laid along the port's own axes.
  std::optional<Tensor> forPort(const Value* parameter, const Value* integers) const {
    const std::optional<Tensor> data = evaluateConstant(parameter);
    if (!data) return std::nullopt;
    if (const auto number = data->splat()) return Tensor::filled({data->dtype(), {}}, *number);
    return moveToPort(*data, integers);
  }

  // Numbers for each channel keep their place through a join or a cut along another axis.
  std::optional<Tensor> moveToPort(const Tensor& data, const Value* integers) const {
    const auto fits = [](Extent size, Extent of) { return size == 1 || size == of; };
    const bool keepsAxes =
        integers == port_ || llvm::none_of(values_, [](const Value* value) {
          const Op* op = value->producer();
          return op && !op->is(ops::Slice) && !op->is(ops::Concat) && !op->is(ops::Quantize);
        });
    if (keepsAxes && std::ranges::equal(data.shape(), port_->shape(), fits)) return data;
    return std::nullopt;
  }

  const Value* port_;
  llvm::SetVector<const Value*> values_;
  std::vector<Scaling> found_;
  bool hasUnknown_ = false, hasOtherWriters_ = false;
};

}  // namespace

Feedback::Feedback(const Value* output, const Value* input) : type_(input->type().most()) {
  if (!isInt(type_.dtype)) return;
  Search writers(output), readers(input);
  writers.findWriters();
  readers.findReaders();
  written_ = writers.nearest();
  read_ = readers.nearest();
  const bool differ = written_ && read_ && !readers.agree(*written_, *read_);
  isAmbiguous_ =
      !writers.isUnanimous() || !readers.isUnanimous() || (differ && writers.hasOtherWriters());
  needsRescaling_ = differ && !isAmbiguous_;
}

std::optional<Tensor> Feedback::zero() const {
  if (!read_ && !written_) return std::nullopt;
  return repeated((read_ ? read_ : written_)->zero, type_.shape);
}

Value* Feedback::rescale(Builder& b, Value* output) const {
  const auto convert = [&](const OpDef& def, Value* x, const Scaling& how) {
    return b.create(def, {x, b.constant(how.scale), b.constant(how.zero)});
  };
  return convert(ops::Quantize, convert(ops::Dequantize, output, *written_), *read_);
}

Tensor Feedback::rescale(const Tensor& output) const {
  Graph graph;
  Builder b(graph);
  return requiredConstant(rescale(b, b.constant(output)));
}

}  // namespace ingot
