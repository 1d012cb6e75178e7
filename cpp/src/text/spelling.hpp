// How numbers, strings and enumerations are written.
#pragma once

#include <array>
#include <string>

namespace termwise {

// In the order of `Transform` and of `Loss`.
constexpr std::array kTransformNames{"identity", "log", "inverse", "square", "inverse_square", "logit"};
constexpr std::array kLossNames{"squared", "relative", "robust", "logistic", "poisson"};

// With 0 digits, as many as it takes to read back the same number. It must be finite.
std::string number_text(double value, int digits = 0);

enum class Syntax { term, json };
// The text between two marks, with escapes. It must be valid UTF-8.
std::string quoted_text(const std::string& text, char mark, Syntax syntax);

// Adds an item to a list.
inline void append(std::string& list, const char* separator, const std::string& item) {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace termwise
