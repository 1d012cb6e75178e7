// Equations as text in the term syntax, and as model files that Python opens. Terms are written as the core holds them;
// Python can rewrite them more neatly. The text does not depend on the locale.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "termwise/termwise.hpp"

namespace termwise {

// What the core's numbers stand for, in UTF-8.
struct Names {
  std::vector<std::string> columns;  // distinct; if empty, x0, x1 and so on
  std::string target = "y";
  std::string exposure = {};  // empty for an equation without one
  // For each of the first columns: empty, or the labels of its codes 0, 1 and so on.
  std::vector<std::vector<std::string>> levels = {};
};

// With `digits` from 1 to 17, constants are rounded to that many significant digits. With 0 they are exact.
TERMWISE_API std::string to_text(const Product& term, const Names& names = {}, int digits = 0);
// The whole formula, with its transform, bounds and exposure, as in "y = 2 + 3*a/b".
TERMWISE_API std::string to_text(const Equation& equation, const Names& names = {}, int digits = 0);

// The content of a model file. `loss` is the one under which Python would refit the weights.
TERMWISE_API std::string to_json(const Equation& equation, const Names& names = {}, std::optional<Loss> loss = {});
// Writes that to a path in UTF-8. On failure it throws std::system_error, and leaves any earlier file intact.
TERMWISE_API void save(const std::string& path, const Equation& equation, const Names& names = {},
                       std::optional<Loss> loss = {});

}  // namespace termwise
