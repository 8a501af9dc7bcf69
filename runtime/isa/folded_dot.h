// FoldedPanel: a register tile for small sums. portable/folded_dot.h gives the meaning.
#pragma once

#include "select.h"

#if defined(INGOT_NATIVE) && __has_include(INGOT_PLANNED(folded_dot.h))
#include INGOT_PLANNED(folded_dot.h)
#else
#include "portable/folded_dot.h"
#endif
