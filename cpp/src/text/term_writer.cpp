#include "text/term_writer.hpp"

#include <cmath>
#include <stdexcept>

#include "text/spelling.hpp"

namespace termwise {
namespace {

constexpr int kMostDepth = 30;  // Python's parser reads 32 levels, and a transform takes two

// A name as it is if it is an identifier in ASCII, and otherwise between backticks.
std::string identifier(const std::string& name) {
  bool plain = !name.empty() && name != "pi" && !(name[0] >= '0' && name[0] <= '9');
  for (char c : name) plain &= (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  return plain ? name : quoted_text(name, '`', Syntax::term);
}

// The column, if the factor's one addend is just that; otherwise -1.
int only_column(const Factor& factor) {
  if (factor.addends.size() != 1) return -1;
  const Addend& addend = factor.addends[0];
  const bool plain = addend.coefficient == 1 && addend.product.size() == 1 && addend.product[0].power == 1;
  return plain ? addend.product[0].column : -1;
}

void require_distinct(const std::vector<std::string>& names, const char* kind) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    const auto [text, is_new] = seen.insert(quoted_text(name, '"', Syntax::term));
    if (!is_new) throw std::invalid_argument("two " + std::string(kind) + " are named " + *text);
  }
}

}  // namespace

void require_writable(const Equation& equation) {
  if (equation.weights.size() != equation.terms.size()) throw std::invalid_argument("each term needs one weight");
  if (static_cast<std::size_t>(equation.transform) >= kTransformNames.size()) {
    throw std::invalid_argument("the transform is unknown");
  }
  if (std::abs(equation.sign) != 1) throw std::invalid_argument("the sign must be 1 or -1");
  if (!(equation.lowest <= equation.highest)) throw std::invalid_argument("the bounds are out of order");
}

TermWriter::TermWriter(const Names& names, int digits)
    : names_(names), digits_(digits), functions_(engine().functions()) {
  if (digits < 0 || digits > 17) throw std::invalid_argument("digits must lie between 0 and 17");
  require_distinct(names.columns, "columns");
  for (const auto& labels : names.levels) require_distinct(labels, "levels of a column");
}

std::string TermWriter::number(double value) const { return number_text(value, digits_); }

std::string TermWriter::name_of(int column) const {
  if (names_.columns.empty()) return "x" + std::to_string(column);
  if (column < static_cast<int>(names_.columns.size())) return names_.columns[column];
  throw std::out_of_range("column " + std::to_string(column) + " has no name");
}

bool TermWriter::has_labels(int column) const {
  return column < static_cast<int>(names_.levels.size()) && !names_.levels[column].empty();
}

std::string TermWriter::cells(int column) {
  if (has_labels(column)) labelled_.insert(column);
  return identifier(name_of(column));
}

std::string TermWriter::level(int column, double code) const {
  if (!has_labels(column)) return number_text(code);
  const std::vector<std::string>& labels = names_.levels[column];
  if (code >= 0 && code < static_cast<double>(labels.size()) && code == std::floor(code)) {
    return quoted_text(labels[static_cast<std::size_t>(code)], '"', Syntax::term);
  }
  throw std::out_of_range("column " + std::to_string(column) + " has no label for the code " + number_text(code));
}

// An offset comes first only where that spares a leading minus sign: 3 - x, but x - 3.
std::string TermWriter::sum(double offset, const std::vector<Addend>& addends, int depth) {
  const bool offset_first = addends.empty() || (offset != 0 && (depth == 0 || addends[0].coefficient < 0));
  std::string text = offset_first ? number(offset) : "";
  const auto add = [&](double coefficient, const Product& product) {
    if (text.empty()) return void(text = scaled(coefficient, product, depth));
    text += coefficient < 0 ? " - " : " + ";
    text += scaled(std::abs(coefficient), product, depth);
  };
  for (const Addend& addend : addends) add(addend.coefficient, addend.product);
  if (!offset_first && offset != 0) add(offset, {});
  return text;
}

std::string TermWriter::scaled(double coefficient, const Product& product, int depth) {
  std::string above = std::abs(coefficient) == 1 ? "" : number(std::abs(coefficient)), below;
  for (const Factor& factor : product) {
    std::string text = base(factor, depth);
    if (std::abs(factor.power) != 1) text += "^" + number(std::abs(factor.power));
    factor.power < 0 ? void(below += "/" + text) : append(above, "*", text);
  }
  return (coefficient < 0 ? "-" : "") + (above.empty() ? "1" : above) + below;
}

