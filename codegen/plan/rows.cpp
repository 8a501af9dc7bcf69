#include "codegen/plan/rows.h"

#include <llvm/ADT/MapVector.h>

#include "codegen/layer/strides.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

bool hasRows(const Value* value) { return value->rank() >= 3 && value->dim(0) == 1; }

// A step as the simulation follows it.
struct Runner {
  const Step* step;
  const Kernel* kernel;
  int64_t rowsPerTurn, totalRows;
  int64_t done = 0, last = totalRows;  // Rows: the next to compute, and where the band ends.

  bool isFinished() const { return done >= last; }
  RowRange nextRows() const { return {done, std::min(done + rowsPerTurn, totalRows)}; }
};

// A buffer of the stage.
struct StageBuffer {
  int64_t rows = 0;  // 0 unless every step goes through it row by row.
  bool isTouched = false, isRing = false;
  SmallVector<size_t, 2> writers;
  SmallVector<std::pair<size_t, const Value*>, 2> readers;
  int64_t mostRows = 0;  // That had to exist at once.
  int64_t grain = 1;     // Of its ring's rows.
};

class RowScheduler {
 public:
  RowScheduler(const Plan& plan, ArrayRef<Lifetime> lifetimes, size_t begin, int64_t alignment)
      : plan_(plan),
        lifetimes_(lifetimes),
        begin_(static_cast<int>(begin)),
        alignment_(alignment) {}

  std::optional<RowSchedule> run(ArrayRef<RowMember> members, int64_t bands) {
    for (const RowMember& member : members) enlist(member);
    if (!classifyBuffers()) return std::nullopt;
    if (bands > 1) overlaps_.clear();
    for (int64_t band = 0; band < bands; ++band) {
      if (bands > 1 && !startBand(band, bands)) return std::nullopt;
      while (const std::optional<size_t> sink = mostBehindSink()) takeTurn(*sink);
      schedule_.bandEnds.push_back(std::ssize(schedule_.turns));
    }
    if (!collectRings(bands)) return std::nullopt;
    chooseOverlap();
    return std::move(schedule_);
  }

 private:
  int end() const { return begin_ + static_cast<int>(runners_.size()); }
  int64_t bytesOf(int buffer) const { return plan_.buffers[buffer].bytes; }
  StageBuffer& heldFor(const Value* value) { return held_[plan_.bufferOf(value)]; }

  void touch(const Value* value, bool byRows) {
    StageBuffer& held = heldFor(value);
    const int64_t rows = byRows && liesByRows(plan_, value, bytesOf(plan_.bufferOf(value)))
                             ? int64_t{value->dim(1)}
                             : 0;
    held.rows = !held.isTouched || held.rows == rows ? rows : 0;
    held.isTouched = true;
  }

  void enlist(const RowMember& member) {
    const size_t index = runners_.size();
    const Step& step = plan_.steps[begin_ + index];
    const Kernel& kernel = step.candidate(member.choice);
    runners_.push_back({&step, &kernel, member.rowsPerTurn, iteratedBy(step, kernel)->dim(1)});
    for (const Value* value : step.reads) {
      if (value->constant()) continue;
      touch(value, rowsRead(step, kernel, value, {0, 1}).has_value());
      heldFor(value).readers.emplace_back(index, value);
    }
    touch(step.writes.front(), !kernel.rows->accumulates);
    StageBuffer& written = heldFor(step.writes.front());
    written.writers.push_back(index);
    if (member.roundsRing) written.grain = member.rowsPerTurn;
  }

  bool classifyBuffers() {
    for (auto& [buffer, held] : held_) {
      const bool isPassedOn = !held.writers.empty() && !held.readers.empty();
      if (isPassedOn && held.rows == 0) return false;
      if (held.rows == 0 || plan_.buffers[buffer].kind != Buffer::Kind::Arena) continue;
      const bool isBorn = lifetimes_[buffer].first >= begin_,
                 dies = lifetimes_[buffer].last < end();
      held.isRing = isBorn && dies && isPassedOn;
      if (isBorn && !dies) born_.push_back(buffer);
      if (dies && !isBorn && held.writers.empty()) dying_.push_back(buffer);
    }
    for (const int input : dying_) {
      for (const int output : born_) overlaps_.push_back({input, output, 0});
    }
    return true;
  }

