#include "compiler/formats/formats.h"

namespace ingot {

const Format& formatOf(StringRef) { return onnxFormat(); }

}  // namespace ingot
