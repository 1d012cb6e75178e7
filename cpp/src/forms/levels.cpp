#include "forms/search.hpp"

namespace termwise {
namespace {

constexpr double kLevelEffort = 0.5;  // each level is searched twice

// Constants by level start from one value for all levels, and from each level's own fit.
class LevelSearch {
 public:
  LevelSearch(Curve& curve, const FormRows& rows, const Targets& targets, const ConstantBounds& bounds,
              const Vec& starts, double effort, Monitor& monitor)
      : curve_(curve),
        plain_(pooled(curve.form())),
        rows_(rows),
        targets_(targets),
        bounds_(bounds),
        starts_(starts),
        effort_(effort),
        monitor_(monitor),
        tuner_(curve, rows.columns, targets, bounds, monitor) {}

  std::vector<Vec> run() {
    for (const Vec& common : search_level(rows_, targets_, -1, starts_, bounds_, effort_)) {
      Vec constants = starts_;
      for (int index = 0; index < curve_.size(); ++index) {
        if (std::isnan(constants[index])) constants[index] = bounds_.clamp(index, common[plain_index(index)]);
      }
      consider(constants);
    }
    if (const int by = only_levels(); by >= 0) {
      divide(by);
      // First with every constant free within a level, and then with the shared ones as the best fit has them.
      for (const bool holds_shared : {false, true}) {
        if (best_.is_defined() || !holds_shared) consider(by_level(holds_shared));
      }
    }
    return best_.is_defined() ? std::vector<Vec>{best_.constants} : std::vector<Vec>{};
  }

 private:
  int plain_index(int index) const { return plain_.first_of(curve_.name_of(index)); }
  bool is_shared(int index) const { return curve_.levels_of(curve_.name_of(index)) < 0; }
  int code_of(int index) const { return index - curve_.first_of(curve_.name_of(index)); }

  void consider(const Vec& constants) {
    Estimate found = tuner_.from(constants, kRough);
    if (found.loss < best_.loss * (1 - kRough.gain)) best_ = std::move(found);
  }

  // The column by which all the constants that vary do so; -1 if there are several, or nothing is to be guessed.
  int only_levels() const {
    int by = -1;
    bool guesses = false;
    for (int index = 0; index < curve_.size(); ++index) {
      const int name = curve_.name_of(index);
      guesses |= std::isnan(starts_[index]) && !tuner_.linear()[name];
      if (is_shared(index)) continue;
      if (by >= 0 && by != curve_.levels_of(name)) return -1;
      by = curve_.levels_of(name);
    }
    return guesses ? by : -1;
  }

  void divide(int by) {
    int levels = 0;
    for (int name = 0; name < curve_.names(); ++name) levels = std::max(levels, curve_.width_of(name));
    members_.resize(levels);
    for (int row = 0; row < rows_.length(); ++row) {
      const double code = rows_.columns[by][row];
      if (code >= 0 && code < levels) members_[static_cast<int>(code)].push_back(row);
    }
  }

  // Searches the plain form with the starts and bounds of one level, or for -1 with those that suit any level.
  std::vector<Vec> search_level(const FormRows& rows, const Targets& targets, int code, const Vec& starts,
                                const ConstantBounds& bounds, double effort) {
    ConstantBounds own{Vec::Constant(plain_.size(), kInfinity), Vec::Constant(plain_.size(), -kInfinity)};
    Vec own_starts(plain_.size());
    for (int index = 0; index < curve_.size(); ++index) {
      if (code >= 0 && !is_shared(index) && code_of(index) != code) continue;
      const int at = plain_index(index);
      own.lowest[at] = std::min(own.lowest[at], bounds.lowest[index]);
      own.highest[at] = std::max(own.highest[at], bounds.highest[index]);
      own_starts[at] = starts[index];
    }
    return search_plain(plain_, rows, targets, own, own_starts, effort, monitor_);
  }

  // Each level's own best constants, with the median over the levels for a shared one.
  Vec by_level(bool holds_shared) {
    ConstantBounds bounds = bounds_;
    for (int index = 0; index < curve_.size(); ++index) {
      if (holds_shared && is_shared(index)) bounds.lowest[index] = bounds.highest[index] = best_.constants[index];
    }
    std::vector<Vec> fits(members_.size());
    for (int code = 0; code < count(members_); ++code) {
      if (members_[code].empty()) continue;
      const FormRows rows = rows_.subset(targets_, members_[code]);
      const std::vector<Vec> found = search_level(rows, rows.targets, code, starts_, bounds, kLevelEffort * effort_);
      if (!found.empty()) fits[code] = found[0];
    }
    Vec constants = starts_;
    for (int index = 0; index < curve_.size(); ++index) {
      const int at = plain_index(index);
      if (!is_shared(index) && fits[code_of(index)].size() > 0) {
        constants[index] = fits[code_of(index)][at];
        continue;
      }
      std::vector<double> values;
      for (const Vec& fit : fits) {
        if (fit.size() > 0) values.push_back(fit[at]);
      }
      if (values.empty()) break;
      const double median = weighted_median(as_vector(values), Arr::Ones(count(values)));
      constants[index] = bounds_.clamp(index, median);
    }
    return constants;
  }

  Curve& curve_;
  Curve plain_;
  const FormRows& rows_;
  const Targets& targets_;
  const ConstantBounds& bounds_;
  const Vec& starts_;
  double effort_;
  Monitor& monitor_;
  FormTuner tuner_;
  std::vector<Indices> members_;  // the rows of each level
  Estimate best_;
};

}  // namespace

std::vector<Vec> search_constants(Curve& curve, const FormRows& rows, const Targets& targets,
                                  const ConstantBounds& bounds, const Vec& starts, double effort, Monitor& monitor) {
  for (int name = 0; name < curve.names(); ++name) {
    if (curve.levels_of(name) >= 0) return LevelSearch(curve, rows, targets, bounds, starts, effort, monitor).run();
  }
  return search_plain(curve, rows, targets, bounds, starts, effort, monitor);
}

}  // namespace termwise
