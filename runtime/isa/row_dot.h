// addRowPair: a dot product whose depth is no constant. portable/row_dot.h gives the meaning.
#pragma once

#include "select.h"

#if defined(INGOT_NATIVE) && __has_include(INGOT_PLANNED(row_dot.h))
#include INGOT_PLANNED(row_dot.h)
#else
#include "portable/row_dot.h"
#endif
