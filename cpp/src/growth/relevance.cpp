#include "growth/relevance.hpp"

namespace termwise {
namespace {

constexpr double kFarOut = 3;  // standard deviations; further values would let one row speak for a column

// What a cubic in the column explains of the residual, and a line of the residual's size.
double curve_merit(const Regression& regression, int column, const Arr& signal, const Arr& unevenness) {
  const Feature& feature = regression.sample.features[column];
  const Arr z = ((regression.columns[column] - feature.mean) / feature.spread).max(-kFarOut).min(kFarOut);
  const double line = (z * signal).sum(), bowl = (z.square() * signal).sum();
  const double bend = (z * (z.square() - 2) * signal).sum(), fan = (z * unevenness).sum();
  return line * line + bowl * bowl + bend * bend + fan * fan;
}

// The most that one level's indicator explains of the residual.
double level_merit(const Regression& regression, int column, const Arr& signal) {
  const int levels = regression.sample.leaf(column).info.levels;
  Arr sums = Arr::Zero(levels), shares = Arr::Constant(levels, std::numeric_limits<double>::min());
  for (int i = 0; i < regression.sample.size(); ++i) {
    const auto level = static_cast<Index>(regression.columns[column][i]);
    sums[level] += signal[i];
    shares[level] += regression.weights[i];
  }
  return (sums.square() / shares).maxCoeff();
}

}  // namespace

Indices leading_columns(const Regression& regression, const Model& model, int most,
                        const std::function<bool(int)>& eligible) {
  const SearchSample& sample = regression.sample;
  const Arr signal = model.residual * regression.sqrt_weights;
  Arr unevenness = model.residual.square() - model.rss * regression.weights;
  const double norm = (regression.sqrt_weights > 0).select(unevenness / regression.sqrt_weights, 0).matrix().norm();
  unevenness *= std::sqrt(model.rss) / (norm + kExactError);

  std::vector<double> merits(sample.width(), -kInfinity);
  int usable = 0;
  for (int j = 0; j < count(merits); ++j) {
    if (!(sample.features[j].spread > 0 && sample.features[j].high > sample.features[j].low) || !eligible(j)) continue;
    ++usable;
    merits[j] = sample.leaf(j).info.levels > 0 ? level_merit(regression, j, signal)
                                               : curve_merit(regression, j, signal, unevenness);
  }
  for (int t = 0; t < model.size(); ++t) {
    for (int j : sample.read_by({model.terms[t]->product}))
      merits[j] += model.weights[t] * model.weights[t] + model.rss;
  }
  return top(merits, std::min(most, usable));
}

}  // namespace termwise
