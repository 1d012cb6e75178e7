// Every operator around one inner part, with a free scale and shift that start at points suited to the part's values.
#pragma once

#include "laws/formula.hpp"

namespace termwise::laws {

struct ShapeDetail {
  int half_turns;  // the most that a wave makes over the values
  bool located;    // whether peaks, steps and kinks are tried at places inside the range
};

// The shapes read the part as column 0. Each list holds one shape at several starts.
std::vector<Form> shapes_of(const View& view, const Arr& values, const ShapeDetail& detail);

// The functions of a part as it stands, with no constant to fit; in the same layout.
std::vector<Form> plain_functions(const View& view);
// Its simple powers, and then those.
std::vector<Form> plain_shapes(const View& view);

}  // namespace termwise::laws
