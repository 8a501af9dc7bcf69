// AArch64's serve.
#pragma once

#include "../neon/upper_half.h"
