#include "codegen/plan/check.h"

#include <map>

#include "codegen/layer/strides.h"
#include "codegen/plan/rows.h"
#include "compiler/ops/state.h"

namespace ingot {
namespace {

// Which byte of which buffer the arena holds: its offset in the buffer is its address less
// `origin`.
struct Content {
  int buffer = -1;
  int64_t origin = 0;
  bool operator==(const Content&) const = default;
};

struct Stretch {
  int64_t begin, end;
  Content content;
};

class ArenaMap {
 public:
  void fill(const Stretch& stretch) {
    const Content after = std::prev(runs_.upper_bound(stretch.end))->second;
    runs_.erase(runs_.lower_bound(stretch.begin), runs_.upper_bound(stretch.end));
    runs_[stretch.end] = after;
    runs_[stretch.begin] = stretch.content;
  }

  bool holds(const Stretch& stretch) const {
    auto run = std::prev(runs_.upper_bound(stretch.begin));
    for (; run != runs_.end() && run->first < stretch.end; ++run) {
      if (run->second != stretch.content) return false;
    }
    return true;
  }

 private:
  std::map<int64_t, Content> runs_{{0, {}}};
};

using Stretches = SmallVector<Stretch>;

class Replay {
 public:
  explicit Replay(const Plan& plan) : plan_(plan), written_(plan.buffers.size()) {}

  void run() {
    for (const Value* input : plan_.graph->inputs()) write(stretchesOf(input));
    for (const Stage& stage : plan_.stages) {
      if (stage.turns.empty()) runWhole(plan_.steps[stage.begin]);
      if (!stage.turns.empty()) runTurns(stage);
    }
    step_ = nullptr;
    for (const Value* output : plan_.graph->outputs()) {
      read(stretchesOf(output));
      if (const Value* version = versionIn(output)) readUpdates(version);
    }
  }

 private:
  void expect(bool holds, const char* otherwise) const {
    if (holds) return;
    throw Error(str("internal error: in the memory plan, ",
                    step_ ? step_->layer.op->describe() : "the caller", " ", otherwise),
                "this is a fault in ingot; --optimize speed may avoid it");
  }

  Stretches stretchesOf(int id) const {
    const Buffer& buffer = plan_.buffers[id];
    if (buffer.kind != Buffer::Kind::Arena || buffer.bytes == 0) return {};
    expect(buffer.ringRows == 0, "takes a ring as a whole tensor");
    Stretches stretches;
    for (int64_t copy = 0; copy < buffer.copies; ++copy) {
      const int64_t start = buffer.offset + copy * buffer.stride;
      stretches.push_back({start, start + buffer.bytes, {id, start - copy * buffer.bytes}});
    }
    return stretches;
  }

  Stretches stretchesOf(const Value* value, std::optional<RowRange> rows = std::nullopt) const {
    if (value->elements() == 0) return {};
    const int id = plan_.bufferOf(value);
    const Buffer& buffer = plan_.buffers[id];
    if (!rows || buffer.kind != Buffer::Kind::Arena) return stretchesOf(id);
    const int64_t held = buffer.ringRows ? buffer.ringRows : int64_t{value->dim(1)};
    const int64_t rowBytes = buffer.bytes / held;
    if (!liesByRows(plan_, value,
                    buffer.ringRows ? rowBytes * int64_t{value->dim(1)} : buffer.bytes)) {
      return stretchesOf(id);
    }
    Stretches stretches;
    for (int64_t row = rows->begin; row < rows->end; ++row) {
      const int64_t address =
          buffer.offset + band_ % buffer.copies * buffer.stride + row % held * rowBytes;
      stretches.push_back({address, address + rowBytes, {id, address - row * rowBytes}});
    }
    return stretches;
  }

  void read(ArrayRef<Stretch> stretches) const {
    for (const Stretch& stretch : stretches)
      expect(arena_.holds(stretch), "reads bytes that are lost");
  }

  // Several steps may each write a part of one stretch, as into a concat. What the first of them
  // wrote must still be there for the others.
  void write(ArrayRef<Stretch> stretches) {
    for (const auto& [begin, end, content] : stretches) {
      expect(begin >= 0 && end <= plan_.allArenaBytes(), "writes outside the arena");
      int64_t& written = written_[content.buffer];
      const int64_t fresh = std::clamp(written + content.origin, begin, end);
      if (begin < fresh) read(Stretch{begin, fresh, content});
      if (fresh < end) arena_.fill({fresh, end, content});
      written = std::max(written, end - content.origin);
    }
  }

