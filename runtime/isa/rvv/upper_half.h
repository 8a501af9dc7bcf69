// The built-in vectors serve.
#pragma once

#include "../builtin/upper_half.h"
