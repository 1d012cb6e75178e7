#include "termwise/dynamics.hpp"

#include "bindings.hpp"

namespace termwise::bindings {
namespace {

// `Trajectories`, with the arrays that it views kept alive.
struct HeldTrajectories : Trajectories {
  std::vector<Array> owners;
};

HeldTrajectories make_trajectories(std::vector<std::optional<Array>> columns, int states, std::vector<int> runs,
                                   std::vector<int> stepped_inputs, std::vector<double> initial) {
  HeldTrajectories data{{{}, states, std::move(runs), std::move(stepped_inputs), std::move(initial)}, {}};
  if (columns.empty() || !columns.back()) throw py::value_error("the last column must be the time");
  data.table.rows = columns.back()->size();
  for (std::optional<Array>& array : columns) {
    data.table.columns.emplace_back();
    if (!array) continue;
    const Matrix column = view(*array, 1);
    if (column.rows != data.table.rows) throw py::value_error("the columns and the time differ in length");
    data.table.columns.back() = {column.data, column.row_stride};
    data.owners.push_back(*array);
  }
  return data;
}

// The fields of DynamicsFit, with those of its forecasts in their place.
py::tuple fit_trajectories(const HeldTrajectories& data, std::vector<Product> rates, std::vector<int> started,
                           int order, bool polynomial, int max_degree, bool driven, double effort, int folds,
                           const Control& control) {
  const DynamicsOptions options{
      std::move(rates), std::move(started), order, polynomial, max_degree, driven, effort, folds};
  const DynamicsFit fit = unlocked([&] { return engine().fit_dynamics(data, options, control); });
  const Forecasts& forecasts = fit.forecasts;
  return py::make_tuple(fit.rates, to_array(fit.path), fit.windows, fit.noise, fit.constants, fit.covariance,
                        fit.initial_errors, fit.others, fit.freedom, fit.converged, forecasts.r2,
                        forecasts.persistence_r2, forecasts.horizon, forecasts.by_run);
}

// The fields of Simulation.
py::tuple simulate_trajectories(const HeldTrajectories& data, const std::vector<Product>& rates,
                                const Control& control) {
  const Simulation found = unlocked([&] { return engine().simulate(rates, data, control); });
  return py::make_tuple(to_array(found.path), static_cast<int>(found.outcome), found.end, found.state);
}

}  // namespace

void bind_dynamics(py::module_& module) {
  py::class_<HeldTrajectories>(module, "Trajectories")
      .def(py::init(&make_trajectories))
      .def("fit", &fit_trajectories)
      .def("simulate", &simulate_trajectories);
}

}  // namespace termwise::bindings
