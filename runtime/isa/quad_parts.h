// The halves of quads, as pairs of int16. portable/quad_parts.h gives the meaning.
#pragma once

#include "select.h"

#if defined(INGOT_NATIVE) && __has_include(INGOT_PLANNED(quad_parts.h))
#include INGOT_PLANNED(quad_parts.h)
#else
#include "portable/quad_parts.h"
#endif