  void useScratch(const Step& step) {
    if (step.scratch < 0) return;
    if (!step.kernel().rows || !step.kernel().rows->accumulates) written_[step.scratch] = 0;
    write(stretchesOf(step.scratch));
  }

  const Value* versionIn(const Value* value) const {
    return plan_.buffers[plan_.bufferOf(value)].version;
  }

  void readUpdates(const Value* version) const {
    for (const Op* update : updatesUpTo(version)) {
      expect(!step_ || oldValuesOf(*update), "reads an update that cannot be taken back");
      for (const Value* held : update->operands().drop_front()) {
        expect(plan_.buffers[plan_.bufferOf(held)].kind == Buffer::Kind::Arena &&
                   isDense(held->shape().most(), plan_.views.at(held).strides),
               "needs an update that the arena does not hold");
        read(stretchesOf(held));
      }
    }
  }

  // Updates are made before a step that reads them, and taken back after it.
  void checkState(const Step& step, bool isWhole) const {
    for (const Value* value : step.writes) {
      expect(value->elements() == 0 || !versionIn(value),
             "writes to the state before the run has succeeded");
    }
    llvm::SmallDenseMap<const Value*, const Value*> versions;
    for (const Value* value : step.reads) {
      const Value* version = versionIn(value);
      if (!version) continue;
      expect(versions.try_emplace(stateInputOf(version), version).first->second == version,
             "reads two versions of one state");
      expect(isWhole || updatesUpTo(version).empty(), "reads an updated state by rows");
      readUpdates(version);
    }
  }

  bool isTakenOver(const Step& step, const Value* input) const {
    const Value* output = step.writes.front();
    const View &from = plan_.views.at(input), &to = plan_.views.at(output);
    const Buffer &a = plan_.buffers[from.buffer], &b = plan_.buffers[to.buffer];
    return llvm::is_contained(step.kernel().inPlace, input) &&
           a.offset + from.offset == b.offset + to.offset &&
           input->type().most().bytes() == output->type().most().bytes() &&
           isDense(input->shape().most(), from.strides) &&
           isDense(output->shape().most(), to.strides);
  }

  // Reading comes after writing as well as before, since a kernel does both throughout.
  void runWhole(const Step& step) {
    step_ = &step;
    checkState(step, /*isWhole=*/true);
    for (const Value* value : step.reads) read(stretchesOf(value));
    for (const Value* value : step.writes) write(stretchesOf(value));
    useScratch(step);
    checkState(step, /*isWhole=*/true);
    for (const Value* value : step.reads) {
      if (!isTakenOver(step, value)) read(stretchesOf(value));
    }
    for (const Value* value : step.writes) read(stretchesOf(value));
  }

  // Bands run at once, so none may take the place of what another reads.
  void runTurns(const Stage& stage) {
    expect(stage.bandEnds.size() == 1 || !stage.overlap, "has bands that write over their input");
    int64_t next = 0;
    for (band_ = 0; band_ < std::ssize(stage.bandEnds); ++band_) {
      for (size_t i = stage.begin; i < stage.end; ++i) {
        const int id = plan_.bufferOf(plan_.steps[i].writes.front());
        if (plan_.buffers[id].copies > 1) written_[id] = 0;
      }
      for (; next < stage.bandEnds[band_]; ++next) {
        runTurn(plan_.steps[stage.begin + stage.turns[next].step], stage.turns[next].part);
      }
    }
  }

  void runTurn(const Step& step, int64_t part) {
    step_ = &step;
    checkState(step, /*isWhole=*/false);
    const Kernel& kernel = step.kernel();
    const int64_t total = iteratedBy(step, kernel)->dim(1);
    const int64_t count = step.division.pixels / (kernel.split.pixels / total);
    const RowRange rows{part * count, std::min(total, (part + 1) * count)};
    Stretches reads;
    for (const Value* value : step.reads)
      reads.append(stretchesOf(value, rowsRead(step, kernel, value, rows)));
    const Stretches writes = stretchesOf(
        step.writes.front(), kernel.rows->accumulates ? std::nullopt : std::optional(rows));
    read(reads);
    write(writes);
    useScratch(step);
    read(reads);
    read(writes);
  }

  const Plan& plan_;
  ArenaMap arena_;
  std::vector<int64_t> written_;  // For each buffer, how far into it anything has been written.
  const Step* step_ = nullptr;
  int64_t band_ = 0;
};

}  // namespace

void checkPlan(const Plan& plan) { Replay(plan).run(); }

}  // namespace ingot
