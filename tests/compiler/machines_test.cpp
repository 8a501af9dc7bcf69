// What the rest of the compiler takes for granted in a descriptor.
#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "codegen/write/runtime.h"
#include "compiler/target/target.h"

namespace ingot {
namespace {

TEST(Machines, AreFoundByTheirOwnNamesInAnyCase) {
  for (const Target& target : builtinTargets()) {
    EXPECT_EQ(findTarget(StringRef(target.name).upper()).description, target.description);
  }
  EXPECT_TRUE(findTarget("host").hostFeatures);
  EXPECT_THROW(findTarget("cortex-m5"), Error);
}

TEST(Machines, HaveAFolderOfTheRuntimeAndPortableTwins) {
  std::set<std::string> paths;
  for (const RuntimeFile& file : runtimeFiles()) paths.insert(file.path);
  for (const Target& target : builtinTargets()) {
    const std::string& folder = target.isa.folder;
    EXPECT_TRUE(folder == "portable" || paths.contains(str("isa/", folder, "/require.h")))
        << folder;
  }
  for (const StringRef path : paths) {
    StringRef name = path;
    if (!name.consume_front("isa/") || name.contains('/') || name == "select.h") continue;
    EXPECT_TRUE(paths.contains(str("isa/portable/", name))) << path.str();
  }
}

TEST(Machines, HaveVectorsAndTilesThatFit) {
  for (const Target& target : builtinTargets()) {
    SCOPED_TRACE(target.name);
    EXPECT_TRUE(std::has_single_bit<unsigned>(target.alignment));
    EXPECT_GE(target.alignment, 4 * target.lanes);
    const IntegerUnit& unit = target.integers;
    for (const auto& panel :
         {std::optional(unit.panel), unit.widePanel, unit.nibblePanel, unit.wideNibblePanel}) {
      if (!panel) continue;
      EXPECT_EQ(panel->depthStep % panel->run, 0);
      // A fully connected layer has one pixel.
      EXPECT_TRUE(llvm::any_of(panel->tiles, [](const Tile& tile) { return tile.pixels == 1; }));
      for (const Tile& tile : panel->tiles) EXPECT_EQ(tile.channels % panel->channelStep, 0);
    }
  }
}

TEST(Machines, HaveCachesOrABoard) {
  for (const Target& target : builtinTargets()) {
    SCOPED_TRACE(target.name);
    EXPECT_EQ(target.board.has_value(), target.isMicrocontroller);
    EXPECT_EQ(target.level1Cache == 0, target.isMicrocontroller);
    EXPECT_GE(target.level2Cache, target.level1Cache);
    for (const auto& [kind, factor] : target.costs.factors) EXPECT_GT(factor, 0) << kind;
  }
}

// A blob's layouts do not state these.
TEST(Machines, OfOneFamilyOfWeightsPadThemAlike) {
  const auto padding = [](const Target& target) {
    const IntegerUnit::Panel& panel = target.integers.panel;
    return std::tuple(target.lanes, target.alignment, panel.depthStep, panel.channelStep);
  };
  for (const Target& a : builtinTargets()) {
    for (const Target& b : builtinTargets()) {
      if (a.weightsFamily != b.weightsFamily) continue;
      SCOPED_TRACE(a.name + " and " + b.name);
      EXPECT_EQ(padding(a), padding(b));
      const IntegerUnit::Quads &first = a.integers.quads, &second = b.integers.quads;
      EXPECT_TRUE(!first.depthwise || !second.depthwise || first.inputOffset == second.inputOffset);
    }
  }
}

}  // namespace
}  // namespace ingot
