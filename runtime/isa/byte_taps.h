// sumByteTaps: the depthwise tile for weights in bytes. portable/byte_taps.h gives the meaning.
#pragma once

#include "select.h"

#if defined(INGOT_NATIVE) && __has_include(INGOT_PLANNED(byte_taps.h))
#include INGOT_PLANNED(byte_taps.h)
#else
#include "portable/byte_taps.h"
#endif
