// Options go by name, so that a new one changes no structure that a compiled program relies on. The core checks their
// ranges when it uses them.
#include <cmath>
#include <sstream>

#include "c_api/handles.hpp"
#include "text/spelling.hpp"

using namespace termwise::c_api;

namespace {

double whole(double value, const std::string& name, double most) {
  require_argument(value >= 0 && value <= most && value == std::floor(value),
                   name + " must be a whole number from 0 to " + termwise::number_text(most));
  return value;
}

void set_number(termwise_options& options, const std::string& name, double value) {
  constexpr double kMostExact = 0x1p53;
  termwise::FitOptions& fit = options.fit;
  termwise::SearchOptions& search = options.plan.search;
  const auto count = [&] { return static_cast<int>(whole(value, name, std::numeric_limits<int>::max())); };
  const auto flag = [&] { return whole(value, name, 1) == 1; };
  // clang-format off
  if (name == "threads") options.control.threads = count();
  else if (name == "time_limit") options.control.time_limit = value;
  else if (name == "penalty") fit.penalty = options.plan.selector.penalty = value;
  else if (name == "max_terms") fit.max_terms = search.max_terms = count();
  else if (name == "terms") fit.terms = count();
  else if (name == "max_term_size") fit.max_term_size = count();
  else if (name == "intercept") fit.intercept = flag();
  else if (name == "grow") fit.grow = flag();
  else if (name == "one_term_per_combination") fit.one_term_per_combination = flag();
  else if (name == "effort") fit.effort = value;
  else if (name == "folds") fit.folds = count();
  else if (name == "seed") fit.seed = static_cast<std::uint64_t>(whole(value, name, kMostExact));
  else if (name == "sample_rows") fit.sample_rows = count();
  else if (name == "pool_size") options.plan.pool_size = count();
  else if (name == "max_correlation") options.plan.selector.max_correlation = value;
  else if (name == "beam_width") search.beam_width = count();
  else if (name == "candidates") search.candidates = count();
  else if (name == "refine_rounds") search.refine_rounds = count();
  else throw std::invalid_argument("no option that takes a number is named '" + name + "'");
  // clang-format on
}

template <class Enumeration, class Choices>
Enumeration choose(const Choices& choices, const std::string& name, const std::string& value) {
  std::string listed;
  for (std::size_t at = 0; at < choices.size(); ++at) {
    if (value == choices[at]) return static_cast<Enumeration>(at);
    termwise::append(listed, ", ", choices[at]);
  }
  throw std::invalid_argument(name + " must be one of " + listed + "; not '" + value + "'");
}

void set_text(termwise_options& options, const std::string& name, const std::string& value) {
  termwise::FitOptions& fit = options.fit;
  if (name == "loss") {
    fit.loss =
        value == "auto" ? std::nullopt : std::optional(choose<termwise::Loss>(termwise::kLossNames, name, value));
  } else if (name == "transform") {
    fit.transform = value == "auto"
                        ? std::nullopt
                        : std::optional(choose<termwise::Transform>(termwise::kTransformNames, name, value));
  } else if (name == "strategy") {
    options.plan.search.strategy = choose<termwise::Strategy>(std::array{"classic", "thorough"}, name, value);
  } else if (name == "operators") {
    std::istringstream words(value);
    const std::vector<std::string> known = termwise::FitOptions{}.operators;
    std::vector<std::string> chosen;
    for (std::string word; words >> word;) chosen.push_back(known[choose<std::size_t>(known, "an operator", word)]);
    fit.operators = std::move(chosen);
  } else {
    throw std::invalid_argument("no option that takes text is named '" + name + "'");
  }
}

}  // namespace

const termwise_options& termwise::c_api::or_defaults(const termwise_options* options) {
  static const termwise_options defaults;
  return options != nullptr ? *options : defaults;
}

termwise_status termwise_options_create(termwise_options** options) {
  return create(options, [] { return new termwise_options; });
}

void termwise_options_free(termwise_options* options) { delete options; }

termwise_status termwise_options_set_number(termwise_options* options, const char* name, double value) {
  return guarded([&] { set_number(*given(options, "options"), given(name, "name"), value); });
}

termwise_status termwise_options_set_text(termwise_options* options, const char* name, const char* value) {
  return guarded([&] { set_text(*given(options, "options"), given(name, "name"), given(value, "value")); });
}

termwise_status termwise_options_set_required(termwise_options* options, const int* columns, size_t count) {
  return guarded([&] { given(options, "options")->plan.search.required = copy_of(columns, count, "columns"); });
}

termwise_status termwise_options_set_callback(termwise_options* options, termwise_callback callback, void* context) {
  return guarded([&] {
    given(options, "options")->callback = callback;
    options->context = context;
  });
}
