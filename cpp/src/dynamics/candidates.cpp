#include "dynamics/candidates.hpp"

#include "dynamics/lengthening.hpp"
#include "dynamics/prices.hpp"
#include "dynamics/residuals.hpp"

namespace termwise::dynamics {
namespace {

// In deviance for each observation: what a rough fit may still gain, and more than any proposal expects to lose.
constexpr double kRoughMargin = 0.05, kAstrayMargin = 0.2;

// Of one window's starting state.
double start_price(const Record& record, const Solution& solution) {
  double price = 0;
  for (int state = 0; state < record.states(); ++state) {
    const double variance = solution.variances[state % (record.states() / record.order)];
    price += constant_price(record.observations() / count(solution.windows) / variance, 1);
  }
  return price;
}

}  // namespace

Candidates::Candidates(const Record& record, const Library& library, double span, Monitor& monitor)
    : record_(&record),
      library_(&library),
      monitor_(&monitor),
      span_(span),
      usual_windows_(count(windows_of(record, span))) {
  add({});
}

Solution Candidates::fresh_fit(const Form& rates) const {
  const Record& record = *record_;
  const double observations = record.observations();
  Solution fit = solution_from(record, rates, record.smoothed, empty() ? span_ : kShortestSpan * record.time_scale);
  RefineOptions rough;
  rough.steps = 4;
  rough.negligible = 0.01 * observations;
  refine(record, fit, *monitor_, rough);
  if (empty()) return fit;
  // Longer windows can only fit worse, and a large record makes them dear to try.
  if (observations > kSmallRecord && fit.deviance > best().solution.deviance + kRoughMargin * observations) return {};
  lengthen(record, fit, span_ / kSpanFactor, *monitor_, rough);
  if (fit.exists() && fit.windows == windows_of(record, span_)) refine(record, fit, *monitor_);
  lengthen(record, fit, span_, *monitor_);
  return fit;
}

void Candidates::add(Model model, const Solution* like) {
  const auto place = [](const Entry& entry) { return std::pair{entry.state, entry.index}; };
  std::stable_sort(model.begin(), model.end(), [&](const Entry& a, const Entry& b) { return place(a) < place(b); });
  std::vector<std::pair<int, int>> key;
  for (const Entry& entry : model) key.push_back(place(entry));
  if (!tried_.insert(std::move(key)).second) return;

  const Record& record = *record_;
  const double observations = record.observations();
  const Form rates = rates_of(record, model);
  Solution solution;
  if (like) {
    solution = *like;
    solution.rates = rates;
    refine(record, solution, *monitor_);
  }
  if (!like || !(solution.deviance < like->deviance + kAstrayMargin * observations)) {
    if (Solution fresh = fresh_fit(rates); fresh.deviance < solution.deviance) solution = std::move(fresh);
  }
  if (!solution.exists()) return;
  const Vec constants = constants_of(solution.rates).values();
  if (solution.information.size() != constants.size()) return;  // its derivatives are undefined
  read_constants(model, solution.rates);
  double price =
      form_price(*library_, model) + (count(solution.windows) - usual_windows_) * start_price(record, solution);
  for (int i = 0; i < constants.size(); ++i) {
    price += constant_price(constants[i] * constants[i] * solution.information[i], observations);
  }
  const SerialCorrelation serial = serial_correlation(record, solution);
  independence_ = std::max(independence_, effective_share(serial.of_innovations));
  fitted_.push_back({std::move(model), std::move(solution), serial.deviance, price});
}

Indices Candidates::ranking(int size) const {
  std::vector<double> merits;
  for (const Candidate& candidate : fitted_) merits.push_back(-description_length(candidate));
  return top(merits, size);
}

int Candidates::closest() const {
  std::vector<double> merits;
  for (const Candidate& candidate : fitted_) merits.push_back(-0.5 * candidate.solution.deviance - candidate.price);
  return top(merits, 1)[0];
}

void Candidates::forget_explored() {
  for (Candidate& candidate : fitted_) candidate.is_explored = false;
}

bool lengthen_if_better(const Record& record, Solution& solution, Monitor& monitor) {
  const double share = effective_share(serial_correlation(record, solution).of_residuals);
  const auto length_of = [&](const Solution& fit) {
    return 0.5 * share * fit.deviance + count(fit.windows) * start_price(record, fit);
  };
  Solution longer = solution;
  RefineOptions options;
  if (record.observations() > kSmallRecord) options.steps = 4;
  lengthen(record, longer, kSpanFactor * solution.span, monitor, options);
  if (!(length_of(longer) <= length_of(solution))) return false;
  solution = std::move(longer);
  return true;
}

}  // namespace termwise::dynamics
