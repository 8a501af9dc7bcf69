// AArch64's serve.
#pragma once

#include "../neon/pair_sums.h"