// The factor without its power, in a form that needs no further brackets.
std::string TermWriter::base(const Factor& factor, int depth) {
  if (++depth > kMostDepth) throw std::invalid_argument("a term nests too deeply to be written");
  if (factor.column >= 0) {
    if (!has_labels(factor.column)) return cells(factor.column);
    throw std::invalid_argument("column " + std::to_string(factor.column) + " has labels, but is used as a number");
  }
  const auto index = static_cast<std::size_t>(factor.function);
  if (index >= functions_.size()) throw std::invalid_argument("a factor's function is unknown");
  const auto first = [&](int more = 0) { return sum(factor.offset, factor.addends, depth + more); };
  const auto second = [&] { return scaled(1, factor.second, depth + 1); };
  std::string name = functions_[index].name;
  switch (factor.function) {
    case Function::identity:
      return factor.addends.empty() && factor.offset >= 0 ? first() : "(" + first() + ")";
    case Function::hinge:
      return "max(0, " + first() + ")";
    case Function::power:
      return "((" + first(1) + ")^(" + second() + "))";
    case Function::is_zero:
      return equality(factor, 0, depth);
    case Function::is_missing:
      if (only_column(factor) >= 0) return "[" + cells(only_column(factor)) + " is missing]";
      return "(1 - fill(step(abs(" + first(3) + ")), 0))";
    case Function::lookup:
      return lookup(factor, depth);
    case Function::defined:
      throw std::invalid_argument("a call of a defined function must be written out before it is printed");
    case Function::minimum:
    case Function::maximum:
      name.resize(3);
      [[fallthrough]];
    default:
      return name + "(" + first() + (functions_[index].arguments == 2 ? ", " + second() : "") + ")";
  }
}

// 1 where the factor's argument equals `value`. The syntax has indicators for columns alone.
std::string TermWriter::equality(const Factor& factor, double value, int depth) {
  const int column = only_column(factor);
  if (column >= 0) return "[" + cells(column) + " = " + level(column, value - factor.offset) + "]";
  const int digits = digits_;
  digits_ = 0;  // a rounded constant would never be equal
  const std::string difference = sum(factor.offset - value, factor.addends, depth + 2);
  digits_ = digits;
  return "(1 - abs(sign(" + difference + ")))";
}

std::string TermWriter::lookup(const Factor& factor, int depth) {
  if (factor.levels.size() != 1) throw std::invalid_argument("a lookup needs one table of levels");
  const LevelValues& table = factor.levels[0];
  const int column = only_column(factor);
  const bool has_missing = !std::isnan(table.missing);
  std::string text;
  if (column >= 0 && factor.offset == 0 && !table.by_code.empty()) {
    for (std::size_t code = 0; code < table.by_code.size(); ++code) {
      text += ", " + level(column, static_cast<double>(code)) + ": " + number(table.by_code[code]);
    }
    if (has_missing) text += ", missing: " + number(table.missing);
    listed_ += text.size();
    return "lookup(" + cells(column) + text + ", other: " + number(table.other) + ")";
  }
  // A sum of indicators, of which there must be one, so that it is undefined where its argument is.
  for (std::size_t code = 0; code < table.by_code.size(); ++code) {
    text += " + " + number(table.by_code[code] - table.other) + "*";
    text += equality(factor, static_cast<double>(code), depth + 3);
  }
  if (text.empty()) throw std::invalid_argument("a lookup needs at least one level");
  text = "(" + number(table.other) + text + ")";
  return has_missing ? "fill(" + text + ", " + number(table.missing) + ")" : text;
}

std::string TermWriter::formula(const Equation& equation) {
  require_writable(equation);
  std::vector<Addend> addends;
  for (std::size_t t = 0; t < equation.terms.size(); ++t) addends.push_back({equation.weights[t], equation.terms[t]});
  constexpr const char* kInverses[][2] = {{"", ""},       {"exp(", ")"},    {"1/(", ")"},
                                          {"sqrt(", ")"}, {"1/sqrt(", ")"}, {"1/(1 + exp(-(", ")))"}};
  const auto [before, after] = kInverses[static_cast<int>(equation.transform)];
  std::string text = before + sum(equation.intercept, addends, 0) + after;
  if (equation.sign < 0) text = "-(" + text + ")";
  if (std::isfinite(equation.lowest)) text = "max(" + text + ", " + number(equation.lowest) + ")";
  if (std::isfinite(equation.highest)) text = "min(" + text + ", " + number(equation.highest) + ")";
  if (!names_.exposure.empty()) text = identifier(names_.exposure) + "*(" + text + ")";
  return identifier(names_.target) + " = " + text;
}

std::string to_text(const Product& term, const Names& names, int digits) {
  return TermWriter(names, digits).term(term);
}

std::string to_text(const Equation& equation, const Names& names, int digits) {
  return TermWriter(names, digits).formula(equation);
}

}  // namespace termwise
