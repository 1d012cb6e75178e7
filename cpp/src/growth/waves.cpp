// exp(i (p a b + q a + r b)) is a product of three one-frequency tables, so a whole grid of frequencies is one matrix
// product. Columns a and b are standardised here.
#include <complex>
#include <map>

#include "growth/moves.hpp"

namespace termwise {
namespace {

constexpr int kSteps = 7;  // of q and r, on each side of 0; p has one fewer, from 0
constexpr double kStep = 0.55, kBendStep = 0.35;
constexpr int kFineSteps = 160;         // for a single column; the leading one gets more once the rest is modelled
constexpr int kPairRows = 256;          // show a wave that explains a twentieth of what is left
constexpr double kNoisePeak = 12;       // in chi-square: noise gives peaks up to this
constexpr double kSumPreference = 0.7;  // a sum is plainer than a product, and is tried with this share of its power

struct Phasor {
  Arr re, im;
  // Both must have a multiple of kLanes rows.
  Phasor& operator*=(const Phasor& other) {
    for (Index i = 0; i < re.size(); i += kLanes) {
      const Pack a = load(&re[i]), b = load(&im[i]), c = load(&other.re[i]), d = load(&other.im[i]);
      store(&re[i], a * c - b * d), store(&im[i], a * d + b * c);
    }
    return *this;
  }
};

// start * exp(i m angle) for m from 0 to size - 1.
std::vector<Phasor> turns(Phasor start, const Arr& angle, int size) {
  const Phasor turn{angle.cos(), angle.sin()};
  std::vector<Phasor> result{std::move(start)};
  while (count(result) < size) result.emplace_back(Phasor(result.back())) *= turn;
  return result;
}

Pointers parts(const std::vector<Phasor>& phasors) {
  Pointers result;
  for (const Phasor& phasor : phasors) result.push_back(phasor.re.data()), result.push_back(phasor.im.data());
  return result;
}

struct Peak {
  double power;
  Terms rest;
  Factor wave;  // without its phase
};

class WaveSearch {
 public:
  WaveSearch(const Regression& regression, const Model& model, bool afresh, int rows)
      : regression_(regression), model_(model), afresh_(afresh), length_(std::min<Index>(regression.length(), rows)) {}

  void single(int a, int steps) {
    const Model rest = making_way({a});
    const Arr angle = kBendStep * standard(a);
    const Phasor turn{angle.cos(), angle.sin()};
    Phasor phasor{signal(rest), Arr::Zero(length_)};
    // Rows on a grid cannot tell a frequency from its aliases, so the scan stops at half a turn per gap.
    const SearchSample& sample = regression_.sample;
    const double gap = std::max(sample.spacing(a), sample.box[a].width() / std::min<double>(sample.size(), length_));
    const double highest = kPi * sample.features[a].spread / gap;
    double best = 0, rate = 0;
    for (int m = 1; m < steps && m * kBendStep < highest; ++m) {
      phasor *= turn;
      const double power = std::norm(std::complex(phasor.re.sum(), phasor.im.sum()));
      if (power > best) best = power, rate = m * kBendStep;
    }
    if (rate > 0)
      note(best, rest, applied(Function::sin, kNone, rate / regression_.sample.features[a].spread, {column_factor(a)}));
  }

  void pair(int a, int b) {
    const Model rest = making_way({a, b});
    // A wave in `a` and its mirror image share their cosine and sine, so only those are multiplied out.
    const Pointers waves = parts(table(a));
    const std::vector<Phasor> bent =
        turns({signal(rest), Arr::Zero(length_)}, kBendStep * standard(a) * standard(b), kSteps - 1);
    std::vector<Mat> sums;
    Mat left(length_, 2 * count(waves));
    for (const Phasor& phasor : bent) {
      for (int w = 0; w < count(waves); ++w) {
        left.col(2 * w).array() = phasor.re * Eigen::Map<const Arr>(waves[w], length_);
        left.col(2 * w + 1).array() = phasor.im * Eigen::Map<const Arr>(waves[w], length_);
      }
      sums.push_back(dots(pointers_to(left), parts(table(b)), length_));
    }
    struct Cell {
      double power, p, q, r;
    } best[2] = {};  // of sums, and of products
    for (int bend = 0; bend < count(sums); ++bend) {
      for (int q = -kSteps; q <= kSteps; ++q) {
        for (int r = -kSteps; r <= kSteps; ++r) {
          // The sums with the cosine and the sine in `a`, by those in `b`.
          const auto cell = sums[bend].block<4, 2>(4 * std::abs(q), 2 * std::abs(r));
          const double u = q < 0 ? -1 : 1, v = r < 0 ? -1 : 1;
          const double re = cell(0, 0) - u * cell(3, 0) - v * (cell(1, 1) + u * cell(2, 1));
          const double im = cell(1, 0) + u * cell(2, 0) + v * (cell(0, 1) - u * cell(3, 1));
          if (const double power = re * re + im * im; (bend > 0 || q * r != 0) && power > best[bend > 0].power)
            best[bend > 0] = {power, bend * kBendStep, q * kStep, r * kStep};
        }
      }
    }
    const Feature &first = regression_.sample.features[a], &second = regression_.sample.features[b];
    if (const Cell& cell = best[0]; cell.power > kSumPreference * best[1].power) {
      Factor wave = applied(Function::sin, kNone, cell.q / first.spread, {column_factor(a)});
      wave.addends.push_back({cell.r / second.spread, {column_factor(b)}, true});
      note(cell.power, rest, wave);
    }
    if (const Cell& cell = best[1]; cell.power > 0) {
      note(cell.power, rest,
           applied(Function::sin, kNone, cell.p / (first.spread * second.spread),
                   {shifted(a, (cell.r / cell.p) * first.spread - first.mean),
                    shifted(b, (cell.q / cell.p) * second.spread - second.mean)}));
    }
  }

