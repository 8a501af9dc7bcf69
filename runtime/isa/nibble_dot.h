// NibblePanel: the register tile for weights of four bits. portable/nibble_dot.h gives the meaning.
#pragma once

#include "select.h"

#if defined(INGOT_NATIVE) && __has_include(INGOT_PLANNED(nibble_dot.h))
#include INGOT_PLANNED(nibble_dot.h)
#else
#include "portable/nibble_dot.h"
#endif
