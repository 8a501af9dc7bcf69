#include "codegen/plan/stages.h"

#include <cmath>
#include <numeric>

#include "codegen/plan/costs.h"
#include "codegen/plan/division.h"
#include "codegen/plan/views.h"
#include "compiler/ops/camera.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

// The longest runs that are tried. They bound the planner's time for each step.
constexpr size_t kMostStepsForRam = 40, kMostStepsForSpeed = 12, kMostReads = 160;

bool runsWhole(ArrayRef<RowMember> members) { return members.front().rowsPerTurn == 0; }

// The first of these steps, up to a place after which none reads an arena buffer from before it.
ArrayRef<Step> connected(const Plan& plan, ArrayRef<Step> steps) {
  llvm::SmallDenseMap<int, size_t, 64> lastReader;
  for (const auto [index, step] : llvm::enumerate(steps)) {
    for (const Value* value : step.reads) {
      const int buffer = plan.bufferOf(value);
      if (plan.buffers[buffer].kind == Buffer::Kind::Arena) lastReader[buffer] = index;
    }
  }
  size_t last = 0;
  for (size_t i = 0; i <= last; ++i) {
    for (const Value* value : llvm::concat<const Value* const>(steps[i].reads, steps[i].writes)) {
      last = std::max(last, lastReader.lookup(plan.bufferOf(value)));
    }
  }
  return steps.take_front(last + 1);
}

}  // namespace

StageChoices::StageChoices(const Plan& draft, const CodegenOptions& options, bool savesRam)
    : draft_(draft), options_(options), lifetimes_(lifetimesOf(draft)) {
  const int count = static_cast<int>(draft.steps.size());
  alive_.resize(count + 2);
  bornSoFar_.resize(count + 2);
  for (const auto [buffer, lifetime] : llvm::zip(draft.buffers, lifetimes_)) {
    if (buffer.kind != Buffer::Kind::Arena || !lifetime.isUsed()) continue;
    const int64_t bytes = roundUp(buffer.bytes, options.target.alignment);
    alive_[std::max(lifetime.first, 0)] += bytes;
    alive_[std::max(lifetime.last, 0) + 1] -= bytes;
    bornSoFar_[std::max(lifetime.first, 0)] += bytes;
  }
  for (int i = 1; i < count; ++i) {
    alive_[i] += alive_[i - 1];
    bornSoFar_[i] += bornSoFar_[i - 1];
  }
  // Turns are too long for slices, unless RAM asks for them.
  const bool mayGainTime = !options.plan.sliceCycles;
  for (size_t i = 0; i < draft.steps.size(); ++i) {
    addWhole(i);
    if (savesRam || draft.steps[i].layer.is(ops::ReadRows)) {
      addByRows(i, Goal::Ram, {0, 1, 4});
    } else if (mayGainTime && mayGainByRows(draft.steps[i], options.target, options.plan.threads)) {
      addByRows(i, Goal::Speed, {1, 4, 16});
    }
  }
  avoidFrames();
}

// Where an image comes by rows, only the ways that go on to a layer with weights or a window
// remain.
void StageChoices::avoidFrames() {
  const auto isCamera = [](const Step& step) { return step.layer.is(ops::ReadRows); };
  const auto first = llvm::find_if(draft_.steps, isCamera);
  const size_t begin = first - draft_.steps.begin();
  const auto reduces = [](const Step& step) {
    return step.layer.is(ops::Conv) || step.layer.is(ops::Pool);
  };
  const size_t reader = std::find_if(first, draft_.steps.end(), reduces) - draft_.steps.begin();
  const auto reaches = [&](const Way& way) { return way.begin <= begin && way.end() > reader; };
  if (llvm::none_of(ways_, reaches)) return;
  llvm::erase_if(ways_, [&](const Way& way) {
    return way.begin <= begin && way.end() > begin && !reaches(way);
  });
}

int64_t StageChoices::liveBytes(size_t begin, size_t end) const {
  return alive_[begin] + bornSoFar_[end - 1] - bornSoFar_[begin];
}