  std::vector<Trial> trials(int keep) {
    std::stable_sort(peaks_.begin(), peaks_.end(), [](const Peak& a, const Peak& b) { return a.power > b.power; });
    std::vector<Trial> result;
    for (Peak& peak : peaks_) {
      if (count(result) == keep) break;
      // The phase comes from the weights of a sine and a cosine.
      Terms terms = peak.rest;
      for (Function function : {Function::cos, Function::sin})
        peak.wave.function = function, terms.push_back(make_term(regression_, {peak.wave}));
      const MaybeModel both = fit_model(regression_, terms);
      if (!both) continue;
      const int at = count(peak.rest);
      peak.wave.free_offset = true;
      peak.wave.offset =
          std::atan2(both->weights[at] / terms[at]->spread, both->weights[at + 1] / terms[at + 1]->spread);
      peak.rest.push_back(make_term(regression_, normalised({peak.wave})));
      result.push_back({peak.rest, at});
    }
    return result;
  }

 private:
  Arr standard(int column) const {
    return (regression_.columns[column].head(length_) - regression_.sample.features[column].mean) /
           regression_.sample.features[column].spread;
  }
  Arr signal(const Model& rest) const {
    return (rest.residual * regression_.sqrt_weights).head(length_) / regression_.weights.head(length_).sum();
  }

  const std::vector<Phasor>& table(int column) {
    std::vector<Phasor>& entry = tables_[column];
    if (entry.empty()) entry = turns({Arr::Ones(length_), Arr::Zero(length_)}, kStep * standard(column), kSteps + 1);
    return entry;
  }

  Model making_way(const Indices& columns) const {
    Terms kept;
    for (const TermPtr& term : model_.terms) {
      Indices used = regression_.sample.read_by({term->product});
      for (int& column : used) column = regression_.sample.shifted(column);
      if (!afresh_ || term->origin.required >= 0 ||
          std::find_first_of(used.begin(), used.end(), columns.begin(), columns.end()) == used.end())
        kept.push_back(term);
    }
    return count(kept) == model_.size() ? model_ : fit_model(regression_, std::move(kept)).value_or(model_);
  }

  // A peak is ranked by the share of the residual that it explains, if that is more than noise would give.
  void note(double power, const Model& rest, Factor wave) {
    const double share = 2 * power / rest.rss;
    if (share > std::max(kNoisePeak / std::min<double>(length_, regression_.effective_rows), 2 * kRareShare))
      peaks_.push_back({share, rest.terms, std::move(wave)});
  }

  const Regression& regression_;
  const Model& model_;
  const bool afresh_;
  const Index length_;
  std::map<int, std::vector<Phasor>> tables_;
  std::vector<Peak> peaks_;
};

}  // namespace

std::vector<Trial> propose_waves(const Regression& regression, const Model& model, const Indices& leading,
                                 bool afresh) {
  constexpr int kTrials = 4;
  Indices columns = leading;
  for (int& column : columns) column = regression.sample.shifted(column);
  // Once the fit is close, pairs are also tried beside their columns' terms.
  const int paired = afresh || model.rss < 2 * kCloseError ? kSteps - 1 : 0;
  WaveSearch singles(regression, model, afresh, 2 * kPairRows), pairs(regression, model, afresh, kPairRows);
  for (int i = 0; i < count(columns); ++i) {
    singles.single(columns[i], i == 0 && !afresh ? kPilotRows : kFineSteps);
    for (int j = 0; j < i && i < paired; ++j)
      pairs.pair(std::min(columns[i], columns[j]), std::max(columns[i], columns[j]));
  }
  std::vector<Trial> trials = pairs.trials(kTrials);
  for (Trial& trial : singles.trials(kTrials / 2)) trials.push_back(std::move(trial));
  return trials;
}

}  // namespace termwise
