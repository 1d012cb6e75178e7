// Gauss-Newton steps on the penalised deviance alternate with fixed-point updates of the variances between levels.
// Laplace's approximation then gives the description length, which decides which constants vary.
#include "guided/mixed.hpp"

#include "forms/likelihood.hpp"
#include "guided/equations.hpp"
#include "guided/level_rows.hpp"
#include "linalg/descent.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace mixed {
namespace {

constexpr int kMostConstants = 200;  // a step takes a time that grows as their cube
constexpr int kMostRounds = 40, kStepsInRound = 3;
constexpr double kNegligibleLength = 0.02;  // in nats; no choice turns on less
constexpr double kRoughLength = 0.3;        // enough to rank forms
constexpr double kNegligibleGain = 1e-4;    // in units of the noise's variance: a hundredth of a standard error
constexpr double kFirstDamping = 1e-6;      // since the starts are near a minimum
constexpr double kRounding = 1e-12;         // of a target, in a form that is exact
constexpr double kIdlePrecision = 1e3;      // times a level's own curvature; the levels then hardly differ
// For the robust loss, which is Student's t with 4 degrees of freedom: the dispersion of its deviance over the square
// of its scale, and by how much the logarithm of its peak is below that of a normal density of the same dispersion.
constexpr double kStudentDispersion = 0.8, kStudentPeak = 0.1735;
constexpr double kRedundantPivot = 1e-11;  // a constant with less than this share of its information to itself

struct Estimate {
  Point point;
  Objective objective;
  double length = kInfinity;
  Vec evidence;  // for each constant that varies, the log of the Bayes factor for that
};

class Fitter {
 public:
  Fitter(LevelRows& rows, const MixedOptions& options, Monitor& monitor)
      : rows_(rows), targets_(rows.targets), options_(options), monitor_(monitor), moments_(rows.levels()) {
    if (options.loss == Loss::robust) {  // An error is then judged in units of its own row's noise.
      const Arr roots = rows.targets.weights.sqrt();
      rows.targets = {roots * targets_.values, Arr::Ones(rows.size()), roots * targets_.exposure};
      unit_length_ = rows.size() * kStudentPeak;
    }
    objective_ = make_objective(options.loss, Transform::identity, targets_);
    is_gamma_ = options.loss == Loss::relative && ((targets_.values > 0).all() || (targets_.values < 0).all());
    is_absolute_ = options.known_noise || objective_.function().is_of_chance();
    null_deviance_ = (targets_.weights * objective_.deviance(targets_, targets_.usual())).sum();
    const Arr variances = objective_.function().variance(targets_.values, targets_.values, objective_.scale);
    if (!is_absolute_) {
      least_dispersion_ = kRounding * kRounding * (targets_.weights * targets_.values.square() / variances).mean();
      least_dispersion_ = std::max(least_dispersion_, std::numeric_limits<double>::min());
      unit_length_ += variances.log().sum() / 2;
    }
    // By Stirling's series, the likelihood of each count where it is its own mean.
    if (options.loss == Loss::poisson) unit_length_ = (targets_.values + 1 / (2 * kPi)).log().sum() / 2;
    for (int l = 0; l < rows.levels(); ++l) filled_levels_ += rows.size_of(l) > 0;
  }

  MixedFit run() {
    Point first = first_point();
    Estimate best = tuned({std::move(first), objective_, kInfinity, {}});
    for (bool shares = best.length < kInfinity; shares && !best.point.varying.empty();) {
      const Estimate from = best;
      const Vec weakness = -from.evidence(from.point.varying);
      shares = false;
      for (int at : top(weakness, options_.thorough ? weakness.size() : 1)) {
        Estimate trial = from;
        trial.point.deviations.row(from.point.varying[at]).setZero();
        trial.point.varying.erase(trial.point.varying.begin() + at);
        if (trial = tuned(std::move(trial)); trial.length < best.length) best = std::move(trial), shares = true;
      }
    }
    return best.length < kInfinity ? report(best) : MixedFit{};
  }

