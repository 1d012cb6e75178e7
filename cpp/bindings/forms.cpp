#include "bindings.hpp"

namespace termwise::bindings {
namespace {

using Limits = std::vector<std::tuple<std::optional<double>, double, double>>;
using Roots = std::vector<py::array_t<double, py::array::c_style | py::array::forcecast>>;

// A form in the core's terms, so that a quick fit spends no time on converting it.
struct HeldForm {
  Product product;
};

ColumnView view_of(std::optional<Array>& array, const Observations& data) {
  if (!array) return {};
  const Matrix column = view(*array, 1);
  if (column.rows != data.table.rows) throw py::value_error("sigma and the groups need one value for each row");
  return {column.data, column.row_stride};
}

FormOptions options_of(const Limits& limits, Loss loss, ColumnView sigma, double effort) {
  FormOptions options;
  for (const auto& [start, lowest, highest] : limits) options.constants.push_back({start, lowest, highest});
  options.loss = loss;
  options.sigma = sigma;
  options.effort = effort;
  return options;
}

// The fields of FormFit, in order.
py::tuple fit_held_form(const HeldForm& form, const HeldObservations& data, const Limits& limits, Loss loss,
                        std::optional<Array> sigma, std::optional<Array> groups, double effort, bool tune,
                        const Control& control) {
  FormOptions options = options_of(limits, loss, view_of(sigma, data), effort);
  options.groups = view_of(groups, data);
  options.tune = tune;
  const FormFit fit = unlocked([&] { return engine().fit_form(form.product, data, options, control); });
  py::list roots;
  for (const std::vector<double>& root : fit.covariance_roots) roots.append(to_array(root));
  return py::make_tuple(fit.constants, fit.standard_errors, roots, fit.deviance, fit.dispersion, fit.freedom,
                        fit.error_freedom, fit.outliers, fit.converged, fit.in_range);
}

py::tuple validate_held_form(const HeldForm& form, const HeldObservations& data, const Limits& limits, Loss loss,
                             std::optional<Array> sigma, double effort, const Folds& folds, const Control& control) {
  const FormOptions options = options_of(limits, loss, view_of(sigma, data), effort);
  const FormScore score = unlocked([&] { return engine().validate_form(form.product, data, options, folds, control); });
  return py::make_tuple(to_array(score.predictions), score.explained);
}

py::array_t<double> spread_of(const HeldForm& form, const HeldObservations& data, std::vector<double> constants,
                              const Roots& roots) {
  FormFit fit;
  fit.constants = std::move(constants);
  for (const auto& root : roots) fit.covariance_roots.emplace_back(root.data(), root.data() + root.size());
  return to_array(unlocked([&] { return engine().form_spread(form.product, fit, data.table); }));
}

}  // namespace

void bind_forms(py::module_& module) {
  py::class_<HeldForm>(module, "Form")
      .def(py::init<Product>())
      .def("fit", &fit_held_form)
      .def("validate", &validate_held_form)
      .def("spread", &spread_of);
}

}  // namespace termwise::bindings
