#include <algorithm>
#include <cmath>
#include <numeric>

#include "c_api/handles.hpp"

using namespace termwise::c_api;

struct termwise_selector {
  std::unique_ptr<termwise::Selector> selector;
  std::size_t columns;
};

struct termwise_subsets {
  termwise::SearchResult result;
};

namespace {

// Refuses what only a fit can use, which would otherwise be ignored.
const termwise::Data& plain_data(const termwise_data* data) {
  require_argument(given(data, "data")->exposure.empty(), "only termwise_fit takes an exposure");
  for (const termwise::ColumnInfo& info : data->columns) {
    require_argument(info.levels == 0 && info.monotone == 0, "only termwise_fit takes levels and monotone columns");
  }
  return data->data;
}

// Puts predictions for the folds' test rows in the order of the table.
void write_by_row(const termwise_data& data, const std::vector<double>& held_out, double* predictions) {
  std::fill_n(predictions, data.data.values.rows, NAN);
  std::size_t at = 0;
  for (const std::vector<int>& block : data.folds.blocks) {
    for (int row : block) predictions[row] = held_out[at++];
  }
}

}  // namespace

termwise_status termwise_selector_create(const termwise_data* data, const termwise_options* options,
                                         termwise_selector** selector) {
  return create(selector, [&] {
    return new termwise_selector{termwise::engine().selector(plain_data(data), or_defaults(options).plan.selector),
                                 data->columns.size()};
  });
}

void termwise_selector_free(termwise_selector* selector) { delete selector; }

termwise_status termwise_selector_evaluate(const termwise_selector* selector, const int* columns, size_t count,
                                           double* weights, double* rss) {
  return guarded([&] {
    const termwise::Subset fit = given(selector, "selector")->selector->evaluate(copy_of(columns, count, "columns"));
    set_optional(rss, fit.rss);
    for (std::size_t j = 0; weights != nullptr && j < count; ++j) {
      const auto place = std::lower_bound(fit.indices.begin(), fit.indices.end(), columns[j]);
      weights[j] = fit.weights[place - fit.indices.begin()];
    }
  });
}

termwise_status termwise_selector_search(const termwise_selector* selector, const int* pool, size_t count,
                                         const termwise_options* options, termwise_subsets** subsets) {
  return create(subsets, [&] {
    std::vector<int> columns(given(selector, "selector")->columns);
    std::iota(columns.begin(), columns.end(), 0);
    if (pool != nullptr) columns = copy_of(pool, count, "pool");
    const termwise_options& chosen = or_defaults(options);
    return new termwise_subsets{selector->selector->search(columns, chosen.plan.search, control_of(chosen))};
  });
}

termwise_status termwise_search(const termwise_data* data, const termwise_options* options,
                                termwise_subsets** subsets) {
  return create(subsets, [&] {
    const termwise_options& chosen = or_defaults(options);
    return new termwise_subsets{termwise::engine().search(plain_data(data), chosen.plan, control_of(chosen))};
  });
}

void termwise_subsets_free(termwise_subsets* subsets) { delete subsets; }

termwise_status termwise_subsets_count(const termwise_subsets* subsets, size_t* count, int* stopped_early) {
  return guarded([&] {
    *given(count, "count") = given(subsets, "subsets")->result.best.size();
    set_optional(stopped_early, subsets->result.stopped_early);
  });
}

termwise_status termwise_subsets_get(const termwise_subsets* subsets, size_t index, size_t* size, const int** columns,
                                     const double** weights, double* rss) {
  return guarded([&] {
    require_below(index, given(subsets, "subsets")->result.best.size(), "index");
    const termwise::Subset& subset = subsets->result.best[index];
    set_optional(size, subset.indices.size());
    set_optional(columns, subset.indices.data());
    set_optional(weights, subset.weights.data());
    set_optional(rss, subset.rss);
  });
}

termwise_status termwise_validate_form(const termwise_data* data, const int* columns, size_t count,
                                       const termwise_options* options, double* predictions) {
  return guarded([&] {
    const termwise::Data& plain = plain_data(data);
    given(predictions, "predictions");
    const termwise_options& chosen = or_defaults(options);
    const auto held_out = termwise::engine().validate_forms(plain, {copy_of(columns, count, "columns")}, data->folds,
                                                            chosen.plan.selector.penalty, control_of(chosen));
    write_by_row(*data, held_out[0], predictions);
  });
}

termwise_status termwise_validate_search(const termwise_data* data, size_t max_terms, const termwise_options* options,
                                         double* predictions) {
  return guarded([&] {
    const termwise::Data& plain = plain_data(data);
    given(predictions, "predictions");
    require_argument(max_terms <= data->columns.size(), "max_terms exceeds the number of columns");
    const termwise_options& chosen = or_defaults(options);
    termwise::SearchPlan plan = chosen.plan;
    plan.search.max_terms = static_cast<int>(max_terms);
    const auto by_size = termwise::engine().validate_search(plain, plan, data->folds, control_of(chosen)).predictions;
    for (std::size_t size = 1; size <= max_terms; ++size) {
      write_by_row(*data, by_size.at(size), predictions + (size - 1) * plain.values.rows);
    }
  });
}
