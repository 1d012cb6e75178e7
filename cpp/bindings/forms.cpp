#include "bindings.hpp"

namespace termwise::bindings {
namespace {

using Limits = std::vector<std::tuple<std::optional<double>, double, double>>;
using Root = py::array_t<double, py::array::c_style | py::array::forcecast>;
// sigma, trials, groups, and each column that is measured with error with its sigma.
using NoiseArrays =
    std::tuple<std::optional<Array>, std::optional<Array>, std::optional<Array>, std::vector<std::pair<int, Array>>>;

constexpr const char* kNoiseModels[] = {"residuals", "sigma", "counts", "overdispersed", "sandwich", "groups"};

// A form in the core's terms, so that a quick fit spends no time on converting it.
struct HeldForm {
  Product product;
};

ColumnView view_of(Array& array, const Observations& data) {
  const Matrix column = view(array, 1);
  if (column.rows != data.table.rows) throw py::value_error("sigma, trials and groups need one value for each row");
  return {column.data, column.row_stride};
}

// The options are a view of the arrays.
FormOptions options_of(const Observations& data, const Limits& limits, Loss loss, NoiseArrays& noise, double effort) {
  FormOptions options;
  for (const auto& [start, lowest, highest] : limits) options.constants.push_back({start, lowest, highest});
  options.loss = loss;
  options.effort = effort;
  auto& [sigma, trials, groups, columns] = noise;
  if (sigma) options.sigma = view_of(*sigma, data);
  if (trials) options.trials = view_of(*trials, data);
  if (groups) options.groups = view_of(*groups, data);
  for (auto& [column, errors] : columns) options.column_errors.push_back({column, view_of(errors, data)});
  return options;
}

// The fields of FormFit, in order.
py::tuple fit_held_form(const HeldForm& form, const HeldObservations& data, const Limits& limits, Loss loss,
                        NoiseArrays noise, double effort, bool tune, const Control& control) {
  FormOptions options = options_of(data, limits, loss, noise, effort);
  options.tune = tune;
  const FormFit fit = unlocked([&] { return engine().fit_form(form.product, data, options, control); });
  return py::make_tuple(fit.constants, fit.standard_errors, fit.error_freedoms, to_array(fit.covariance_root),
                        fit.other_solutions, kNoiseModels[static_cast<int>(fit.noise)], fit.deviance, fit.dispersion,
                        fit.scale, fit.rank, fit.freedom, fit.outliers, fit.converged, fit.in_range);
}

py::tuple validate_held_form(const HeldForm& form, const HeldObservations& data, const Limits& limits, Loss loss,
                             NoiseArrays noise, double effort, const Folds& folds, const Control& control) {
  const FormOptions options = options_of(data, limits, loss, noise, effort);
  const FormScore score = unlocked([&] { return engine().validate_form(form.product, data, options, folds, control); });
  return py::make_tuple(to_array(score.predictions), score.explained);
}

std::vector<std::pair<double, double>> profile_held_form(const HeldForm& form, const HeldObservations& data,
                                                         const Limits& limits, Loss loss, NoiseArrays noise,
                                                         const std::vector<std::pair<Product, double>>& wanted,
                                                         const Control& control) {
  const FormOptions options = options_of(data, limits, loss, noise, 1);
  std::vector<FormQuantity> quantities;
  for (const auto& [formula, margin] : wanted) quantities.push_back({formula, margin});
  const auto found = unlocked([&] { return engine().profile_form(form.product, data, options, quantities, control); });
  std::vector<std::pair<double, double>> intervals;
  for (const auto& [low, high] : found) intervals.emplace_back(low, high);
  return intervals;
}

py::array_t<double> jacobian_of(const HeldForm& form, const HeldObservations& data,
                                const std::vector<double>& constants) {
  return to_array(unlocked([&] { return engine().form_jacobian(form.product, constants, data.table); }));
}

py::array_t<double> spread_of(const HeldForm& form, const HeldObservations& data, std::vector<double> constants,
                              const Root& root) {
  FormFit fit;
  fit.constants = std::move(constants);
  fit.covariance_root.assign(root.data(), root.data() + root.size());
  return to_array(unlocked([&] { return engine().form_spread(form.product, fit, data.table); }));
}

}  // namespace

void bind_forms(py::module_& module) {
  py::class_<HeldForm>(module, "Form")
      .def(py::init<Product>())
      .def("fit", &fit_held_form)
      .def("validate", &validate_held_form)
      .def("profile", &profile_held_form)
      .def("jacobian", &jacobian_of)
      .def("spread", &spread_of);
}

}  // namespace termwise::bindings
