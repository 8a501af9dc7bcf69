// No kernel stores its own results. It hands them to an object, which applies the layer's epilogue
// and knows where the output lies: a generated functor for floats, an IntegerOutput for integers.
#pragma once

#include "codegen/kernels/emitter.h"
#include "codegen/kernels/kernel.h"
#include "codegen/layer/epilogue.h"

namespace ingot {

// Gives the expression that makes that object.
std::string emitOutput(Emitter& e, const Epilogue& epilogue, int64_t firstColumn);

// For a kernel that reads whole pixels, evenly spaced, and gives the channels last.
decltype(Kernel::accepts) acceptsEvenPixels(const Layer& layer, const Epilogue& epilogue);

}  // namespace ingot
