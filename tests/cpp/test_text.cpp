// Terms that a fit seldom gives, as text. tests/test_c_interface.py reads whole equations back in Python.
#include <locale>
#include <stdexcept>

#include "support.hpp"
#include "termwise/text.hpp"

using namespace termwise;

namespace {

Factor column(int index, double power = 1) {
  Factor factor;
  factor.column = index, factor.power = power;
  return factor;
}

Factor call(Function function, double offset, double scale, Product argument, Product second = {}) {
  Factor factor;
  factor.function = function, factor.offset = offset, factor.second = std::move(second);
  factor.addends.push_back({scale, std::move(argument)});
  return factor;
}

void terms_keep_their_precedence() {
  const Product a{column(0)}, b{column(1)};
  CHECK(to_text(Product{}) == "1");
  CHECK(to_text({column(1, -0.5), column(0, 2), column(2, -1)}) == "x0^2/x1^0.5/x2");
  CHECK(to_text({call(Function::hinge, 3, -1, a)}) == "max(0, 3 - x0)");
  CHECK(to_text({call(Function::minimum, -3, 2, {column(0, -1)}, b)}) == "min(2/x0 - 3, x1)");
  Factor tower = call(Function::power, 1, 1, a, b);
  tower.power = 2;
  CHECK(to_text({tower}) == "((x0 + 1)^(x1))^2");
  CHECK(to_text({call(Function::is_zero, -1234.5, 1, a)}, {}, 2) == "[x0 = 1234.5]");
  CHECK(to_text({call(Function::is_zero, -2, 1, {column(0), column(1)})}) == "(1 - abs(sign(x0*x1 - 2)))");
  CHECK(to_text({call(Function::is_missing, 0, 1, {column(0, 0.5)})}) == "(1 - fill(step(abs(x0^0.5)), 0))");
}

void an_equation_is_exact_in_any_locale() {
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  std::locale::global(std::locale(std::locale::classic(), new Comma));
  const Equation equation{{{column(0)}}, {-(0.1 + 0.2)}, 0.1, Transform::log, -1, -5};
  CHECK(to_text(equation, {{"a b"}, "y", "t"}) == "y = t*(max(-(exp(0.1 - 0.30000000000000004*`a b`)), -5))");
  CHECK(to_json(equation).find("\"bounds\": [-5, null]") != std::string::npos);
}

void what_python_could_not_read_is_refused() {
  Product deep{column(0)};
  for (int level = 0; level < 40; ++level) deep = {call(Function::sin, 0, 1, deep)};
  CHECK(raises<std::invalid_argument>([&] { to_text(deep); }));
  CHECK(raises<std::invalid_argument>([] { to_json({{Product(5000, column(0))}, {1.0}}); }));
  CHECK(raises<std::invalid_argument>([] { to_json({{{column(0)}}, {NAN}}); }));
  CHECK(raises<std::invalid_argument>([] { to_json({{{column(0)}}, {}}); }));
  CHECK(raises<std::out_of_range>([] { to_text(Product{column(1)}, {{"a"}}); }));
}

}  // namespace

int main() {
  if (raises<std::invalid_argument>(engine)) return 77;  // this processor lacks the instruction set
  terms_keep_their_precedence();
  an_equation_is_exact_in_any_locale();
  what_python_could_not_read_is_refused();
}
