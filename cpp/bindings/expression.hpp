// Lets any binding take and return a Product, as the nested tuples that python/termwise/terms/factors.py describes.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "termwise/expression.hpp"

namespace termwise::bindings {

Product product_from(pybind11::handle factors);
pybind11::tuple tuple_from(const Product& product);

}  // namespace termwise::bindings

template <>
struct pybind11::detail::type_caster<termwise::Product> {
  PYBIND11_TYPE_CASTER(termwise::Product, const_name("Product"));

  bool load(handle source, bool) {
    if (!isinstance<tuple>(source)) return false;
    value = termwise::bindings::product_from(source);
    return true;
  }
  static handle cast(const termwise::Product& product, return_value_policy, handle) {
    return termwise::bindings::tuple_from(product).release();
  }
};
