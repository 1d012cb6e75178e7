// A fold's moments are the totals less those of the blocks it leaves out, and each vector lane solves one fold.
#include "scoring/fixed_folds.hpp"

#include <map>

#include "linalg/design.hpp"
#include "linalg/ridge.hpp"
#include "runtime/checks.hpp"
#include "scoring/folds.hpp"

namespace termwise {
namespace {

// The pairs of columns whose products some form needs. The target is one more column, and the constant 1 another.
struct Pairs {
  Pairs(const std::vector<Indices>& forms, int columns) : target(columns), one(columns + 1) {
    for (int j = 0; j <= one; ++j) add(j, one);
    for (int j = 0; j <= target; ++j) add(j, target);
    for (int j = 0; j < target; ++j) add(j, j);
    for (const Indices& form : forms) {
      Indices& entries = triangles.emplace_back();
      for (int a = 0; a < count(form); ++a) {
        for (int b = 0; b <= a; ++b) entries.push_back(add(form[a], form[b]));
      }
    }
  }
  int sum(int column) const { return column; }
  int moment(int column) const { return one + 1 + column; }
  int square(int column) const { return 2 * one + 1 + column; }

  int target, one;
  std::vector<std::pair<int, int>> list;
  std::vector<Indices> triangles;  // for each form, its Gram matrix's lower triangle by rows

 private:
  int add(int a, int b) {
    const auto [entry, fresh] = known_.emplace(std::minmax(a, b), count(list));
    if (fresh) list.push_back(entry->first);
    return entry->second;
  }
  std::map<std::pair<int, int>, int> known_;
};

// Weighted sums of products about `origin`, one for each pair.
struct Moments {
  Vec origin;
  Vec sums;
};

class FormValidator {
 public:
  FormValidator(const Data& data, const std::vector<Indices>& forms, const Folds& folds, double penalty)
      : data_(data),
        forms_(forms),
        folds_(folds),
        penalty_(penalty),
        pairs_(forms, static_cast<int>(data.values.columns)),
        offsets_(test_offsets(folds)),
        shared_(folds.blocks.size()) {}

  std::vector<std::vector<double>> run(Monitor& monitor) {
    total_ = centred_moments(iota(data_.values.rows));
    Indices uses(folds_.blocks.size());
    for (const Folds::Fold& fold : folds_.folds) {
      ++uses[fold.left_out];
      if (fold.also_left_out >= 0) ++uses[fold.also_left_out];
    }
    std::size_t bytes = 0;
    for (int& used : uses) used = used > 1 && (bytes += 8 * pairs_.list.size()) < SelectorOptions{}.memory_bytes;
    monitor.parallel_for(count(uses), [&](int block) {
      if (uses[block]) add_rows(folds_.blocks[block], total_.origin, 1, shared_[block].setZero(total_.sums.size()));
    });

    predictions_.assign(forms_.size(), std::vector<double>(offsets_.back()));
    const int batches = (count(folds_.folds) + kLanes - 1) / kLanes;
    monitor.expect(batches);
    monitor.parallel_for(batches, [&](int batch) {
      solve_batch(batch * kLanes, monitor);
      monitor.advance();
    });
    monitor.finish();
    return std::move(predictions_);
  }

 private:
  double value(int row, int column) const {
    return column < pairs_.target ? data_.values(row, column) : column == pairs_.target ? data_.target[row] : 1;
  }
  double weight(int row) const { return data_.weights.empty() ? 1 : data_.weights[row]; }

  void add_rows(const Indices& rows, const Vec& origin, double sign, Vec& sums) const {
    constexpr int kChunk = 128;
    Mat chunk(round_up(std::min(count(rows), kChunk), kLanes), pairs_.one + 1);
    for (int first = 0; first < count(rows); first += kChunk) {
      const int size = std::min(kChunk, count(rows) - first);
      chunk.setZero();
      for (int i = 0; i < size; ++i) {
        const int row = rows[first + i];
        const double root = std::sqrt(weight(row));
        for (int j = 0; root > 0 && j <= pairs_.one; ++j) chunk(i, j) = root * (value(row, j) - origin[j]);
      }
      for (int p = 0; p < count(pairs_.list); ++p) {
        const double *a = &chunk(0, pairs_.list[p].first), *b = &chunk(0, pairs_.list[p].second);
        if (size == 1) {
          sums[p] += sign * *a * *b;
          continue;
        }
        Pack product{};
        for (int i = 0; i < size; i += kLanes) product += load(a + i) * load(b + i);
        sums[p] += sign * sum(product);
      }
    }
  }

  Moments centred_moments(const Indices& rows) const {
    const Sample sample(data_, rows);
    Moments result{Vec::Zero(pairs_.one + 1), Vec::Zero(count(pairs_.list))};
    Vec column(sample.size());
    for (int j = 0; j <= pairs_.target; ++j) {
      for (int i = 0; i < sample.size(); ++i) column[i] = value(sample.rows[i], j);
      const Scale scale = standardise(sample, column.data(), column.data());
      if (!std::isfinite(scale.spread)) reject_column(j);
      result.origin[j] = scale.mean;
    }
    add_rows(sample.rows, result.origin, 1, result.sums);
    return result;
  }

