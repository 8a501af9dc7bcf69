// Vec, a vector of kLanes floats, and its primitives. portable/vec.h says what each one does.
#pragma once

#include "../core.h"
#include "select.h"

#if defined(INGOT_ISA_AVX2)
#include "avx2/vec.h"
#elif defined(INGOT_ISA_NEON)
#include "neon/vec.h"
#elif defined(INGOT_ISA_HELIUM)
#include "helium/vec.h"
#else
#include "portable/vec.h"
#endif
