#include "bindings.hpp"

namespace termwise::bindings {
namespace {

HeldObservations make_observations(std::vector<Array> columns, Array target, std::optional<Array> weights,
                                   std::optional<Array> exposure) {
  HeldObservations data;
  data.table.rows = target.size();
  const auto held = [&](Array& array) {
    const Matrix column = view(array, 1);
    if (column.rows != data.table.rows) throw py::value_error("the columns and the target differ in length");
    data.owners.push_back(array);
    return ColumnView(column.data, column.row_stride);
  };
  for (Array& column : columns) data.table.columns.push_back(held(column));
  data.target = held(target);
  if (weights) data.weights = held(*weights);
  if (exposure) data.exposure = held(*exposure);
  return data;
}

template <class Owner, class Value>
auto as_array(std::vector<Value> Owner::* member) {
  return [member](const Owner& owner) { return to_array(owner.*member); };
}

void bind_options(py::module_& module) {
  py::class_<ColumnInfo>(module, "ColumnInfo")
      .def(py::init<int, std::vector<double>, std::vector<double>, int, std::vector<double>, bool>(), "levels"_a,
           "periods"_a, "dimension"_a, "monotone"_a, "domain"_a, "is_time"_a = false);
  py::class_<NamedCurve>(module, "NamedCurve").def(py::init<Product, std::vector<bool>>());
  py::class_<FitOptions>(module, "FitOptions")
      .def(py::init())
      .def_readwrite("columns", &FitOptions::columns)
      .def_readwrite("target_dimension", &FitOptions::target_dimension)
      .def_readwrite("loss", &FitOptions::loss)
      .def_readwrite("transform", &FitOptions::transform)
      .def_readwrite("penalty", &FitOptions::penalty)
      .def_readwrite("terms", &FitOptions::terms)
      .def_readwrite("max_terms", &FitOptions::max_terms)
      .def_readwrite("intercept", &FitOptions::intercept)
      .def_readwrite("include", &FitOptions::include)
      .def_readwrite("extra_terms", &FitOptions::extra_terms)
      .def_readwrite("functions", &FitOptions::functions)
      .def_readwrite("curves", &FitOptions::curves)
      .def_readwrite("started", &FitOptions::started)
      .def_readwrite("grow", &FitOptions::grow)
      .def_readwrite("operators", &FitOptions::operators)
      .def_readwrite("max_term_size", &FitOptions::max_term_size)
      .def_readwrite("one_term_per_combination", &FitOptions::one_term_per_combination)
      .def_readwrite("effort", &FitOptions::effort)
      .def_readwrite("row_groups", &FitOptions::row_groups)
      .def_readwrite("folds", &FitOptions::folds)
      .def_readwrite("seed", &FitOptions::seed)
      .def_readwrite("sample_rows", &FitOptions::sample_rows)
      .def_readwrite("ablate", &FitOptions::ablate);
}

void bind_outcome(py::module_& module) {
  py::class_<Score>(module, "Score")
      .def_readonly("explained", &Score::explained)
      .def_readonly("explained_error", &Score::explained_error)
      .def_readonly("r2", &Score::r2)
      .def_readonly("r2_search_error", &Score::r2_search_error)
      .def_property_readonly("predictions", as_array(&Score::predictions))
      .def_readonly("fold_terms", &Score::fold_terms);
  py::class_<HeldOut>(module, "HeldOut")
      .def_property_readonly("rows", as_array(&HeldOut::rows))
      .def_property_readonly("folds", as_array(&HeldOut::folds))
      .def_property_readonly("weights", as_array(&HeldOut::weights))
      .def_property_readonly("lowest", as_array(&HeldOut::lowest))
      .def_property_readonly("highest", as_array(&HeldOut::highest));
  py::class_<ProbableForm>(module, "ProbableForm")
      .def_readonly("equation", &ProbableForm::equation)
      .def_readonly("loss", &ProbableForm::loss)
      .def_readonly("probability", &ProbableForm::probability)
      .def_readonly("rival", &ProbableForm::rival);
  py::class_<Fit>(module, "Fit")
      .def_readonly("equation", &Fit::equation)
      .def_readonly("equations", &Fit::equations)
      .def_readonly("score", &Fit::score)
      .def_readonly("curve", &Fit::curve)
      .def_readonly("linear", &Fit::linear)
      .def_readonly("held_out", &Fit::held_out)
      .def_readonly("loss", &Fit::loss)
      .def_readonly("penalty", &Fit::penalty)
      .def_property_readonly("outliers", as_array(&Fit::outliers))
      .def_readonly("ensemble", &Fit::ensemble)
      .def_readonly("description_length", &Fit::description_length)
      .def_readonly("folds_reuse_form", &Fit::folds_reuse_form)
      .def_readonly("is_law", &Fit::is_law)
      .def_readonly("is_exact", &Fit::is_exact)
      .def_property_readonly("sample", as_array(&Fit::sample))
      .def_property_readonly("sample_weights", as_array(&Fit::sample_weights))
      .def_property_readonly("drawn", as_array(&Fit::drawn))
      .def_readonly("stopped_early", &Fit::stopped_early);
}

}  // namespace

void bind_fit(py::module_& module) {
  py::enum_<Transform>(module, "Transform")
      .value("identity", Transform::identity)
      .value("log", Transform::log)
      .value("inverse", Transform::inverse)
      .value("square", Transform::square)
      .value("inverse_square", Transform::inverse_square)
      .value("logit", Transform::logit);
  py::enum_<Loss>(module, "Loss")
      .value("squared", Loss::squared)
      .value("relative", Loss::relative)
      .value("robust", Loss::robust)
      .value("logistic", Loss::logistic)
      .value("poisson", Loss::poisson);
  py::class_<HeldObservations>(module, "Observations")
      .def(py::init(&make_observations), "columns"_a, "target"_a, "weights"_a = py::none(), "exposure"_a = py::none());
  py::class_<Equation>(module, "Equation")
      .def(py::init())
      .def_readwrite("terms", &Equation::terms)
      .def_readwrite("weights", &Equation::weights)
      .def_readwrite("intercept", &Equation::intercept)
      .def_readwrite("transform", &Equation::transform)
      .def_readwrite("sign", &Equation::sign)
      .def_readwrite("lowest", &Equation::lowest)
      .def_readwrite("highest", &Equation::highest);
  bind_options(module);
  bind_outcome(module);
  module.def(
      "fit",
      [](const HeldObservations& data, const FitOptions& options, const Folds* folds, const Control& control) {
        return engine().fit(data, options, folds ? *folds : Folds{}, control);
      },
      Unlocked());
  module.def(
      "refit",
      [](const HeldObservations& data, const Equation& equation, Loss loss, double penalty, bool intercept,
         const Control& control) { return engine().refit(data, equation, loss, penalty, intercept, control); },
      Unlocked());
}

}  // namespace termwise::bindings
