#include "laws/view.hpp"

#include "linalg/interleaved.hpp"

namespace termwise::laws {

View::View(const Subject& about, Indices rows, const Arr& weights)
    : subject(about), columns({}, 0), size_(count(rows)) {
  const SearchSample& sample = subject.sample();
  rows.resize(round_up(size_, InterleavedColumns::kRowMultiple), rows[0]);
  Indices loaded;
  for (int column : subject.columns) {
    loaded.push_back(sample.unshifted(column));
    if (sample.shifted(column) != loaded.back()) loaded.push_back(sample.shifted(column));
  }
  prices = Prices::among(count(subject.columns));
  values_ = sample.values(rows, loaded);
  std::vector<const double*> pointers(sample.columns.size());
  logarithms.resize(pointers.size());
  divides_.resize(pointers.size());
  for (int j = 0; j < count(loaded); ++j) {
    const int column = loaded[j];
    const auto values = values_.col(j).array() = subject.in_units(values_.col(j), subject.unit_of(column));
    pointers[column] = &values_(0, j);
    logarithms[column] = (values == 0).select(0, values.abs().log());
    divides_[column] = (sample.columns[column] != 0).all();
  }
  columns = Columns(std::move(pointers), count(rows));

  response = subject.response(rows);
  Arr shares = weights(rows);
  shares.tail(count(rows) - size_).setZero();
  shares = subject.in_units(shares / shares.sum(), 1);
  const double mean = problem().options.intercept ? (response * shares).sum() : 0;
  sqrt_weights = shares.sqrt();
  sqrt_weights /= ((response - mean) * sqrt_weights).matrix().stableNorm();
  target = response * sqrt_weights;
  for (const Arr& values : subject.tangents) given.push_back(values(rows) * sqrt_weights);
  if (subject.units == Units::own && subject.regression->objective.transform == Transform::identity)
    exact_error = exact_level((problem().recording.variance(response) * sqrt_weights.square()).sum());
}

}  // namespace termwise::laws
