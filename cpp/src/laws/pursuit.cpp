#include "laws/pursuit.hpp"

#include <Eigen/Jacobi>

#include "expression/normal_form.hpp"

namespace termwise::laws {
namespace {

constexpr double kLeastNewShare = 1e-13;  // of a candidate's square; less is the rounding of the updates
constexpr double kThrift = 0.012;         // a gain counts this much less for each unit of cost

}  // namespace

Pursuit::Pursuit(Workspace& space, const Arr& target, const Arr& roots)
    : space_(space), roots_(roots), residual_(target * roots) {
  start_error_ = residual_.square().sum();
  rounding_ = kLaw.least_error * start_error_;
}

bool Pursuit::add(Product term, const Arr& values) {
  space_.count_passes(8 + 4 * basis_.size());
  if (!basis_.add(values * roots_)) return false;
  const Arr& latest = basis_[basis_.size() - 1];
  coordinates_.push_back((latest * residual_).sum());
  residual_ -= coordinates_.back() * latest;
  terms_.push_back(std::move(term));
  return true;
}

bool Pursuit::require(Product term, const Arr& values) {
  if (!add(std::move(term), values)) return false;
  required_ = count(terms_);
  start_error_ = residual_.square().sum();
  return true;
}

void Pursuit::offer(const AtomTable& atoms, const Form& parents) {
  Block block{&atoms, {}, {}, {}, {}, {}, {}, {}};
  std::vector<Arr> overlaps, squares;
  for (const Product& parent : parents) {
    Arr carrier = space_.view.columns.evaluate(parent) * roots_;
    carrier /= carrier.abs().maxCoeff();
    if (!carrier.allFinite()) continue;
    overlaps.push_back(carrier * residual_);
    squares.push_back(carrier.square());
    block.carriers.push_back(std::move(carrier));
    block.parents.push_back(parent);
    block.parent_preference.push_back(std::exp(-kThrift * cost_of(space_.view, parent)));
  }
  if (atoms.size() == 0 || block.parents.empty()) return;
  block.overlap = atoms.dots(space_, overlaps);
  block.novel = atoms.dots_of_squares(space_, squares);
  block.least = kLeastNewShare * block.novel;
  block.preference.setZero(block.novel.rows());
  for (int i = 0; i < atoms.size(); ++i) block.preference[i] = -kThrift * atoms[i].cost;
  block.preference = block.preference.exp();
  // The residual is already clear of the basis.
  std::vector<Arr> probes;
  for (; block.seen < basis_.size(); ++block.seen) {
    for (const Arr& carrier : block.carriers) probes.push_back(carrier * basis_[block.seen]);
  }
  const Mat dots = atoms.dots(space_, probes);
  for (Index j = 0; j < dots.cols(); ++j) block.novel.col(j % block.novel.cols()) -= dots.col(j).array().square();
  blocks_.push_back(std::move(block));
}

void Pursuit::catch_up(Block& block) {
  for (; block.seen < basis_.size(); ++block.seen) {
    std::vector<Arr> probes;
    for (const Arr& carrier : block.carriers) probes.push_back(carrier * basis_[block.seen]);
    const Mat dots = block.atoms->dots(space_, probes);
    block.overlap -= coordinates_[block.seen] * dots.array();
    block.novel -= dots.array().square();
    space_.work.add(200 + 1.2 * dots.size());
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
    space_.count_passes(30);
    if (add(term, space_.view.columns.evaluate(term)) && relatives && !term.empty()) offer(*relatives, {term});
  }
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
    space_.work.add(500 + size * size * (5 + 0.15 * size));
    if (size - required_ <= longest) result.push_back({pick(terms_, kept), weights, error / start_error_});
    if (size == required_) break;
    // Among terms that are all idle, the dearest goes first.
    Arr losses = weights.array().square() / inverse.rowwise().squaredNorm().array();
    for (int t = required_; t < size; ++t) {
      losses[t] = std::max(losses[t], rounding_) * std::exp(-kThrift * cost_of(space_.view, terms_[kept[t]]));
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