  // The interface of `descend`.
  double loss() const { return deviance_ + point_.penalty(); }
  double negligible() const { return kNegligibleGain * dispersion(); }
  bool linearise() {
    if (is_linearised_) return true;
    monitor_.check();
    working_ = objective_.linearise(targets_, values_);
    if (is_gamma_) working_.response = targets_.values / targets_.exposure;
    const Arr roots = working_.weights.sqrt();
    const Mat slopes = rows_.slopes(point_.by_level(), roots);
    const Vec residuals = roots * (working_.response - values_);
    for (int l = 0; l < rows_.levels(); ++l) {
      const auto own = slopes.middleRows(rows_.first_of(l), rows_.size_of(l));
      moments_[l].curvature = own.transpose().lazyProduct(own);
      moments_[l].pull = own.transpose().lazyProduct(residuals.segment(rows_.first_of(l), rows_.size_of(l)));
    }
    return is_linearised_ = true;
  }
  double propose(double damping) {
    Solution solution(moments_, point_, damping);
    proposed_ = std::move(solution.point);
    return solution.gain;
  }
  bool accept() { return move_to(proposed_, loss()); }

 private:
  // Not finite on a row whose value the loss does not allow.
  Arr deviances(const Arr& values) const {
    const Arr mean = values * targets_.exposure, excess = targets_.values / mean - 1;
    const Arr each =
        targets_.weights * (is_gamma_ ? Arr(2 * (excess - excess.log1p()).abs()) : objective_.deviance(targets_, mean));
    return (allowed_values(options_.loss, values) == values).select(each, kInfinity);
  }

  bool move_to(const Point& point, double loss_to_beat) {
    Arr values = rows_.evaluate(point.by_level());
    const double deviance = deviances(values).sum();
    if (!(deviance + point.penalty() < loss_to_beat)) return false;
    point_ = point, values_ = std::move(values), deviance_ = deviance, is_linearised_ = false;
    return true;
  }

  double dispersion() const { return dispersion_over(std::max(rows_.size() - rows_.constants(), 1)); }

  double dispersion_over(int rows) const {
    if (options_.loss == Loss::logistic) return 1;
    if (options_.loss == Loss::robust) return kStudentDispersion * objective_.scale * objective_.scale;
    return std::max(loss() / rows, least_dispersion_);
  }

  // One step toward the likeliest scale of the robust loss.
  void rescale() {
    const Arr mean = values_ * targets_.exposure;
    const Arr squares =
        (targets_.values - mean).square() / objective_.function().variance(targets_.values, mean, objective_.scale);
    const double likeliest = (squares.sum() + point_.penalty()) / std::max(rows_.size() - rows_.constants(), 1);
    objective_.scale = std::sqrt(std::max(likeliest, least_dispersion_) / kStudentDispersion);
    move_to(Point(point_), kInfinity);
  }

  // The curvature by each constant, summed over the levels.
  Arr curvatures() const {
    Arr total = Arr::Zero(rows_.constants());
    for (const Moments& moments : moments_) total += moments.curvature.diagonal().array();
    return total.max(std::numeric_limits<double>::min());
  }

  Point first_point() {
    const int size = rows_.constants(), levels = rows_.levels();
    Mat starts = Eigen::Map<const Mat>(options_.starts.data(), size, count(options_.starts) / size);
    for (int j = 0; j < size; ++j) {
      if (rows_.is_positive(j)) starts.row(j) = starts.row(j).array().log();
    }
    Mat chosen = starts.col(0).replicate(1, levels);
    Arr least = Arr::Constant(levels, kInfinity), sizes(levels);
    for (Index start = 0; start < starts.cols(); ++start) {
      const Arr each = deviances(rows_.evaluate(starts.col(start).replicate(1, levels)));
      for (int l = 0; l < levels; ++l) {
        const double own = each.segment(rows_.first_of(l), rows_.size_of(l)).sum();
        if (own < least[l] && starts.col(start).allFinite()) least[l] = own, chosen.col(l) = starts.col(start);
        sizes[l] = rows_.size_of(l);
      }
    }
    Point point{Vec(size), Mat::Zero(size, levels), Vec::Zero(size), {}};
    for (int j = 0; j < size; ++j) {
      point.typical[j] = weighted_median(chosen.row(j).transpose(), sizes);
      if (!options_.constants[j].may_vary || filled_levels_ < 2) continue;
      point.varying.push_back(j);
      point.deviations.row(j) = chosen.row(j).array() - point.typical[j];
    }
    if (!move_to(point, kInfinity)) return point;
    if (options_.loss == Loss::robust) {
      objective_ = make_objective(Loss::robust, Transform::identity, targets_, values_ * targets_.exposure);
    }
    // At first the levels may differ as their starts do, and by as much again as one row can tell.
    linearise();
    const Arr between = point.deviations.rowwise().squaredNorm() / (levels * dispersion());
    point.precisions = (between + rows_.size() / curvatures()).inverse();
    return point;
  }

