#include "laws/view.hpp"

namespace termwise::laws {

View::View(const Subject& about, Indices rows, const Arr& weights)
    : subject(about), columns({}, 0), size_(count(rows)) {
  const SearchSample& sample = subject.sample();
  rows.resize(round_up(size_, std::max(kLanes, 4)), rows[0]);
  values_ = sample.values(rows, subject.columns);
  std::vector<const double*> pointers(sample.columns.size());
  logarithms.resize(pointers.size());
  divides_.resize(pointers.size());
  for (int j = 0; j < count(subject.columns); ++j) {
    const int column = subject.columns[j];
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
  roots = shares.sqrt();
  roots /= ((response - mean) * roots).matrix().stableNorm();
  target = response * roots;
  for (const Arr& values : subject.given) given.push_back(values(rows) * roots);
}

}  // namespace termwise::laws
