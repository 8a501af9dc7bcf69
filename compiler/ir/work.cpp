#include "compiler/ir/work.h"

namespace ingot {
namespace {

constexpr int64_t kBaseSteps = int64_t{1} << 26, kStepsPerModelByte = 64;
// About what a node takes in a file.
constexpr int64_t kBytesPerOp = 128;
constexpr double kMacsPerStep = 16;

struct Meter {
  bool running = false;
  double allowed = 0, spent = 0;
};
thread_local Meter meter;

int64_t bytesOf(const Graph& graph) {
  int64_t bytes = 0;
  for (const Op& op : graph.ops()) {
    bytes += kBytesPerOp;
    for (const Value* operand : op.operands()) {
      if (operand->constant() && operand->users().front() == &op) bytes += operand->type().bytes();
    }
    for (const auto& region : op.regions()) bytes += bytesOf(*region);
  }
  return bytes;
}

double stepsOverAll(ArrayRef<Value*> values) {
  double extent = 0;
  for (const Value* value : values) extent += stepsOver(value->shape());
  return extent;
}

}  // namespace

WorkLimit::WorkLimit(int64_t modelBytes) : isOutermost_(!meter.running) {
  if (!isOutermost_) return;
  meter = {.running = true, .allowed = kBaseSteps};
  allowWorkFor(modelBytes);
}

WorkLimit::WorkLimit(const Graph& graph) : WorkLimit(meter.running ? 0 : bytesOf(graph)) {}

WorkLimit::~WorkLimit() {
  if (isOutermost_) meter.running = false;
}

void allowWorkFor(int64_t modelBytes) { meter.allowed += 1.0 * modelBytes * kStepsPerModelByte; }

void requireWork(double steps) {
  if (meter.running && meter.spent + steps > meter.allowed) {
    throw LimitError(str("the work at compile time is over the limit of ",
                         withCommas(static_cast<int64_t>(meter.allowed)), " steps"),
                     "export the model with these values computed, or as inputs");
  }
}

void spendWork(double steps) {
  requireWork(steps);
  meter.spent += steps;
}

// The loops over an empty tensor's other axes still run.
double stepsOver(const Shape& shape) {
  double extent = 1;
  for (const int64_t size : shape.most()) extent *= std::max<int64_t>(size, 1);
  return extent;
}

double stepsOfResults(const Op& op) { return stepsOverAll(op.results()); }

double stepsOfOneSweep(const Op& op) {
  return std::max(stepsOfResults(op), stepsOverAll(op.operands()));
}

double stepsToEvaluate(const Op& op) {
  const auto usual = op.regions().empty() ? stepsOfOneSweep : stepsOfResults;
  const double macs = op.def().macs ? op.def().macs(op).most() : 0;
  return kStepsPerOp + (op.def().steps ? op.def().steps : usual)(op) + macs / kMacsPerStep;
}

}  // namespace ingot
