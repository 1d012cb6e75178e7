// Each round takes the best of some guesses down to a minimum. A round guesses either every constant, or those of one
// part of the best fit so far, such as one peak of several. The search ends when rounds have stopped finding anything.
#include "forms/search.hpp"

#include "forms/guesses.hpp"
#include "forms/parts.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr Index kSearchedRows = 400;  // more rows sharpen a minimum, but seldom change which is best
constexpr Index kSearchedRowsWithWaves = 1000;
constexpr int kGuesses = 6;          // defined ones, for each round
constexpr int kTriesForAGuess = 12;  // since many guesses may be undefined
constexpr double kSameLoss = 1e-3;
constexpr int kPatience = 5;            // rounds without a gain, for each constant that is guessed
constexpr int kMostPatiences = 5;       // in the whole search
constexpr int kConfirmations = 2;       // fresh rounds that end at the best minimum, besides one for each constant
constexpr int kMostMinima = 3;          // minima that a sample of the rows hands on
constexpr double kWorstKeptLoss = 1.3;  // and how much worse than the best they may be

// For a curve with one constant for each name.
class Search {
 public:
  Search(Curve& curve, const Columns& columns, const Targets& targets, const ConstantBounds& bounds, const Vec& starts,
         Monitor& monitor)
      : tuner_(curve, columns, targets, bounds, monitor),
        response_(targets.values / targets.exposure),
        guesser_(curve, columns, response_, bounds, tuner_.linear()),
        first_hints_(targets.weights.sqrt() * (targets.values - targets.usual())),
        starts_(starts),
        guessed_(curve.names()) {
    for (int index = 0; index < curve.size(); ++index) {
      if (bounds.is_fixed(index)) starts_[index] = bounds.lowest[index];
      if (!std::isnan(starts_[index])) continue;
      guessed_[curve.name_of(index)] = !tuner_.linear()[curve.name_of(index)];
      starts_[index] = 1;
    }
    parts_ = parts_of(curve, guessed_);
  }

  // The distinct minima, best first.
  std::vector<Estimate> run(double effort) {
    const auto size = static_cast<int>(std::count(guessed_.begin(), guessed_.end(), true));
    require(size <= kMostGuessed, "at most 60 constants that are not linear can be searched for; give some a start");
    if (size == 0) note(tuner_.from(starts_, kRough));
    const double patience = effort * kPatience * (size + (size > 0));
    for (int round = 0, idle = 0; idle < patience && round < kMostPatiences * patience; ++round) {
      const bool is_fresh = minima_.empty() || count(parts_) < 2 || round % 2 == 0;
      Estimate guess =
          is_fresh ? fresh_guess() : best_guess(minima_[0].constants, parts_[round / 2 % count(parts_)], *best_hints_);
      const double best = minima_.empty() ? kInfinity : minima_[0].loss;
      if (guess.is_defined()) guess = tuner_.from(std::move(guess), kRough);
      const bool gains = guess.loss < best * (1 - kSameLoss);
      idle = gains ? 0 : idle + 1;
      if (gains) confirmations_ = 0;
      if (is_fresh && !gains && guess.loss < best * (1 + kSameLoss) && guess.converged && !guess.degenerate) {
        ++confirmations_;
      }
      note(std::move(guess));
      if (minima_.empty()) continue;
      if (confirmations_ >= effort * (kConfirmations + size) || minima_[0].loss < 1e4 * tuner_.rounding()) break;
    }
    return std::move(minima_);
  }

 private:
  Estimate best_guess(const Vec& from, const NameSet& names, ResidualHints& hints) {
    Estimate best;
    for (int tries = 0, defined = 0; defined < kGuesses && tries < kGuesses * kTriesForAGuess; ++tries) {
      Estimate guess = tuner_.at(guesser_.draw(from, names, hints));
      defined += guess.is_defined();
      if (guess.loss < best.loss) best = std::move(guess);
    }
    return best;
  }