  Estimate tuned(Estimate estimate) {
    estimate.length = kInfinity;
    objective_ = estimate.objective;
    if (!move_to(estimate.point, kInfinity)) return estimate;
    const bool alternates = !point_.varying.empty() || options_.loss == Loss::robust;
    DescentOptions descent;
    descent.steps = kStepsInRound * (alternates ? 1 : kMostRounds);
    descent.attempts = kMostRounds;
    descent.first_damping = descent.least_after_failure = kFirstDamping;
    for (int round = 0; round < (alternates ? kMostRounds : 1); ++round) {
      if (options_.loss == Loss::robust) rescale();
      descend(*this, descent);
      linearise();
      const Solution solution(moments_, point_, 0);
      const double length = length_of(solution), before = estimate.length;
      if (!std::isfinite(length)) break;
      estimate = {point_, objective_, length, Vec::Zero(rows_.constants())};
      update_precisions(solution, estimate.evidence);
      if (std::abs(length - before) < (options_.thorough ? kNegligibleLength : kRoughLength)) break;
    }
    return estimate;
  }

  // Each variance becomes the sum of the squared deviations, over how many of them the data determine.
  void update_precisions(const Solution& solution, Vec& evidence) {
    const double noise = dispersion();
    const Arr idle = kIdlePrecision * curvatures() / filled_levels_;
    for (int j : point_.varying) {
      double& precision = point_.precisions[j];
      double determined = 0;
      for (int l = 0; l < rows_.levels(); ++l) {
        const auto& [own_root, response] = solution.levels[l];
        const Vec lag = response.row(j).transpose() - Vec::Unit(rows_.constants(), j);
        const double variance =
            own_root.row(j).squaredNorm() + solution.typical_root.transpose().lazyProduct(lag).squaredNorm();
        determined += 1 - precision * variance;
        evidence[j] += (std::pow(point_.deviations(j, l), 2) / (noise * variance) + std::log(precision * variance)) / 2;
      }
      const double wanted = noise * determined / point_.deviations.row(j).squaredNorm();
      precision = wanted > 0 && wanted < idle[j] ? wanted : idle[j];
    }
  }

  double length_of(const Solution& solution) const {
    const int size = rows_.size();
    const double noise = dispersion_over(size);
    const double misfit = (loss() / noise + size * std::log(noise)) / 2 + unit_length_;
    // As under Zellner's prior, a constant costs the logarithm of how much more finely the data determine it than the
    // spread of the target does; and one nat for being there.
    const double constants = rows_.constants() * (1 + std::log1p(null_deviance_ / (rows_.constants() * noise)) / 2);
    // The logarithm of a standard deviation is known to within 1/sqrt(2 levels), in a range of about five.
    const double variances = count(point_.varying) * std::log(8.0 * filled_levels_) / 2;
    return misfit + solution.log_determinant / 2 + constants + variances;
  }

