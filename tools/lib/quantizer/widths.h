// Chooses the widths that the user has left open.
#pragma once

#include "tools/lib/quantizer/calibration.h"

namespace ingot::quantizer {

struct Goals {
  std::optional<int64_t> flashBytes;  // Of code and constants, on `target`.
  Target target;
  std::optional<double> decibels;  // The least signal-to-noise ratio of any output.
};

// What may still change: weights from 8 bits to 4, and groups from 8 to 16.
struct OpenWidths {
  Names weights;
  std::vector<size_t> groups;
};

// Gives the flash that the network then takes, if that is among the goals. One that cannot be met
// is an Error.
std::optional<int64_t> meetGoals(Widths& widths, const OpenWidths& open, const Goals& goals,
                                 const Calibration& calibration);

}  // namespace ingot::quantizer
