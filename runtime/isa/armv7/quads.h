// AArch64's serve.
#pragma once

#include "../neon/quads.h"
