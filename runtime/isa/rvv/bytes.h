// The built-in vectors serve.
#pragma once

#include "../builtin/bytes.h"