  MixedFit report(const Estimate& best) {
    objective_ = best.objective;
    move_to(best.point, kInfinity);
    linearise();
    Solution solution(moments_, point_, 0);
    const int size = rows_.constants();
    MixedFit fit;
    fit.description_length = best.length;
    fit.deviance = deviance_;
    fit.dispersion = options_.known_noise ? 1 : dispersion();
    fit.exact = !is_absolute_ && deviance_ <= rows_.size() * least_dispersion_;
    fit.freedom = rows_.size();
    const double deviation = std::sqrt(fit.dispersion);
    const auto append = [](std::vector<double>& all, const Mat& more) {
      all.insert(all.end(), more.data(), more.data() + more.size());
    };
    Mat constants(size, rows_.levels() + 1);
    constants << point_.by_level(), point_.typical;
    solution.levels.push_back({Mat::Zero(size, size), Mat::Identity(size, size)});
    Vec slopes(size);  // of each constant by what was fitted
    for (int l = 0; l <= rows_.levels(); ++l) {
      for (int j = 0; j < size; ++j) {
        slopes[j] = rows_.is_positive(j) ? (constants(j, l) = std::exp(constants(j, l))) : 1;
      }
      const Mat &own = solution.levels[l].own_root,
                shared = solution.levels[l].response.lazyProduct(solution.typical_root);
      append(fit.own_roots, deviation * slopes.asDiagonal() * own);
      append(fit.shared_roots, deviation * slopes.asDiagonal() * shared);
      if (l == rows_.levels()) break;
      const Mat covariance = own.lazyProduct(own.transpose()) + shared.lazyProduct(shared.transpose());
      fit.freedom -= covariance.cwiseProduct(moments_[l].curvature).sum();
    }
    append(fit.constants, constants);
    fit.spreads.resize(size);
    for (int j : point_.varying) fit.spreads[j] = slopes[j] * std::sqrt(dispersion() / point_.precisions[j]);
    const Mat usual = rows_.slopes(point_.typical.replicate(1, rows_.levels()), working_.weights.sqrt());
    const Mat curvature = usual.transpose().lazyProduct(usual);
    const Arr roots = inverse_root(curvature).diagonal();
    for (int j = 0; j < size; ++j) {
      if (!(roots[j] > 0 && kRedundantPivot * roots[j] * roots[j] * curvature(j, j) < 1)) fit.redundant.push_back(j);
    }
    const int rows = *std::max_element(rows_.order.begin(), rows_.order.end()) + 1;
    fit.residuals.resize(rows), fit.weights.resize(rows);
    for (int row = 0; row < rows_.size(); ++row) {
      fit.residuals[rows_.order[row]] = working_.response[row] - values_[row];
      fit.weights[rows_.order[row]] = working_.weights[row];
    }
    return fit;
  }

  LevelRows& rows_;
  const Targets& targets_;
  const MixedOptions& options_;
  Monitor& monitor_;
  Objective objective_;
  bool is_gamma_ = false;     // whether relative errors have the gamma deviance, under which the form gives the mean
  bool is_absolute_ = false;  // whether the deviance has a unit of its own, in which the noise is at least 1
  double least_dispersion_ = 1;
  double null_deviance_ = 0;
  double unit_length_ = 0;  // makes the lengths under different losses comparable
  int filled_levels_ = 0;

  Point point_, proposed_;
  Arr values_;
  double deviance_ = kInfinity;
  bool is_linearised_ = false;
  WorkingProblem working_;
  std::vector<Moments> moments_;
};

}  // namespace
}  // namespace mixed

MixedFit fit_mixed_form(const Product& form, const Observations& data, const MixedOptions& options, Monitor& monitor) {
  const int size = count(options.constants);
  require_valid(form, count(data.table.columns));
  require(size > 0 && size <= mixed::kMostConstants, "a mixed model needs from 1 to 200 constants");
  require(!options.starts.empty() && count(options.starts) % size == 0,
          "each set of starts needs a value for each constant");
  require_at_least(options.levels, 1, "levels");
  require(static_cast<int>(options.loss) >= 0 && options.loss <= Loss::poisson, "the loss is unknown");
  mixed::LevelRows rows(form, data, options);
  MixedFit fit = mixed::Fitter(rows, options, monitor).run();
  if (!fit.constants.empty()) fit.residuals.resize(data.table.rows), fit.weights.resize(data.table.rows);
  return fit;
}

}  // namespace termwise
