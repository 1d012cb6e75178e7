#include <cmath>

#include "bindings.hpp"

namespace termwise::bindings {
namespace {

constexpr std::size_t kFactorFields = 10, kAddendFields = 3, kLevelsFields = 3;
constexpr int kDeepestProduct = 1000;  // far beyond what the core accepts; it only protects the stack

const std::vector<FunctionInfo>& function_table() {
  static const std::vector<FunctionInfo> table = engine().functions();
  return table;
}

Function function_named(const std::string& name) {
  for (const FunctionInfo& info : function_table()) {
    if (info.name == name) return info.function;
  }
  throw py::value_error("the core has no function named " + name);
}

py::tuple record(py::handle item, std::size_t size) {
  if (!py::isinstance<py::tuple>(item) || py::len(item) != size) {
    throw py::value_error("part of a product is not a tuple of " + std::to_string(size) + " fields");
  }
  return py::reinterpret_borrow<py::tuple>(item);
}

Product nested_product(py::handle factors, int depth) {
  if (depth > kDeepestProduct) throw py::value_error("a product nests too deeply");
  Product product;
  for (py::handle item : factors) {
    const py::tuple fields = record(item, kFactorFields);
    Factor& factor = product.emplace_back();
    factor.column = fields[0].cast<int>();
    factor.power = fields[1].cast<double>();
    factor.function = function_named(fields[2].cast<std::string>());
    factor.offset = fields[3].cast<double>();
    for (py::handle entry : fields[4]) {
      const py::tuple addend = record(entry, kAddendFields);
      factor.addends.push_back(
          {addend[0].cast<double>(), nested_product(addend[1], depth + 1), addend[2].cast<bool>()});
    }
    factor.second = nested_product(fields[5], depth + 1);
    factor.free_power = fields[6].cast<bool>();
    factor.free_offset = fields[7].cast<bool>();
    factor.name = fields[8].cast<int>();
    if (fields[9].is_none()) continue;
    const py::tuple levels = record(fields[9], kLevelsFields);
    const double missing = levels[2].is_none() ? std::nan("") : levels[2].cast<double>();
    factor.levels.push_back({levels[0].cast<std::vector<double>>(), levels[1].cast<double>(), missing});
  }
  return product;
}

py::object levels_of(const Factor& factor) {
  if (factor.levels.empty()) return py::none();
  const LevelValues& levels = factor.levels[0];
  const py::object missing = std::isnan(levels.missing) ? py::none() : py::cast(levels.missing);
  return py::make_tuple(py::tuple(py::cast(levels.by_code)), levels.other, missing);
}

// Terms held in the core's form, so that a call on one row spends no time on converting them.
struct Evaluator {
  std::vector<Product> terms;
  UsualRanges usual;

  py::tuple run(std::vector<Array> columns, py::ssize_t rows) const {
    py::array_t<double, py::array::f_style> values({rows, static_cast<py::ssize_t>(terms.size())});
    Table table;
    table.rows = rows;
    for (Array& column : columns) {
      const Matrix cells = view(column, 1);
      if (cells.rows != rows) throw py::value_error("every column must have one value for each row");
      table.columns.emplace_back(cells.data, cells.row_stride);
    }
    double* out = values.mutable_data();
    const EvaluationCounts counts = unlocked([&] { return engine().evaluate(terms, table, out, usual); });
    return py::make_tuple(values, counts.undefined, counts.unusual);
  }
};

}  // namespace

Product product_from(py::handle factors) { return nested_product(factors, 0); }

py::tuple tuple_from(const Product& product) {
  py::list factors;
  for (const Factor& factor : product) {
    py::list addends;
    for (const Addend& addend : factor.addends) {
      addends.append(py::make_tuple(addend.coefficient, tuple_from(addend.product), addend.free));
    }
    const std::string& function = function_table()[static_cast<int>(factor.function)].name;
    factors.append(py::make_tuple(factor.column, factor.power, function, factor.offset, py::tuple(addends),
                                  tuple_from(factor.second), factor.free_power, factor.free_offset, factor.name,
                                  levels_of(factor)));
  }
  return factors;
}

void bind_expression(py::module_& module) {
  py::class_<Evaluator>(module, "Evaluator")
      .def(py::init<std::vector<Product>, UsualRanges>())
      .def("run", &Evaluator::run)
      .def_readonly("terms", &Evaluator::terms);
  module.def("functions", [] {
    py::dict arguments;
    for (const FunctionInfo& info : function_table()) arguments[py::str(info.name)] = info.arguments;
    return arguments;
  });
}

}  // namespace termwise::bindings
