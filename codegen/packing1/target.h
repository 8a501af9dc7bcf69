#pragma once

#include "compiler/target/target.h"

namespace ingot::packing1 {

// As release 0.1.0 had it: portable integers were scalar, and an accelerator took single layers.
Target targetFor(Target target);

}  // namespace ingot::packing1
