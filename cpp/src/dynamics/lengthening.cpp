#include "dynamics/lengthening.hpp"

namespace termwise::dynamics {
namespace {

// A window is lost if its mean squared residual is so many times the median window's, and that of its own parts.
constexpr double kLostWindow = 5;
constexpr int kFewestWindows = 4;  // for the median to say what is usual
constexpr int kMostRepairs = 3;

// Of the solution's residuals on the window's rows, in units of these variances.
double mean_square(const Record& record, const Solution& solution, const Window& window, const Vec& variances) {
  double squares = 0, observed = 0;
  for (int row = window.first; row <= window.last; ++row) {
    for (int state = 0; state < record.states(); ++state) {
      if (record.weights(state, row) == 0) continue;
      const double residual = weighted_residual(record, solution.path, state, row);
      squares += residual * residual / variances[state];
      ++observed;
    }
  }
  return squares / observed;
}

// The longer windows, with those that are lost cut at the starts of the shorter ones.
std::vector<Window> repaired(const Record& record, const Solution& longer, const Solution& shorter) {
  std::vector<double> squares;
  for (const Window& window : longer.windows) squares.push_back(mean_square(record, longer, window, shorter.variances));
  const double usual = median_of(squares);
  std::vector<Window> windows;
  auto part = shorter.windows.begin();
  for (int w = 0; w < count(squares); ++w) {
    const Window& window = longer.windows[w];
    windows.push_back(window);
    if (squares[w] <= kLostWindow * std::max(usual, mean_square(record, shorter, window, shorter.variances))) continue;
    for (; part != shorter.windows.end() && part->first < window.last; ++part) {
      if (part->first <= window.first) continue;
      windows.back().last = part->first - 1;
      windows.push_back({window.run, part->first, window.last});
    }
  }
  return windows;
}

}  // namespace

void lengthen(const Record& record, Solution& solution, double span, Monitor& monitor, const RefineOptions& options) {
  while (solution.exists() && solution.span < span) {
    solution.span = std::min(span, kSpanFactor * solution.span);
    std::vector<Window> windows = windows_of(record, solution.span);
    if (windows == solution.windows) continue;
    const Solution shorter = solution;
    for (int repairs = 0;; ++repairs) {
      solution.windows = std::move(windows);
      refine(record, solution, monitor, options);
      if (!solution.exists() || count(solution.windows) < kFewestWindows || repairs == kMostRepairs) break;
      windows = repaired(record, solution, shorter);
      if (windows == solution.windows) break;
      solution = shorter;
    }
  }
}

}  // namespace termwise::dynamics