  Moments fold_moments(const Folds::Fold& fold) const {
    Moments result = total_;
    for (int block : {fold.left_out, fold.also_left_out}) {
      if (block < 0) continue;
      if (shared_[block].size() > 0) {
        result.sums -= shared_[block];
      } else {
        add_rows(folds_.blocks[block], total_.origin, -1, result.sums);
      }
    }
    if (fold.also_left_out >= 0) add_rows(folds_.blocks[fold.test], total_.origin, 1, result.sums);

    const double total = result.sums[pairs_.sum(pairs_.one)];
    bool safe = total > kCancellationGuard * total_.sums[pairs_.sum(pairs_.one)];
    for (int j = 0; safe && j <= pairs_.target; ++j) {
      const int square = j < pairs_.target ? pairs_.square(j) : pairs_.moment(j);
      const double first = result.sums[pairs_.sum(j)];
      safe = result.sums[square] - first * first / total >= kCancellationGuard * total_.sums[square];
    }
    return safe ? result : centred_moments(Split(folds_, fold, data_.values.rows).training);
  }

  void solve_batch(int first, Monitor& monitor) {
    const int lanes = std::min(kLanes, count(folds_.folds) - first);
    std::vector<Pack> sums(pairs_.list.size()), origin(pairs_.one), shift(pairs_.one), unit(pairs_.one);
    Moments moments;
    for (int lane = 0; lane < kLanes; ++lane) {
      monitor.check();
      if (lane < lanes) moments = fold_moments(folds_.folds[first + lane]);
      for (int p = 0; p < count(sums); ++p) sums[p][lane] = moments.sums[p];
      for (int j = 0; j < pairs_.one; ++j) origin[j][lane] = moments.origin[j];
    }

    // From sums about the origin to the Gram entries of standardised columns.
    const Pack total = sums[pairs_.sum(pairs_.one)];
    for (int j = 0; j <= pairs_.target; ++j) shift[j] = sums[pairs_.sum(j)] / total;
    unit[pairs_.target] = broadcast(1);
    for (int j = 0; j < pairs_.target; ++j) {
      const Pack variance = sums[pairs_.square(j)] / total - shift[j] * shift[j];
      for (int lane = 0; lane < kLanes; ++lane) {
        unit[j][lane] = is_constant(origin[j][lane], variance[lane]) ? 0 : 1 / std::sqrt(variance[lane]);
      }
    }
    for (int p = pairs_.moment(0); p < count(sums); ++p) {
      const auto [a, b] = pairs_.list[p];
      sums[p] = (sums[p] - total * shift[a] * shift[b]) * unit[a] * unit[b];
    }

    std::vector<Pack> factor, weights, scratch;
    for (int f = 0; f < count(forms_); ++f) {
      const Indices& form = forms_[f];
      const int size = count(form);
      factor.resize(size * size), weights.resize(size), scratch.resize(size);
      const int* entry = pairs_.triangles[f].data();
      for (int a = 0; a < size; ++a) {
        for (int b = 0; b <= a; ++b) factor[a * size + b] = sums[*entry++];
        factor[a * size + a] = total + penalty_;  // also for a constant column, whose weight then comes out as 0
        weights[a] = sums[pairs_.moment(form[a])];
      }
      const Pack least = factor_ldlt(factor.data(), size, scratch.data());
      solve_ldlt(factor.data(), size, size, weights.data());
      for (int lane = 0; lane < lanes; ++lane) {
        if (!(least[lane] > kNegligiblePivot)) rescue(f, sums, lane, weights);
      }
      for (int a = 0; a < size; ++a) weights[a] *= unit[form[a]];
      for (int lane = 0; lane < lanes; ++lane) {
        double* out = predictions_[f].data() + offsets_[first + lane];
        for (int row : folds_.blocks[folds_.folds[first + lane].test]) {
          double change = shift[pairs_.target][lane];
          for (int a = 0; a < size; ++a) {
            change += weights[a][lane] * (data_.values(row, form[a]) - origin[form[a]][lane] - shift[form[a]][lane]);
          }
          *out++ = origin[pairs_.target][lane] + change;
        }
      }
    }
  }

  void rescue(int f, const std::vector<Pack>& sums, int lane, std::vector<Pack>& weights) const {
    const int size = count(forms_[f]);
    Mat gram(size, size);
    Vec moments(size);
    const int* entry = pairs_.triangles[f].data();
    for (int a = 0; a < size; ++a) {
      for (int b = 0; b <= a; ++b) gram(a, b) = gram(b, a) = sums[*entry++][lane];
      moments[a] = sums[pairs_.moment(forms_[f][a])][lane];
    }
    const Vec solved = solve_ridge(gram, moments, penalty_);
    for (int a = 0; a < size; ++a) weights[a][lane] = solved[a];
  }

  const Data& data_;
  const std::vector<Indices>& forms_;
  const Folds& folds_;
  const double penalty_;
  const Pairs pairs_;
  const std::vector<Index> offsets_;
  Moments total_;
  std::vector<Vec> shared_;  // the sums of blocks that several folds leave out
  std::vector<std::vector<double>> predictions_;
};

}  // namespace

std::vector<std::vector<double>> validate_forms(const Data& data, const std::vector<Indices>& forms, const Folds& folds,
                                                double penalty, Monitor& monitor) {
  require_valid(data);
  require_valid(folds, data);
  require_penalty(penalty);
  for (const Indices& form : forms) require_indices(form, data.values.columns, "form");
  return FormValidator(data, forms, folds, penalty).run(monitor);
}

}  // namespace termwise
