// What the binding files share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "expression.hpp"
#include "termwise/termwise.hpp"

namespace termwise::bindings {

namespace py = pybind11;
using namespace py::literals;

using Array = py::array_t<double, py::array::forcecast>;
using Unlocked = py::call_guard<py::gil_scoped_release>;

// `Data`, with the array that it views kept alive.
struct HeldData : Data {
  Array owner;
};

// `Observations`, with the arrays that it views kept alive.
struct HeldObservations : Observations {
  std::vector<Array> owners;
};

// Replaces `array` with an aligned copy if its strides are not whole elements.
Matrix view(Array& array, int dimensions = 2);

template <class Value>
py::array_t<Value> to_array(const std::vector<Value>& values) {
  return py::array_t<Value>(static_cast<py::ssize_t>(values.size()), values.data());
}

py::array_t<double> to_array(const std::vector<std::vector<double>>& rows);

// Calls `work` without the GIL.
template <class Work>
auto unlocked(const Work& work) {
  const py::gil_scoped_release release;
  return work();
}

void bind_common(py::module_& module);
void bind_selection(py::module_& module);
void bind_validation(py::module_& module);
void bind_fit(py::module_& module);
void bind_forms(py::module_& module);
void bind_mixed(py::module_& module);
void bind_dynamics(py::module_& module);
void bind_expression(py::module_& module);

}  // namespace termwise::bindings
