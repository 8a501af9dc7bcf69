// The attributes of the core ops, each with its type: `op.get(attr::strides)`. An op's header in
// compiler/ops says which it has, and what they mean.
#pragma once

#include <optional>

#include "compiler/ir/type.h"

namespace ingot {

template <class T>
struct Attribute {
  const char* name;
  std::optional<int64_t> usual = {};  // What an integer or a flag is where an op leaves it out.

  constexpr operator StringRef() const { return name; }
};

namespace attr {

inline constexpr Attribute<Ints> absent{"absent"}, axes{"axes"}, countedPads{"counted_pads"},
    dilations{"dilations"}, inputZeros{"input_zeros"}, margins{"margins"}, masks{"masks"},
    multipliers{"multipliers"}, pads{"pads"}, perm{"perm"}, ranks{"ranks"}, shifts{"shifts"},
    size{"size"}, steps{"steps"}, strides{"strides"}, window{"window"};

inline constexpr Attribute<Shape> after{"after"}, before{"before"}, defines{"defines"},
    extents{"extents"}, shape{"shape"}, sizes{"sizes"}, starts{"starts"}, dimensions{"dimensions"};

inline constexpr Attribute<StringRef> arithmetic{"arithmetic"}, attributes{"attributes"},
    kind{"kind"}, mode{"mode"}, name{"name"}, rounding{"rounding"}, to{"to"}, types{"types"};

inline constexpr Attribute<bool> channelsLast{"channels_last", false},
    exclusive{"exclusive", false}, implicit{"implicit", false}, inPlace{"in_place", false},
    inverse{"inverse", false}, last{"last", false}, log{"log", false}, mayRound{"may_round", false},
    onesided{"onesided", false}, reflect{"reflect", false}, reverse{"reverse", false},
    smallest{"smallest", false}, steep{"steep", false}, zeroesNans{"zeroes_nans", false};

inline constexpr Attribute<double> epsilon{"epsilon"}, least{"least"}, realShift{"shift"},
    scale{"scale"};

inline constexpr Attribute<int64_t> axis{"axis"}, bits{"bits"}, block{"block"},
    capacity{"capacity"}, carried{"carried"}, count{"count"}, evenFrom{"even_from"}, first{"first"},
    groups{"groups", 1}, high{"high"}, inputZero{"input_zero", 0}, k{"k"}, length{"length"},
    low{"low"}, multiplier{"multiplier"}, offset{"offset"}, output{"output"},
    padValue{"pad_value", 0}, power{"power", 0}, samples{"samples"}, second{"second"},
    shift{"shift"}, sliced{"sliced"}, step{"step"}, unit{"unit"}, zero{"zero"};

}  // namespace attr
}  // namespace ingot