  // A guess at the whole, in which each part then gets a chance to explain what the others leave.
  Estimate fresh_guess() {
    Estimate best = best_guess(starts_, guessed_, first_hints_);
    if (count(parts_) < 2 || !best.is_defined()) return best;
    for (const NameSet& part : parts_) {
      ResidualHints hints(best.residual);
      Estimate guess = best_guess(best.constants, part, hints);
      if (guess.loss < best.loss) best = std::move(guess);
    }
    return best;
  }

  void note(Estimate found) {
    if (!found.is_defined()) return;
    const auto is_same = [&](const Estimate& known) {
      return std::abs(known.loss - found.loss) <= kSameLoss * known.loss;
    };
    if (const auto same = std::find_if(minima_.begin(), minima_.end(), is_same); same != minima_.end()) {
      if (found.loss > same->loss * (1 - 10 * kRough.gain)) return;
      minima_.erase(same);
    }
    const auto is_worse = [&](const Estimate& known) { return known.loss > found.loss; };
    const auto place = std::find_if(minima_.begin(), minima_.end(), is_worse);
    if (place == minima_.begin()) best_hints_.emplace(found.residual);
    minima_.insert(place, std::move(found));
  }

  FormTuner tuner_;
  Arr response_;
  Guesser guesser_;
  ResidualHints first_hints_;
  std::optional<ResidualHints> best_hints_;
  Vec starts_;
  NameSet guessed_;
  std::vector<NameSet> parts_;
  std::vector<Estimate> minima_;
  int confirmations_ = 0;
};

// A random sample, with the ends of every column, since a form is undefined there first. For a wave, each row brings
// its neighbour, so that the sample shows every frequency that the table does.
Indices sampled_rows(const Product& form, const Columns& columns, const Arr& target, Index size) {
  Indices rows;
  const auto add_ends = [&](const auto& values) {
    const auto [low, high] = std::minmax_element(values.begin(), values.end());
    rows.insert(rows.end(), {static_cast<int>(low - values.begin()), static_cast<int>(high - values.begin())});
  };
  add_ends(target);
  for (int column : columns_of(form)) add_ends(columns[column]);
  const int wave = wave_column(form);
  Indices order = iota(columns.length());
  if (wave >= 0) {
    const Arr places = columns[wave].isNaN().select(kInfinity, columns[wave]);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return places[a] < places[b]; });
  }
  for (Index stratum = 0; stratum < size; ++stratum) {
    const Index first = stratum * columns.length() / size, end = (stratum + 1) * columns.length() / size;
    const Index drawn = first + static_cast<Index>(scramble(stratum) % (end - first));
    rows.push_back(order[drawn]);
    if (wave >= 0 && drawn > 0) rows.push_back(order[drawn - 1]);
  }
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

}  // namespace

std::vector<Vec> search_plain(Curve& curve, const FormRows& rows, const Targets& targets, const ConstantBounds& bounds,
                              const Vec& starts, double effort, Monitor& monitor) {
  const double wanted =
      std::max(effort, 1.0) * (wave_column(curve.form()) >= 0 ? kSearchedRowsWithWaves : kSearchedRows);
  std::vector<Vec> result;
  if (rows.length() > 2 * wanted) {
    const FormRows sample =
        rows.subset(targets, sampled_rows(curve.form(), rows.columns, targets.values, static_cast<Index>(wanted)));
    const std::vector<Estimate> minima =
        Search(curve, sample.columns, sample.targets, bounds, starts, monitor).run(effort);
    FormTuner whole(curve, rows.columns, targets, bounds, monitor);
    for (const Estimate& minimum : minima) {
      if (count(result) == kMostMinima || (!result.empty() && minimum.loss > kWorstKeptLoss * minima[0].loss)) break;
      if (whole.at(minimum.constants).is_defined()) result.push_back(minimum.constants);
    }
    if (minima.empty() || !result.empty()) return result;
  }
  const std::vector<Estimate> minima = Search(curve, rows.columns, targets, bounds, starts, monitor).run(effort);
  if (!minima.empty()) result.push_back(minima[0].constants);
  return result;
}

}  // namespace termwise