  // The sinks take their share of the rows, and the other steps what those need.
  bool startBand(int64_t band, int64_t bands) {
    for (size_t i = runners_.size(); i-- > 0;) {
      Runner& runner = runners_[i];
      const StageBuffer& written = heldFor(runner.step->writes.front());
      const int64_t turns = divideUp(runner.totalRows, runner.rowsPerTurn);
      RowRange rows{turns * band / bands * runner.rowsPerTurn,
                    turns * (band + 1) / bands * runner.rowsPerTurn};
      if (written.isRing) {
        rows = {runner.totalRows, 0};
        for (const auto& [index, value] : written.readers) {
          const Runner& reader = runners_[index];
          const RowRange read =
              *rowsRead(*reader.step, *reader.kernel, value, {reader.done, reader.last});
          rows = {std::min(rows.begin, read.begin), std::max(rows.end, read.end)};
        }
      } else if (!written.readers.empty() || runner.kernel->rows->accumulates) {
        return false;
      }
      runner.done = rows.begin / runner.rowsPerTurn * runner.rowsPerTurn;
      runner.last = std::min(roundUp(rows.end, runner.rowsPerTurn), runner.totalRows);
      if (runner.isFinished()) return false;
    }
    return true;
  }

  // A sink writes what outlasts the stage. Keeping the sinks level keeps what they share short.
  std::optional<size_t> mostBehindSink() {
    std::optional<size_t> chosen;
    for (size_t i = runners_.size(); i-- > 0;) {
      const Runner& runner = runners_[i];
      if (runner.isFinished() || heldFor(runner.step->writes.front()).isRing) continue;
      if (!chosen ||
          runner.done * runners_[*chosen].totalRows < runners_[*chosen].done * runner.totalRows) {
        chosen = i;
      }
    }
    return chosen;
  }

  RowRange nextRead(size_t reader, const Value* value) const {
    const Runner& runner = runners_[reader];
    return *rowsRead(*runner.step, *runner.kernel, value, runner.nextRows());
  }

  // The first row that a step has yet to read or to write.
  int64_t oldestNeeded(const StageBuffer& held) const {
    int64_t oldest = held.rows;
    for (const size_t writer : held.writers) oldest = std::min(oldest, runners_[writer].done);
    for (const auto& [reader, value] : held.readers) {
      if (!runners_[reader].isFinished()) oldest = std::min(oldest, nextRead(reader, value).begin);
    }
    return oldest;
  }

  // Recursion goes no deeper than the stage has steps.
  void takeTurn(size_t index) {
    Runner& runner = runners_[index];
    for (const Value* value : runner.step->reads) {
      if (value->constant()) continue;
      for (const size_t writer : heldFor(value).writers) {
        while (writer < index && runners_[writer].done < nextRead(index, value).end)
          takeTurn(writer);
      }
    }
    const int buffer = plan_.bufferOf(runner.step->writes.front());
    const int64_t end = runner.nextRows().end;
    StageBuffer& written = held_[buffer];
    if (written.isRing) written.mostRows = std::max(written.mostRows, end - oldestNeeded(written));
    for (Overlap& overlap : overlaps_) {
      if (overlap.output != buffer) continue;
      const StageBuffer& input = held_[overlap.input];
      const int64_t oldest = oldestNeeded(input);
      if (oldest == input.rows) continue;
      overlap.lead = std::max(overlap.lead, end * (bytesOf(buffer) / written.rows) -
                                                oldest * (bytesOf(overlap.input) / input.rows));
    }
    schedule_.turns.push_back(
        {static_cast<uint16_t>(index), static_cast<uint16_t>(runner.done / runner.rowsPerTurn)});
    runner.done = end;
  }

