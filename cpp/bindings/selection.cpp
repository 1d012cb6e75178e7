#include "bindings.hpp"

// A subset crosses as a tuple of its indices, weights and rss, which costs a fraction of what a bound object does.
template <>
struct pybind11::detail::type_caster<termwise::Subset> {
  static constexpr auto name = const_name("tuple");
  static handle cast(const termwise::Subset& subset, return_value_policy, handle) {
    tuple indices(subset.indices.size());
    array_t<double> weights(static_cast<ssize_t>(subset.weights.size()));
    for (std::size_t j = 0; j < subset.indices.size(); ++j) indices[j] = int_(subset.indices[j]);
    std::copy(subset.weights.begin(), subset.weights.end(), weights.mutable_data());
    return pybind11::make_tuple(std::move(indices), std::move(weights), subset.rss).release();
  }
};

namespace termwise::bindings {
namespace {

py::tuple pickled(const Selector& selector) {
  const SelectorSnapshot saved = unlocked([&] { return selector.snapshot(); });
  return py::make_tuple(saved.rows, to_array(saved.columns), saved.moments, saved.target_squares, saved.total_weight,
                        saved.groups, saved.options.penalty, saved.options.max_correlation, saved.options.memory_bytes);
}

std::unique_ptr<Selector> unpickled(const py::tuple& state) {
  const auto columns = state[1].cast<py::array_t<double, py::array::c_style | py::array::forcecast>>();
  return engine().restore_selector({state[0].cast<std::ptrdiff_t>(),
                                    {columns.data(), columns.data() + columns.size()},
                                    state[2].cast<std::vector<double>>(),
                                    state[3].cast<double>(),
                                    state[4].cast<double>(),
                                    state[5].cast<std::vector<int>>(),
                                    {state[6].cast<double>(), state[7].cast<double>(), state[8].cast<std::size_t>()}});
}

}  // namespace

void bind_selection(py::module_& module) {
  using Indices = std::vector<int>;
  py::class_<SearchResult>(module, "SearchResult")
      .def_readonly("best", &SearchResult::best)
      .def_readonly("runners_up", &SearchResult::runners_up)
      .def_readonly("stopped_early", &SearchResult::stopped_early);
  py::class_<SelectorOptions>(module, "SelectorOptions")
      .def(py::init<double, double, std::size_t>(), "penalty"_a, "max_correlation"_a, "memory_bytes"_a);
  py::enum_<Strategy>(module, "Strategy").value("classic", Strategy::classic).value("thorough", Strategy::thorough);
  py::class_<SearchOptions>(module, "SearchOptions")
      .def(py::init<Strategy, int, int, int, int, int, Indices, std::vector<double>, Indices>(), "strategy"_a,
           "max_terms"_a, "beam_width"_a, "candidates"_a, "refine_rounds"_a, "runners_up"_a, "required"_a, "costs"_a,
           "signs"_a);
  py::class_<SearchPlan>(module, "SearchPlan")
      .def(py::init<int, SelectorOptions, SearchOptions>(), "pool_size"_a, "selector"_a, "search"_a);

  py::class_<Selector>(module, "Selector")
      .def(py::init([](const HeldData& data, const SelectorOptions& options) {
        return unlocked([&] { return engine().selector(data, options); });
      }))
      .def(py::pickle(&pickled, &unpickled))
      .def("evaluate", &Selector::evaluate, Unlocked())
      .def("search", &Selector::search, Unlocked());

  module.def("correlations", [](const HeldData& data, const Control& control) {
    const Correlations found = unlocked([&] { return engine().correlations(data, control); });
    return py::make_tuple(to_array(found.pearson), to_array(found.spearman));
  });
  module.def(
      "screen",
      [](const HeldData& data, int keep, double linear_gap, const Control& control) {
        return engine().screen(data, {keep, linear_gap}, control);
      },
      Unlocked());
  module.def("fit_forms", [](Array values, const std::vector<Indices>& forms, double penalty) {
    const Matrix matrix = view(values);
    return unlocked([&] { return engine().fit_forms(matrix, forms, penalty); });
  });
  module.def("distinct_columns", [](Array values, const Control& control) {
    const Matrix matrix = view(values);
    return unlocked([&] { return engine().distinct_columns(matrix, control); });
  });
  module.def(
      "search",
      [](const HeldData& data, const SearchPlan& plan, const Control& control) {
        int pool_size = 0;
        SearchResult result = engine().search(data, plan, control, &pool_size);
        return std::make_pair(std::move(result), pool_size);
      },
      Unlocked());
}

}  // namespace termwise::bindings
