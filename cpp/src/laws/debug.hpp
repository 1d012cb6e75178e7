#pragma once
#include <cstdio>
#include <cstdlib>
#include <string>
#include "laws/formula.hpp"

namespace termwise::laws {

inline double knob_value(const char* name, double otherwise) {
  const char* text = std::getenv(name);
  return text ? std::atof(text) : otherwise;
}
#define KNOB(name, otherwise)                                                        \
  ([] {                                                                              \
    static const double value = ::termwise::laws::knob_value("K_" #name, otherwise); \
    return value;                                                                    \
  }())

inline std::string num(double v, bool f) {
  char b[40];
  std::snprintf(b, 40, f ? "%.4g'" : "%.4g", v);
  return b;
}
inline std::string text(const Factor& f) {
  std::string s;
  if (f.column >= 0)
    s = "x" + std::to_string(f.column + 1);
  else {
    s = std::string(f.function == Function::identity ? "" : operator_of(f.function).name) + "(";
    if (f.offset != 0 || f.free_offset) s += num(f.offset, f.free_offset);
    for (auto& a : f.addends) {
      s += a.coefficient < 0 ? "" : "+";
      if (a.free || a.coefficient != 1) s += num(a.coefficient, a.free);
      for (auto& g : a.product) s += " " + text(g);
    }
    for (auto& g : f.second) s += ", " + text(g);
    s += ")";
  }
  if (f.power != 1 || f.free_power) s += "^" + num(f.power, f.free_power);
  return s;
}
inline void show(const char* label, const Candidate& c) {
  std::fprintf(stderr, "%s %.2e %.0f %s\n", label, c.error, c.cost, text(c.formula).c_str());
}
}  // namespace termwise::laws