bool StageChoices::acceptsViews(const Step& step, const Kernel& kernel) const {
  return &kernel == &step.kernel() ||
         llvm::all_of(llvm::concat<const Value* const>(step.reads, step.writes),
                      [&](const Value* value) {
                        return acceptsStrides(kernel, value, draft_.views.at(value).strides);
                      });
}

void StageChoices::addWhole(size_t index) {
  const Step& step = draft_.steps[index];
  for (const auto [choice, kernel] : llvm::enumerate(*step.candidates)) {
    if (!acceptsViews(step, kernel)) continue;
    const int64_t tasks = divide(step.layer, kernel, options_).tasks;
    int64_t bytes = liveBytes(index, index + 1) + scratchPerTask(kernel, options_.target) * tasks;
    if (const int donor = donorOf(draft_, lifetimes_, index, kernel); donor >= 0) {
      bytes -= roundUp(draft_.buffers[donor].bytes, options_.target.alignment);
    }
    const ArrayRef<RowMember> whole = ArrayRef<RowMember>(RowMember{choice, 0}).copy(members_);
    ways_.push_back({index, whole, costOfWhole(step, kernel, options_.target, tasks), bytes});
  }
}

std::optional<RowMember> StageChoices::rowMember(const Step& step, int64_t tilesPerTurn) const {
  // The other steps of the stage may need another version, or other rows of the same ring.
  if (!draft_.updatedStatesOf(step).empty() || draft_.meetsRing(step)) return std::nullopt;
  const bool lean = tilesPerTurn == 0;
  std::optional<RowMember> best;
  for (const auto [choice, kernel] : llvm::enumerate(*step.candidates)) {
    const Value* iterated = iteratedBy(step, kernel);
    if (!iterated || !acceptsViews(step, kernel)) continue;
    if (best && !(lean && kernel.scratchBytes < step.candidate(best->choice).scratchBytes))
      continue;
    const Split& split = kernel.split;
    const int64_t rows = iterated->dim(1), width = split.pixels / rows;
    const int64_t grain = kernel.rows->accumulates ? 1 : std::lcm(split.pixelGrain, width) / width;
    const int64_t wanted = std::max<int64_t>(divideUp(tilesPerTurn * split.tilePixels, width), 1);
    best = RowMember{choice, std::min(roundUp(wanted, grain), rows)};
  }
  return best;
}

std::vector<RowMember> StageChoices::longestRun(ArrayRef<Step> steps, Goal goal,
                                                int64_t tilesPerTurn) const {
  std::vector<RowMember> run;
  size_t reads = 0;
  for (const Step& step : steps) {
    std::optional<RowMember> member = rowMember(step, tilesPerTurn);
    reads += step.reads.size();
    if (!member || reads > kMostReads) break;
    // These would round differently, and results may not depend on the thread count.
    if (goal == Goal::Speed &&
        (member->choice != 0 || step.kernel().split.canFail || step.candidate(0).rows->accumulates))
      break;
    member->roundsRing = goal == Goal::Speed;
    run.push_back(*member);
  }
  return run;
}

void StageChoices::addByRows(size_t begin, Goal goal, ArrayRef<int64_t> tileCounts) {
  const size_t mostSteps = goal == Goal::Speed ? kMostStepsForSpeed : kMostStepsForRam;
  const ArrayRef<Step> steps =
      connected(draft_, ArrayRef(draft_.steps).drop_front(begin).take_front(mostSteps));
  ArrayRef<RowMember> previous;
  for (const int64_t tilesPerTurn : tileCounts) {
    const std::vector<RowMember> run = longestRun(steps, goal, tilesPerTurn);
    if (previous.equals(run)) continue;
    previous = ArrayRef(run).copy(members_);
    addPrefixes(begin, previous, goal == Goal::Speed ? options_.plan.threads : 1);
  }
}

