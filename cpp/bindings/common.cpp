#include <optional>

#include "bindings.hpp"

namespace termwise::bindings {
namespace {

template <class Value>
using Contiguous = py::array_t<Value, py::array::c_style | py::array::forcecast>;

template <class Value>
std::vector<Value> to_vector(const std::optional<Contiguous<Value>>& array, const char* name) {
  if (!array) return {};
  if (array->ndim() != 1) throw py::value_error(std::string(name) + " must be one-dimensional");
  if (array->size() == 0) throw py::value_error(std::string(name) + " is empty");
  return {array->data(), array->data() + array->size()};
}

HeldData make_data(Array values, const Contiguous<double>& target, const std::optional<Contiguous<double>>& weights,
                   const std::optional<Contiguous<int>>& groups) {
  const Matrix matrix = view(values);
  return {
      {matrix, to_vector<double>(target, "target"), to_vector(weights, "sample_weight"), to_vector(groups, "groups")},
      std::move(values)};
}

Control make_control(int threads, double time_limit, const std::optional<py::function>& progress) {
  Control control{threads, time_limit, {}, {}};
  control.poll = [] {
    const py::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  if (progress) {
    // The core copies a Control without the GIL, so the function is held by a plain handle that keep_alive guards.
    control.progress = [function = py::handle(*progress)](int done, int total) {
      const py::gil_scoped_acquire lock;
      function(done, total);
    };
  }
  return control;
}

}  // namespace

Matrix view(Array& array, int dimensions) {
  if (array.ndim() != dimensions)
    throw py::value_error(dimensions == 2 ? "the matrix must be two-dimensional" : "a column must be one-dimensional");
  constexpr py::ssize_t kBytes = sizeof(double);
  if ((array.strides(0) | array.strides(dimensions - 1) | reinterpret_cast<std::intptr_t>(array.data())) % kBytes !=
      0) {
    array = Array(array.attr("copy")());
  }
  if (dimensions == 1) return {array.data(), array.shape(0), 1, array.strides(0) / kBytes, 0};
  return {array.data(), array.shape(0), array.shape(1), array.strides(0) / kBytes, array.strides(1) / kBytes};
}

py::array_t<double> to_array(const std::vector<std::vector<double>>& rows) {
  const std::size_t width = rows.empty() ? 0 : rows[0].size();
  py::array_t<double> result({rows.size(), width});
  double* out = result.mutable_data();
  for (const auto& row : rows) out = std::copy(row.begin(), row.end(), out);
  return result;
}

void bind_common(py::module_& module) {
  module.def("instruction_set", [] { return engine().instruction_set(); });
  module.def("instruction_sets", instruction_sets);
  py::class_<HeldData>(module, "Data")
      .def(py::init(&make_data), "values"_a, "target"_a, "weights"_a = py::none(), "groups"_a = py::none());
  py::class_<Control>(module, "Control")
      .def(py::init(&make_control), "threads"_a, "time_limit"_a, "progress"_a, py::keep_alive<1, 4>());
  module.def("triangle", [](Array values) {
    const Matrix matrix = view(values);
    const py::array flat = to_array(unlocked([&] { return engine().triangle(matrix); }));
    return py::object(flat.attr("reshape")(matrix.columns, matrix.columns).attr("T"));
  });
}

}  // namespace termwise::bindings
