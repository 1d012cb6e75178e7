#include "bindings.hpp"

namespace termwise::bindings {
namespace {

MixedFit fit_mixed(const Product& form, const HeldObservations& data,
                   const std::vector<std::pair<bool, bool>>& constants, std::vector<double> starts,
                   std::optional<Array> codes, int levels, Loss loss, bool known_noise, bool thorough,
                   const Control& control) {
  MixedOptions options{{}, std::move(starts), {}, levels, loss, known_noise, thorough};
  for (const auto& [may_vary, positive] : constants) options.constants.push_back({may_vary, positive});
  if (codes) {
    const Matrix column = view(*codes, 1);
    if (column.rows != data.table.rows) throw py::value_error("the levels need one code for each row");
    options.codes = {column.data, column.row_stride};
  }
  return unlocked([&] { return engine().fit_mixed(form, data, options, control); });
}

}  // namespace

void bind_mixed(py::module_& module) {
  const auto array = [](std::vector<double> MixedFit::* field) {
    return [field](const MixedFit& fit) { return to_array(fit.*field); };
  };
  py::class_<MixedFit>(module, "MixedFit")
      .def_readonly("description_length", &MixedFit::description_length)
      .def_property_readonly("constants", array(&MixedFit::constants))
      .def_property_readonly("spreads", array(&MixedFit::spreads))
      .def_readonly("redundant", &MixedFit::redundant)
      .def_property_readonly("shared_roots", array(&MixedFit::shared_roots))
      .def_property_readonly("own_roots", array(&MixedFit::own_roots))
      .def_property_readonly("residuals", array(&MixedFit::residuals))
      .def_property_readonly("weights", array(&MixedFit::weights))
      .def_readonly("deviance", &MixedFit::deviance)
      .def_readonly("dispersion", &MixedFit::dispersion)
      .def_readonly("freedom", &MixedFit::freedom)
      .def_readonly("exact", &MixedFit::exact);
  module.def("fit_mixed", &fit_mixed);
  module.def("form_prior", [](const Product& form, int columns) { return engine().form_prior(form, columns); });
}

}  // namespace termwise::bindings
