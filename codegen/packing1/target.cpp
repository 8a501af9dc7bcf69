#include "codegen/packing1/target.h"

namespace ingot::packing1 {

Target targetFor(Target target) {
  require(target.variants.empty(), "the target ", target.name, " needs packing 2");
  target.accelerator.takesGraphs = false;
  if (target.weightsFamily != findTarget("generic").weightsFamily) return target;
  target.isa.folder = InstructionSet().folder;
  target.integers = findTarget("rv32imc").integers;
  return target;
}

}  // namespace ingot::packing1
