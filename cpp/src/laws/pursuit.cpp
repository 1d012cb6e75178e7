#include "laws/pursuit.hpp"

#include <Eigen/Jacobi>

#include "expression/normal_form.hpp"

namespace termwise::laws {
namespace {

constexpr double kLeastNewShare = 1e-13;  // of a candidate's square; less is the rounding of the updates

}  // namespace

Pursuit::Pursuit(Workspace& space, const Arr& target, const Arr& sqrt_weights, double parsimony)
    : space_(space),
      parsimony_(parsimony),
      target_(target),
      sqrt_weights_(sqrt_weights),
      residual_(target * sqrt_weights),
      shares_((sqrt_weights > 0).cast<double>()) {
  shares_ /= shares_.sum();
  start_error_ = residual_.square().sum();
  rounding_ = kLeastError * start_error_;
}

bool Pursuit::add(Product term, const Arr& values, std::optional<double> mean) {
  space_.count_passes(kFunctionPasses + 2 * basis_.size());
  if (!basis_.add(values * sqrt_weights_)) return false;
  const Arr& latest = basis_[basis_.size() - 1];
  coordinates_.push_back((latest * residual_).sum());
  residual_ -= coordinates_.back() * latest;
  terms_.push_back(std::move(term));
  means_.push_back(mean);
  return true;
}

bool Pursuit::require(Product term, const Arr& values) {
  if (!add(std::move(term), values)) return false;
  required_ = count(terms_);
  start_error_ = residual_.square().sum();
  return true;
}

void Pursuit::allow_denominators(const Product& anchor) {
  divides_ = true;
  anchor_ = anchor;
  if (anchor.empty()) return;
  shares_.setZero();
  residual_ *= space_.view.columns.evaluate(anchor);
  start_error_ = residual_.square().sum();
  rounding_ = kLeastError * start_error_;
}

void Pursuit::offer(const AtomTable& atoms, const Form& parents, bool may_divide) {
  if (atoms.size() == 0) return;
  add_block(atoms, parents, false);
  if (divides_ && may_divide) add_block(atoms, parents, true);
}

// A candidate for the denominator is the target times what its values differ from their mean by.
void Pursuit::add_block(const AtomTable& atoms, const Form& parents, bool below) {
  Block block{&atoms, {}, {}, {}, {}, {}, {}, {}, {}};
  const Arr whole = target_ * sqrt_weights_;
  std::vector<Arr> overlaps, squares, shares;
  for (const Product& parent : parents) {
    Arr values = space_.view.columns.evaluate(parent);
    values /= values.abs().maxCoeff();
    if (!values.allFinite()) continue;
    Arr carrier = values * (below ? whole : sqrt_weights_);
    overlaps.push_back(carrier * whole);
    squares.push_back(carrier.square());
    shares.push_back(values * shares_);
    block.carriers.push_back(std::move(carrier));
    block.parents.push_back(parent);
    block.parent_preference.push_back(std::exp(-parsimony_ * cost_of(space_.view, parent)));
  }
  if (block.parents.empty()) return;
  block.novel = atoms.dots(space_, squares, count(squares));
  block.least = kLeastNewShare * block.novel;
  if (below) {
    block.means = atoms.dots(space_, shares);
    block.novel += block.means * (block.means * whole.square().sum() - 2 * atoms.dots(space_, overlaps));
  }
  block.preference.setZero(block.novel.rows());
  for (int i = 0; i < atoms.size(); ++i) block.preference[i] = -parsimony_ * atoms[i].cost;
  block.preference = block.preference.exp();

  std::vector<Arr> probes;
  for (int i = 0; i <= basis_.size(); ++i) {
    for (const Arr& carrier : block.carriers) probes.push_back(carrier * (i < basis_.size() ? basis_[i] : residual_));
  }
  const Eigen::ArrayXXd dots = atoms.dots(space_, probes);
  const int width = count(block.parents);
  for (; block.seen < basis_.size(); ++block.seen) {
    const auto part = dots.middleCols(block.seen * width, width);
    if (below) {
      block.novel -= (part - coordinates_[block.seen] * block.means).square();
    } else {
      block.novel -= part.square();
    }
  }
  block.overlap = dots.rightCols(width);
  if (below) block.overlap -= residual_.square().sum() * block.means;
  blocks_.push_back(std::move(block));
}

void Pursuit::catch_up(Block& block) {
  for (; block.seen < basis_.size(); ++block.seen) {
    std::vector<Arr> probes;
    for (const Arr& carrier : block.carriers) probes.push_back(carrier * basis_[block.seen]);
    Eigen::ArrayXXd dots = block.atoms->dots(space_, probes);
    if (block.means.size() > 0) dots -= coordinates_[block.seen] * block.means;
    block.overlap -= coordinates_[block.seen] * dots;
    block.novel -= dots.square();
    space_.work.add(kNodeWork + dots.size());
  }
}

void Pursuit::select(int steps, const AtomTable* relatives, int passed_over) {
  steps = std::min(steps, space_.view.size() / 2 - count(terms_));
  for (int step = -passed_over; step < steps && residual_.square().sum() > rounding_; ++step) {
    const double error = residual_.square().sum();
    Block* winner = nullptr;
    Index atom = 0, parent = 0;
    double best = 0;
    for (Block& block : blocks_) {
      catch_up(block);
      for (Index p = 0; p < block.novel.cols(); ++p) {
        const auto novel = block.novel.col(p);
        Arr gains = (block.overlap.col(p).square() / novel).min(error) * block.preference;
        gains = (novel > block.least.col(p)).select(gains, 0);
        if (const double gain = gains.maxCoeff() * block.parent_preference[p]; gain > best) {
          best = gain;
          winner = &block;
          parent = p;
          gains.maxCoeff(&atom);
        }
      }
    }
    if (!winner) return;
    winner->novel(atom, parent) = 0;
    if (step < 0) continue;
    const Product term = normalised(times(winner->parents[parent], winner->atoms->product(static_cast<int>(atom))));
    if (winner->means.size() > 0 && key_of(term) == key_of(anchor_)) continue;
    space_.count_passes(2 * kFunctionPasses);
    const Arr values = space_.view.columns.evaluate(term);
    const double mean = (values * shares_).sum();
    const bool is_new = winner->means.size() > 0 ? add(term, target_ * (values - mean), mean) : add(term, values);
    if (is_new && relatives && !term.empty()) offer(*relatives, {term}, true);
  }
}

SparseSum Pursuit::sum_of_terms(const Indices& kept, const Vec& weights, double error) const {
  SparseSum sum{{}, {}, error, constant_factor(1, true)};
  if (!anchor_.empty()) sum.denominator = applied(Function::identity, kNone, 1, anchor_);
  Indices above;
  for (int t = 0; t < count(kept); ++t) {
    if (const std::optional<double> mean = means_[kept[t]]) {
      sum.denominator.addends.push_back({-weights[t], terms_[kept[t]], true});
      sum.denominator.offset += weights[t] * *mean;
    } else {
      sum.terms.push_back(terms_[kept[t]]);
      above.push_back(t);
    }
  }
  sum.weights = weights(above);
  return sum;
}

std::vector<SparseSum> Pursuit::sums(int longest) const {
  std::vector<SparseSum> result;
  Mat triangle = basis_.triangle();
  Vec coordinates = as_vector(coordinates_);
  Indices kept = iota(count(terms_));
  double error = residual_.square().sum();
  for (int size = count(kept); size > 0; --size) {
    const auto upper = triangle.topLeftCorner(size, size).triangularView<Eigen::Upper>();
    const Mat inverse = upper.solve(Mat::Identity(size, size));
    const Vec weights = inverse.lazyProduct(coordinates.head(size));
    space_.work.add(kWorkPerNanosecond * matrix_work(size, size) / 2);
    if (size - required_ <= longest) result.push_back(sum_of_terms(kept, weights, error / start_error_));
    if (size == required_) break;
    // Among terms that are all idle, the dearest goes first.
    Arr losses = weights.array().square() / inverse.rowwise().squaredNorm().array();
    for (int t = required_; t < size; ++t) {
      losses[t] = std::max(losses[t], rounding_) * std::exp(-parsimony_ * cost_of(space_.view, terms_[kept[t]]));
    }
    Index dropped;
    losses.tail(size - required_).minCoeff(&dropped);
    dropped += required_;
    kept.erase(kept.begin() + dropped);
    for (Index j = dropped; j + 1 < size; ++j) triangle.col(j) = triangle.col(j + 1);
    for (Index j = dropped; j + 1 < size; ++j) {
      Eigen::JacobiRotation<double> rotation;
      rotation.makeGivens(triangle(j, j), triangle(j + 1, j));
      triangle.applyOnTheLeft(j, j + 1, rotation.adjoint());
      coordinates.applyOnTheLeft(j, j + 1, rotation.adjoint());
    }
    error += coordinates[size - 1] * coordinates[size - 1];
  }
  return result;
}

}  // namespace termwise::laws
