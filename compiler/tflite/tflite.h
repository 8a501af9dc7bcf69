// The TensorFlow Lite frontend.
#pragma once

#include "compiler/frontend/import.h"

namespace ingot {

const Format& tfliteFormat();

}  // namespace ingot
