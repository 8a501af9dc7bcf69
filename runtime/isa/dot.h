// Panel: the register tile of int8 convolutions. portable/dot.h gives its meaning.
#pragma once

#include "select.h"

#if defined(INGOT_ISA_AVX512)
#include "avx512/dot.h"
#elif defined(INGOT_ISA_AVX2)
#include "avx2/dot.h"
#elif defined(INGOT_ISA_NEON)
#include "neon/dot.h"
#elif defined(INGOT_ISA_HELIUM)
#include "helium/dot.h"
#elif defined(INGOT_ISA_DSP)
#include "dsp/dot.h"
#else
#include "portable/dot.h"
#endif
