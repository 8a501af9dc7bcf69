// AArch64's serve.
#pragma once

#include "../neon/bytes.h"
