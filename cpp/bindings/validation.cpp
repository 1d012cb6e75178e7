#include "bindings.hpp"

namespace termwise::bindings {
namespace {

using Integers = py::array_t<int, py::array::c_style | py::array::forcecast>;

// Block b is rows[starts[b]:starts[b + 1]]; each row of `folds` names three blocks.
Folds make_folds(const Integers& rows, const Integers& starts, const Integers& folds) {
  if (folds.ndim() != 2 || folds.shape(1) != 3) throw py::value_error("each fold must name three blocks");
  Folds result;
  for (py::ssize_t b = 0; b + 1 < starts.size(); ++b) {
    const int begin = starts.data()[b], end = starts.data()[b + 1];
    if (begin < 0 || end < begin || end > rows.size()) throw py::index_error("a block's bounds are out of range");
    result.blocks.emplace_back(rows.data() + begin, rows.data() + end);
  }
  for (py::ssize_t f = 0; f < folds.shape(0); ++f)
    result.folds.push_back({folds.at(f, 0), folds.at(f, 1), folds.at(f, 2)});
  return result;
}

}  // namespace

void bind_validation(py::module_& module) {
  py::class_<Folds>(module, "Folds").def(py::init(&make_folds), "rows"_a, "starts"_a, "folds"_a);
  module.def("validate_forms", [](const HeldData& data, const std::vector<std::vector<int>>& forms, const Folds& folds,
                                  double penalty, const Control& control) {
    return to_array(unlocked([&] { return engine().validate_forms(data, forms, folds, penalty, control); }));
  });
  module.def("validate_search",
             [](const HeldData& data, const SearchPlan& plan, const Folds& folds, const Control& control) {
               SearchedFolds found = unlocked([&] { return engine().validate_search(data, plan, folds, control); });
               std::vector<std::vector<std::vector<int>>> forms;
               for (std::vector<Subset>& subsets : found.subsets) {
                 forms.emplace_back();
                 for (Subset& subset : subsets) forms.back().push_back(std::move(subset.indices));
               }
               return py::make_tuple(to_array(found.predictions), forms);
             });
}

}  // namespace termwise::bindings
