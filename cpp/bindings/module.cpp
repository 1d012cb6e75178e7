#include "bindings.hpp"

PYBIND11_MODULE(_core, module) {
  termwise::engine();  // a bad TERMWISE_ISA fails the import
  termwise::bindings::bind_common(module);
  termwise::bindings::bind_selection(module);
  termwise::bindings::bind_validation(module);
  termwise::bindings::bind_fit(module);
  termwise::bindings::bind_forms(module);
  termwise::bindings::bind_mixed(module);
  termwise::bindings::bind_dynamics(module);
  termwise::bindings::bind_expression(module);
}