void StageChoices::addPrefixes(size_t begin, ArrayRef<RowMember> run, int64_t bands) {
  int64_t sharedScratch = 0, keptScratch = 0;
  bool freesBuffer = false;  // Rings and overlaps both need one that the stage is the last to read.
  for (const auto [index, member] : llvm::enumerate(run)) {
    const size_t position = begin + index;
    const Kernel& kernel = draft_.steps[position].candidate(member.choice);
    const int64_t scratch = scratchPerTask(kernel, options_.target);
    if (kernel.rows->accumulates) {
      keptScratch += scratch;
    } else {
      sharedScratch = std::max(sharedScratch, scratch);
    }
    for (const Value* value : draft_.steps[position].reads) {
      const int buffer = draft_.bufferOf(value);
      freesBuffer |= draft_.buffers[buffer].kind == Buffer::Kind::Arena &&
                     lifetimes_[buffer].last == static_cast<int>(position);
    }
    if (!freesBuffer) continue;
    const ArrayRef<RowMember> members = run.take_front(index + 1);
    const std::optional<RowSchedule> schedule =
        scheduleRows(draft_, lifetimes_, begin, members, options_.target.alignment, bands);
    if (!schedule && bands == 1) return;
    if (!schedule || (bands == 1 ? schedule->savedBytes == 0 : schedule->rings.empty())) continue;
    ways_.push_back({begin, members, costByRows(draft_, begin, members, *schedule, options_.target),
                     liveBytes(begin, begin + members.size()) + bands * sharedScratch +
                         keptScratch - schedule->savedBytes,
                     bands});
  }
}

int64_t StageChoices::leastBytes() const {
  std::vector<int64_t> peaks(draft_.steps.size() + 1, INT64_MAX);
  peaks[0] = 0;
  for (const Way& way : ways_) {
    peaks[way.end()] = std::min(peaks[way.end()], std::max(peaks[way.begin], way.bytes));
  }
  return peaks.back();
}

Plan StageChoices::cheapestWithin(int64_t liveBytes) const {
  std::vector<double> costs(draft_.steps.size() + 1, INFINITY);
  std::vector<const Way*> arrivals(costs.size());
  costs[0] = 0;
  for (const Way& way : ways_) {
    if (way.bytes > liveBytes || costs[way.begin] + way.cost >= costs[way.end()]) continue;
    costs[way.end()] = costs[way.begin] + way.cost;
    arrivals[way.end()] = &way;
  }
  Plan plan = draft_;
  plan.cost = costs.back();
  for (const Way* way = arrivals.back(); way; way = arrivals[way->begin]) apply(*way, plan);
  std::reverse(plan.stages.begin(), plan.stages.end());
  std::reverse(plan.liveBytes.begin(), plan.liveBytes.end());
  return plan;
}

void StageChoices::apply(const Way& way, Plan& plan) const {
  Stage& stage = plan.stages.emplace_back(Stage{way.begin, way.end()});
  plan.liveBytes.push_back(way.bytes);
  for (const auto [index, member] : llvm::enumerate(way.members)) {
    Step& step = plan.steps[way.begin + index];
    step.choice = member.choice;
    if (runsWhole(way.members)) {
      step.division = divide(step.layer, step.kernel(), options_);
      return;
    }
    const Split& split = step.kernel().split;
    const int64_t pixels =
        split.pixels / iteratedBy(step, step.kernel())->dim(1) * member.rowsPerTurn;
    step.division = {pixels, split.blocks, divideUp(split.pixels, pixels), 1, way.bands};
  }
  RowSchedule schedule = *scheduleRows(draft_, lifetimes_, way.begin, way.members,
                                       options_.target.alignment, way.bands);
  stage.turns = std::move(schedule.turns);
  stage.bandEnds = schedule.bandEnds;
  stage.overlap = schedule.overlap;
  for (const Ring& ring : schedule.rings) {
    plan.buffers[ring.buffer].ringRows = ring.rows;
    plan.buffers[ring.buffer].bytes = ring.bytes;
    plan.buffers[ring.buffer].copies = way.bands;
  }
}

}  // namespace ingot
