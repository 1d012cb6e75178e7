#include "bindings.hpp"

namespace termwise::bindings {
namespace {

// Nested tuples of (column, power, function, offset, ((coefficient, product), ...)), which are quick to read and hash.
py::tuple to_tuple(const Product& product) {
  py::list factors;
  for (const Factor& factor : product) {
    py::list addends;
    for (const Addend& addend : factor.addends)
      addends.append(py::make_tuple(addend.coefficient, to_tuple(addend.product)));
    factors.append(py::make_tuple(factor.column, factor.power, static_cast<int>(factor.function), factor.offset,
                                  py::tuple(addends)));
  }
  return factors;
}

}  // namespace

void bind_growth(py::module_& module) {
  py::enum_<Transform>(module, "Transform")
      .value("identity", Transform::identity)
      .value("log", Transform::log)
      .value("inverse", Transform::inverse)
      .value("square", Transform::square)
      .value("inverse_square", Transform::inverse_square);
  py::enum_<ColumnInfo::Kind>(module, "ColumnKind")
      .value("number", ColumnInfo::Kind::number)
      .value("indicator", ColumnInfo::Kind::indicator)
      .value("given", ColumnInfo::Kind::given);
  py::class_<ColumnInfo>(module, "ColumnInfo")
      .def(py::init<ColumnInfo::Kind, std::vector<int>, int, bool, std::vector<double>>(), "kind"_a, "features"_a,
           "size"_a, "required"_a, "dimension"_a);
  py::class_<GrowthOptions>(module, "GrowthOptions")
      .def(py::init<>())
      .def_readwrite("vocabularies", &GrowthOptions::vocabularies)
      .def_readwrite("max_terms", &GrowthOptions::max_terms)
      .def_readwrite("max_linear_terms", &GrowthOptions::max_linear_terms)
      .def_readwrite("max_rows", &GrowthOptions::max_rows)
      .def_readwrite("min_terms", &GrowthOptions::min_terms)
      .def_readwrite("max_term_size", &GrowthOptions::max_term_size)
      .def_readwrite("products", &GrowthOptions::products)
      .def_readwrite("powers", &GrowthOptions::powers)
      .def_readwrite("logs", &GrowthOptions::logs)
      .def_readwrite("exponentials", &GrowthOptions::exponentials)
      .def_readwrite("hinges", &GrowthOptions::hinges)
      .def_readwrite("waves", &GrowthOptions::waves)
      .def_readwrite("tanh", &GrowthOptions::tanh)
      .def_readwrite("one_term_per_combination", &GrowthOptions::one_term_per_combination)
      .def_readwrite("row_groups", &GrowthOptions::row_groups)
      .def_readwrite("columns", &GrowthOptions::columns)
      .def_readwrite("target_dimension", &GrowthOptions::target_dimension)
      .def_readwrite("transforms", &GrowthOptions::transforms)
      .def_readwrite("shrinkages", &GrowthOptions::shrinkages)
      .def_readwrite("guard_points", &GrowthOptions::guard_points);
  py::class_<Path>(module, "Path")
      .def_readonly("transform", &Path::transform)
      .def_readonly("forms", &Path::forms)
      .def_readonly("costs", &Path::costs)
      .def_readonly("exact", &Path::exact)
      .def_readonly("stopped_early", &Path::stopped_early)
      .def_property_readonly("terms", [](const Path& path) {
        py::list terms;
        for (const Product& product : path.terms) terms.append(to_tuple(product));
        return terms;
      });

  module.def("validate_growth",
             [](const HeldData& data, const GrowthOptions& options, const Folds& folds, const Control& control) {
               GrownFolds found = unlocked([&] { return engine().validate_growth(data, options, folds, control); });
               py::list predictions;
               for (const auto& flat : found.predictions) predictions.append(to_array(flat));
               return py::make_tuple(predictions, std::move(found.paths));
             });
  module.def(
      "grow",
      [](const HeldData& data, const GrowthOptions& options, int vocabulary, const std::vector<Path>& seeds,
         const Control& control) {
        return engine().grow(data, options, static_cast<Vocabulary>(vocabulary), seeds, control);
      },
      Unlocked());
}

}  // namespace termwise::bindings
