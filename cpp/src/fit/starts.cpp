#include "fit/starts.hpp"

#include "fit/objectives.hpp"
#include "forms/forms.hpp"

namespace termwise {
namespace {

constexpr int kStartRows = kPilotRows / 2;  // show a curve's shape, and its constants are tuned later on all
constexpr int kColumnsBeside = 8;           // that may explain the rest of the target meanwhile

bool has_constants(const Product& term) { return count_free_constants(term) > 0; }
bool has_constants(const Form& terms) {
  return std::any_of(terms.begin(), terms.end(), [](const Product& term) { return has_constants(term); });
}

// The plain columns that the terms do not read.
Form columns_beside(const SearchSample& sample, const Form& terms) {
  const Indices read = columns_in(terms);
  Form beside;
  for (int j = 0; j < sample.width() && count(beside) < std::min(kColumnsBeside, sample.size() / kColumnsBeside); ++j) {
    if (sample.features[j].number && !contains(read, j)) beside.push_back({column_factor(j)});
  }
  return beside;
}

}  // namespace

std::optional<Problem> with_starts(const Problem& problem, const Indices& rows, Monitor& monitor) {
  if (!has_constants(problem.required) && !has_constants(problem.extra)) return {};
  const SearchSample sample(problem, rows, kStartRows);
  const Objective objective = growth_objectives(sample)[0];
  const WorkingProblem working = objective.linearise(sample.targets, objective.start(sample.targets));
  const auto start = [&](Form& terms, Form beside) {
    for (Product& column : columns_beside(sample, terms)) beside.push_back(std::move(column));
    return find_starts(terms, beside, sample.columns, working, problem.options.started, problem.options.intercept,
                       monitor);
  };
  Problem started = problem;
  const bool is_defined = !has_constants(started.required) || start(started.required, {});
  for (Product& term : started.extra) {
    Form alone{term};
    if (is_defined && has_constants(term) && start(alone, started.required)) term = alone[0];
  }
  return started;
}

}  // namespace termwise