  int64_t aligned(int64_t bytes) const { return roundUp(bytes, alignment_); }

  bool collectRings(int64_t bands) {
    for (const auto& [buffer, held] : held_) {
      const int64_t rows = roundUp(std::max<int64_t>(held.mostRows, 1), held.grain);
      if (!held.isRing || (rows >= held.rows && bands == 1)) continue;
      if (rows >= held.rows) return false;
      const int64_t bytes = bytesOf(buffer) / held.rows * rows;
      schedule_.rings.push_back({buffer, rows, bytes});
      schedule_.savedBytes += aligned(bytesOf(buffer)) - aligned(bands * bytes);
    }
    return true;
  }

  void chooseOverlap() {
    int64_t best = 0;
    for (Overlap& overlap : overlaps_) {
      overlap.lead = aligned(overlap.lead);
      const int64_t saved = std::min(aligned(bytesOf(overlap.input)),
                                     aligned(bytesOf(overlap.output)) - overlap.lead);
      if (saved <= best) continue;
      best = saved;
      schedule_.overlap = overlap;
    }
    schedule_.savedBytes += best;
  }

  const Plan& plan_;
  ArrayRef<Lifetime> lifetimes_;
  int begin_;
  int64_t alignment_;
  std::vector<Runner> runners_;
  llvm::MapVector<int, StageBuffer> held_;
  SmallVector<int> born_, dying_;
  SmallVector<Overlap> overlaps_;
  RowSchedule schedule_;
};

}  // namespace

const Value* iteratedBy(const Step& step, const Kernel& kernel) {
  if (!kernel.rows || !kernel.split.divisible || step.writes.size() != 1) return nullptr;
  const Value* value = kernel.rows->accumulates ? step.layer.input() : step.layer.output();
  const bool usable =
      hasRows(value) && value->dim(1) <= UINT16_MAX && kernel.split.pixels % value->dim(1) == 0;
  return usable ? value : nullptr;
}

std::optional<RowRange> rowsRead(const Step& step, const Kernel& kernel, const Value* operand,
                                 RowRange rows) {
  const Shape& own = iteratedBy(step, kernel)->shape();
  const bool hasOwnPixels = operand->rank() > 0 && operand->shape().dropBack() == own.dropBack();
  const bool isWindowed =
      (step.layer.is(ops::Conv) || step.layer.is(ops::Pool)) && !kernel.rows->accumulates;
  if (!isWindowed || operand != step.layer.input()) {
    return hasOwnPixels ? std::optional(rows) : std::nullopt;
  }
  const RowAccess& access = *kernel.rows;
  const auto inside = [&](int64_t row) { return std::clamp<int64_t>(row, 0, operand->dim(1)); };
  const RowRange window{inside(rows.begin * access.stride - access.pad),
                        inside((rows.end - 1) * access.stride - access.pad + access.span)};
  // The epilogue may read it too.
  if (!hasOwnPixels) return window;
  return RowRange{std::min(window.begin, rows.begin), std::max(window.end, rows.end)};
}

bool liesByRows(const Plan& plan, const Value* value, int64_t bufferBytes) {
  const View& view = plan.views.at(value);
  const std::optional<int64_t> stride = pixelStride(value->shape(), view.strides);
  if (!hasRows(value) || !stride || value->elements() == 0) return false;
  const int64_t size = bytesOf(value->dtype()), pixels = value->elements() / value->dim(-1);
  return pixels * *stride * size == bufferBytes &&
         view.offset + value->dim(-1) * size <= *stride * size;
}

std::optional<RowSchedule> scheduleRows(const Plan& plan, ArrayRef<Lifetime> lifetimes,
                                        size_t begin, ArrayRef<RowMember> members,
                                        int64_t alignment, int64_t bands) {
  return RowScheduler(plan, lifetimes, begin, alignment).run(members, bands);
}

}  // namespace ingot
