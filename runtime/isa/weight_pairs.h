// Products with two weights that lie together. portable/weight_pairs.h gives the meaning.
#pragma once

#include "select.h"

#if defined(INGOT_NATIVE) && __has_include(INGOT_PLANNED(weight_pairs.h))
#include INGOT_PLANNED(weight_pairs.h)
#else
#include "portable/weight_pairs.h"
#endif
