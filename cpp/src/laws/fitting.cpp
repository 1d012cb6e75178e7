#include "laws/fitting.hpp"

#include "linalg/curvature.hpp"
#include "linalg/descent.hpp"

namespace termwise::laws {

// The formula's inner constants, as `descend` moves them.
class Fitter::Descent {
 public:
  explicit Descent(Fitter& fitter) : fitter_(fitter), places_(fitter.trace.places), start_(count(places_)) {}

  double loss() const { return fitter_.error; }
  double negligible() const {
    return kNegligibleGain / std::max(fitter_.space_.effective_rows, 2 * kSearchRowCredit) * error_;
  }

  bool linearise() {
    error_ = fitter_.error;
    const int size = count(places_);
    if (size == 0 || !(error_ > kLeastError && error_ < kInfinity)) return false;
    fitter_.trace.differentiate(false);
    jacobian_.resize(size);
    Vec least(size);
    for (int i = 0; i < size; ++i) {
      jacobian_[i] = fitter_.trace.derivative(places_[i]);
      // A constant with so little of its derivative outside the terms only rescales one.
      least[i] = kNegligible * kNegligible * fitter_.basis_.remove_from(jacobian_[i]).squaredNorm();
      if (!(jacobian_[i].square().sum() < kInfinity)) jacobian_[i].setZero();
      start_[i] = *places_[i].value;
    }
    const Pointers columns = pointers_to(jacobian_);
    const Index length = fitter_.space_.view.length();
    curvature_ = {gram_of(columns, length), dots(columns, {fitter_.residual.data()}, length), least};
    fitter_.space_.count_passes((size + 2) * (2 * fitter_.basis_.size() + size / 2 + kFunctionPasses));
    return true;
  }

  double propose(double damping) { return curvature_.step(damping, change_); }

  bool accept() {
    move(change_);
    return !(is_worse_ = !(fitter_.error < error_));
  }

  // Goes back from a last step that failed.
  void finish() {
    if (is_worse_) move(Vec::Zero(count(places_)));
  }

 private:
  void move(const Vec& change) {
    for (int i = 0; i < count(places_); ++i) *places_[i].value = start_[i] + change[i];
    fitter_.solve();
  }

  Fitter& fitter_;
  const std::vector<Trace::Place>& places_;
  std::vector<Arr> jacobian_;
  Vec start_, change_;
  Curvature curvature_;
  double error_ = 0;
  bool is_worse_ = false;
};

Fitter::Fitter(Workspace& space, Formula& formula) : trace(space, formula), space_(space), formula_(formula) {
  solve();
}

void Fitter::solve() {
  const View& view = space_.view;
  trace.evaluate();
  error = kInfinity;
  basis_.clear();
  for (const Arr& given : view.given) basis_.add(given);
  int next = basis_.size();
  const bool has_intercept = formula_.free_offset && basis_.add(view.sqrt_weights);
  std::uint64_t independent = 0;
  const std::vector<Trace::Part>& parts = trace.sums[0].parts;
  for (int t = 0; t < count(parts); ++t) {
    if (basis_.add(parts[t].value * view.sqrt_weights)) {
      independent |= std::uint64_t{1} << t;
    } else if (!std::isfinite(parts[t].value.square().sum())) {
      return;
    }
  }
  residual = view.target;
  const Vec weights = basis_.weights_for(basis_.remove_from(residual));
  formula_.offset = has_intercept ? weights[next++] : 0;
  for (int t = 0; t < count(parts); ++t) parts[t].addend->coefficient = independent >> t & 1 ? weights[next++] : 0;
  error = residual.square().sum();
  if (!weights.allFinite()) error = kInfinity;
  space_.count_passes(kFunctionPasses + basis_.size() * (basis_.size() + kFunctionPasses));
}

void Fitter::tune(int steps) {
  DescentOptions options{steps};
  options.first_damping = 1e-4;
  options.least_damping = kExactError;
  Descent descent(*this);
  descend(descent, options);
  descent.finish();
}

double Fitter::cancelling() const {
  const View& view = space_.view;
  double size = std::abs(formula_.offset) * view.sqrt_weights.matrix().norm();
  for (const Trace::Part& part : trace.sums[0].parts) {
    size += std::abs(part.addend->coefficient) * (part.value * view.sqrt_weights).matrix().norm();
  }
  return size / view.target.matrix().norm();
}

double Fitter::surcharge() const {
  // Parts may be a few times the size of their sum at no cost.
  double cost = trace.strays() * kDomainCost + kNumberCost * std::log(std::max(cancelling() / kConstantCost, 1.0));
  for (const Trace::Sum& sum : trace.sums) {
    const bool is_tuned_pole =
        sum.factor->power < 0 && sum.varies && sum.base.minCoeff() < 0 && sum.base.maxCoeff() > 0;
    cost += is_tuned_pole * kDomainCost;
    if (!is_wave(sum.factor->function)) continue;
    // Every further turn over the data is another chance to fit noise, and one that the rows cannot follow is noise.
    const double turns = (sum.argument.maxCoeff() - sum.argument.minCoeff()) / (2 * kPi);
    if (sum.factor->addends[0].free) cost += 2 * std::log(std::max(turns, 1.0));
    if (kRowsPerTurn * turns > space_.view.size()) cost += kDomainCost;
  }
  return cost;
}

Fitted fitted(Workspace& space, Formula formula, int steps) {
  Fitter fitter(space, formula);
  fitter.tune(steps);
  if (!(fitter.error < kInfinity)) return {};
  Fitted result{{}, fitter.error, fitter.surcharge()};
  tidy(space.view, formula);
  // What is left of a function of two arguments may have no first one to search in.
  if (any_factor(formula.addends, [](const Factor& factor) { return is_constant(factor); })) return {};
  result.cost += cost_of(space.view, formula);
  if (!std::isfinite(result.cost)) return {};
  result.formula = std::move(formula);
  space.work.add(kNodeWork * std::min(result.cost, kMostCost) / kConstantCost);
  return result;
}

}  // namespace termwise::laws
