#include "passes/fuse.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <set>

#include "compiler/ops/fused.h"
#include "compiler/ops/quantized.h"
#include "passes/fuse_attention.h"
#include "passes/rewrite/match.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

// A longer epilogue would spill its registers, and take long to compile.
constexpr size_t kMaxGroup = 32;

// Ops of which only the root's result is used outside.
struct Group {
  const Op* anchor = nullptr;
  Op* root = nullptr;
  SmallVector<Op*, 4> members;
};

class Fuser {
 public:
  Fuser(Graph& graph, const PassContext& context)
      : graph_(graph),
        accelerator_(context.target.accelerator),
        // A bias becomes part of the layer's multipliers, which are then no longer its own.
        takesBiases_(kSincePacking2.contains(context.packing) && !context.storesScales),
        ops_(snapshot(graph)) {
    for (const auto& [i, op] : llvm::enumerate(ops_)) position_[op] = i;
  }

  // Both sweeps run backwards. So a residual add joins the later of its two kernels, and an op
  // finds its users already placed.
  void run() {
    for (Op* op : llvm::reverse(ops_)) {
      if (canAnchor(*op) && !isWeight(op->result())) addGroup(op, epilogueOf(*op));
    }
    for (Op* op : llvm::reverse(ops_)) {
      if (groupOf_.contains(op) || joinUsers(*op)) continue;
      if (fits(nullptr, *op, op)) addGroup(nullptr, {op});
    }
    for (Group& group : groups_) {
      if (group.members.size() > 1) replace(group);
    }
  }

 private:
  bool isHandedOff(const Op& anchor) const {
    return !accelerator_.name.empty() && offerTo(accelerator_, anchor).layer;
  }

  // Weights stay outside, where code generation can see how they are decoded.
  bool fits(const Op* anchor, const Op& op, const Op* sameShape) const {
    if (anchor && isHandedOff(*anchor) && !isOutputStage(*anchor, op)) return false;
    if (addsBias(op) && !takesBiases_) return false;
    return position_.contains(&op) && !groupOf_.contains(&op) && op.resultCount() == 1 &&
           canFollow(anchor, op) && op.result()->shape() == sameShape->result()->shape() &&
           !isWeight(op.result());
  }

  void addGroup(const Op* anchor, ArrayRef<Op*> members) {
    groups_.push_back({anchor, members.back(), SmallVector<Op*, 4>(members)});
    for (const Op* op : members) groupOf_[op] = &groups_.back();
  }

  // Follows the uses of the anchor in order, up to the last point where one value holds them all.
  SmallVector<Op*> epilogueOf(Op& anchor) const {
    SmallVector<Op*> members{&anchor};
    size_t closed = 1;
    std::set<size_t> pending;
    while (members.size() < kMaxGroup) {
      const ArrayRef<Op*> users = members.back()->result()->users();
      if (users.empty() ||
          !llvm::all_of(users, [&](Op* op) { return fits(&anchor, *op, &anchor); }))
        break;
      for (const Op* user : users) pending.insert(position_.lookup(user));
      members.push_back(ops_[pending.extract(pending.begin()).value()]);
      if (pending.empty()) closed = members.size();
    }
    members.resize(closed);
    return members;
  }

  bool joinUsers(Op& op) {
    if (op.resultCount() != 1 || op.result()->users().empty()) return false;
    const ArrayRef<Op*> users = op.result()->users();
    Group* group = groupOf_.lookup(users.front());
    if (!group || group->members.size() == kMaxGroup || !fits(group->anchor, op, group->root))
      return false;
    const auto inEpilogue = [&](Op* user) {
      return user != group->anchor && groupOf_.lookup(user) == group;
    };
    if (!llvm::all_of(users, inEpilogue)) return false;
    group->members.push_back(&op);
    groupOf_[&op] = group;
    return true;
  }

  void replace(Group& group) {
    llvm::sort(group.members, [&](const Op* a, const Op* b) {
      return std::pair(a != group.anchor, position_.lookup(a)) <
             std::pair(b != group.anchor, position_.lookup(b));
    });
    group.root->result()->replaceAllUsesWith(outline(group.members));
    for (Op* op : llvm::reverse(group.members)) graph_.erase(op);
  }

  Graph& graph_;
  const Accelerator& accelerator_;
  bool takesBiases_;
  std::vector<Op*> ops_;
  llvm::DenseMap<const Op*, size_t> position_;
  std::deque<Group> groups_;
  llvm::DenseMap<const Op*, Group*> groupOf_;
};

}  // namespace

void fuseElementwise(Graph& graph, const PassContext& context) {
  Fuser(graph, context).run();
  graph.dropUnusedConstants();
}

void fuse(Graph& graph, PassContext& context) {
  const Rules rules[] = {epilogueRules(), movementRules()};
  forEachGraph(graph, [&](Graph& each) {
    // A microcontroller has no cache to spare, and its planner can go head by head.
    if (kSincePacking2.contains(context.packing) && !context.target.isMicrocontroller) {
      fuseAttention(each, context);
    }
    rewrite(each, rules, context.packing, context.remarks);
    fuseElementwise(each, context);
  });
}

}  // namespace ingot
