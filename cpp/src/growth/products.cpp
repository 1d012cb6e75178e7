#include "growth/moves.hpp"
#include "model/rules.hpp"

namespace termwise {
namespace {

constexpr int kAtomsPerColumn = 4, kProductsPerParent = 2 * kAtomsPerColumn;

struct Offer {
  double merit;
  int parent;  // -1 for none
  int atom;
  double shift;  // the parent is multiplied by atom + shift
};

// Something to multiply, and the residual that the product should explain.
struct Parent {
  Product product;
  double cost;         // less that of any term it replaces
  double regain;       // the fall in rss that only makes up for the term it replaces
  double sum, moment;  // with the weights and with the residual, scaled to a sum of squares of 1
  bool whole;          // it is a term of the model
};

double merit_of(const Regression& regression, double rss, double gain, double cost) {
  return -regression.effective_rows * std::log(std::max(1 - gain / rss, kNegligible)) - cost;
}

// The best one or two of a run of offers.
class Leaders {
 public:
  void add(const Offer& offer) {
    if (!(offer.merit > second_.merit)) return;
    second_ = offer;
    if (second_.merit > first_.merit) std::swap(first_, second_);
  }
  void move_to(std::vector<Offer>& offers, bool both) {
    if (first_.merit > -kInfinity) offers.push_back(first_);
    if (both && second_.merit > -kInfinity) offers.push_back(second_);
    *this = {};
  }

 private:
  Offer first_{-kInfinity, 0, 0, 0}, second_ = first_;
};

// Keeps the best offers of each parent and column, so that near-copies do not crowd out the rest.
void add_best(std::vector<Offer>& offers, std::vector<Offer>& run, int keep) {
  const auto end = run.begin() + std::min(keep, count(run));
  std::partial_sort(run.begin(), end, run.end(), [](const Offer& a, const Offer& b) { return a.merit > b.merit; });
  offers.insert(offers.end(), run.begin(), end);
  run.clear();
}

// Atoms alone, priced exactly against the model. One that is masked by a near-copy among the terms joins that term.
void offer_atoms(const Regression& regression, const Model& model, const Atoms& atoms, int keep,
                 std::vector<Offer>& offers, Form& merged) {
  std::vector<Arr> probes{model.residual * regression.sqrt_weights, regression.weights};
  for (const TermPtr& term : model.terms) probes.push_back(term->unit * regression.sqrt_weights);
  Pointers values;
  for (const Atom* atom : atoms) values.push_back(atom->values.data());
  const Mat found = dots(values, pointers_to(probes), regression.length());
  const Mat overlap = found.rightCols(model.size()).transpose();
  Mat mix = overlap;
  model.solve(mix);

  const int per_column = std::max(kAtomsPerColumn, keep / (2 * regression.sample.width()));
  std::vector<Offer> run;
  std::vector<double> merge_merit(model.size(), 0);
  std::vector<Product> merges(model.size());
  for (int a = 0; a < count(atoms); ++a) {
    const double variance = 1 - found(a, 1) * found(a, 1), pivot = variance - overlap.col(a).dot(mix.col(a));
    if (pivot > kNegligible) {
      const double weight = found(a, 0) / pivot, merit = merit_of(regression, model.rss, found(a, 0) * weight,
                                                                  guide_cost(regression, *atoms[a]->term, model.rss));
      run.push_back({merit, -1, a, 0});
      for (int t = 0; t < model.size(); ++t) {
        if (overlap(t, a) * overlap(t, a) < std::pow(most_correlation(regression), 2) * variance ||
            merit <= merge_merit[t] || atoms[a]->factor.column < 0)
          continue;
        const Term& term = *model.terms[t];
        if (term.origin.has_lookup() || term.origin.is_given()) continue;
        Factor sum;
        append_addends(sum, 1, term.product);
        sum.addends.push_back({weight / atoms[a]->scale * term.spread / (model.weights[t] - weight * mix(t, a)),
                               {atoms[a]->factor},
                               true});
        merges[t] = {sum}, merge_merit[t] = merit;
      }
    }
    if (a + 1 == count(atoms) || atoms[a + 1]->column != atoms[a]->column) add_best(offers, run, per_column);
  }
  for (Product& product : merges) {
    if (!product.empty()) merged.push_back(std::move(product));
  }
}

class ProductScan {
 public:
  ProductScan(const Regression& regression, const Model& model)
      : regression_(regression),
        model_(model),
        length_(std::min<Index>(regression.length(), kPilotRows)),
        weights_(regression.weights.head(length_)),
        total_(weights_.sum()),
        residual_(centred(model.residual)),
        rss_(residual_.matrix().squaredNorm()) {}

  // `replaces` is the term that a product of this parent would push out, or -1.
  void add(Product product, int replaces, double cost) {
    const std::uint64_t key = key_of(product) + replaces;
    if (contains(keys_, key)) return;
    keys_.push_back(key);
    product = with_scaled_logarithms(regression_.sample, std::move(product));
    Arr values = regression_.columns.evaluate(product).head(length_);
    const double scale = std::sqrt((values.square() * weights_).sum());
    if (!(scale > 0 && scale < kInfinity)) return;
    values /= scale;
    Arr residual = residual_;
    if (replaces >= 0) residual += model_.weights[replaces] * centred(model_.terms[replaces]->unit);
    const double regain = residual.matrix().squaredNorm() - rss_;
    by_residual_.push_back(values * residual * regression_.sqrt_weights.head(length_));
    by_weights_.push_back(values * weights_);
    squares_.push_back(values.square() * weights_);
    const bool whole = replaces >= 0 && key == model_.terms[replaces]->key + replaces;
    parents.push_back({std::move(product), cost, regain, by_weights_.back().sum(), by_residual_.back().sum(), whole});
  }

  // The merit of these offers is their fall in rss, less the worth of their cost.
  void offer(const Atoms& atoms, std::vector<Offer>& offers, bool multiplies) const {
    Pointers values, squares;
    for (const Atom* atom : atoms) values.push_back(atom->values.data()), squares.push_back(atom->squares.data());
    const auto with = [&](const Pointers& columns, const std::vector<Arr>& probes) {
      return dots(columns, pointers_to(probes), length_);
    };
    const Mat moments = with(values, by_residual_), sums = with(values, by_weights_), mixed = with(values, squares_),
              second = with(squares, squares_);

    regression_.work.add(count(atoms) * count(parents) * (0.1 * length_ + 30));

    std::vector<double> costs;
    for (const Atom* atom : atoms) costs.push_back(guide_cost(regression_, *atom->term, model_.rss));
    Leaders plain, shifts;
    std::vector<Offer> all;
    for (int p = 0; p < count(parents); ++p) {
      const Parent& parent = parents[p];
      if (!multiplies && !parent.product.empty()) continue;
      const double own = 1 - parent.sum * parent.sum / total_;
      const double per_cost = rss_ / regression_.effective_rows;  // to first order
      for (int a = 0; a < count(atoms); ++a) {
        const double moment = moments(a, p), sum = sums(a, p), variance = second(a, p) - sum * sum / total_;
        const double cost = parent.cost + costs[a];
        if (variance > kNegligible * second(a, p) && variance > 0) {
          double alone = moment * moment / variance - parent.regain - cost * per_cost;
          const double covariance = mixed(a, p) - sum * parent.sum / total_;
          const double pivot = variance - covariance * covariance / own;
          if (own > kNegligible && pivot > kNegligible * variance) {
            const double weight = (moment - parent.moment * covariance / own) / pivot;
            const double both = weight * weight * pivot + parent.moment * parent.moment / own - parent.regain;
            const double shift = (parent.moment - weight * covariance) / own / weight;
            if (std::isfinite(shift)) shifts.add({both - (cost + kConstantCost) * per_cost, p, a, shift});
            // Beside its parent, the plain product gains as much as the shifted one does in its place.
            if (parent.whole) alone = std::max(alone, both - (cost + kConstantCost) * per_cost);
          }
          plain.add({alone, p, a, 0});
        }
        if (a + 1 == count(atoms) || atoms[a + 1]->column != atoms[a]->column)
          plain.move_to(all, true), shifts.move_to(all, false);
      }
      add_best(offers, all, kProductsPerParent);
    }
  }

  std::vector<Parent> parents;

 private:
  Arr centred(const Arr& unit) const {
    const auto sqrt_weights = regression_.sqrt_weights.head(length_);
    return unit.head(length_) - sqrt_weights * ((unit.head(length_) * sqrt_weights).sum() / total_);
  }

  const Regression& regression_;
  const Model& model_;
  const Index length_;
  const Arr weights_;
  const double total_;
  const Arr residual_;
  const double rss_;
  std::vector<std::uint64_t> keys_;
  // For each parent: its values times the residual and times the weights, and their squares times the weights.
  std::vector<Arr> by_residual_, by_weights_, squares_;
};

}  // namespace

Form propose_products(const Regression& regression, const Model& model, const Atoms& atoms, const Terms& extra,
                      int keep, bool multiplies) {
  Form result;
  std::vector<Offer> singles, offers, best;
  offer_atoms(regression, model, atoms, keep, singles, result);
  add_best(best, singles, multiplies ? keep / 3 : keep / 2);

  ProductScan scan(regression, model);
  for (int t = 0; t < model.size(); ++t) {
    const Term& term = *model.terms[t];
    if (term.origin.has_lookup() || term.origin.required >= 0) continue;
    if (multiplies) scan.add(term.product, t, 0);
    const double cost = guide_cost(regression, term, model.rss), share = cost / count(term.product);
    for (int f = 0; f < count(term.product); ++f) {
      const Product rest = without(term.product, f);
      scan.add(rest, t, -share);
      if (rest.empty()) continue;
      scan.add(rest, -1, cost - share);
      result.push_back(rest);
    }
  }
  for (const TermPtr& term : multiplies ? extra : Terms{})
    scan.add(term->product, -1, guide_cost(regression, *term, model.rss));
  scan.offer(atoms, offers, multiplies && regression.problem.takes("products"));
  add_best(best, offers, keep - count(best));

  for (const Offer& offer : best) {
    const Atom& atom = *atoms[offer.atom];
    const Factor factor =
        offer.shift == 0 ? atom.factor : applied(Function::identity, offer.shift * atom.scale, kNone, {atom.factor});
    result.push_back(times(offer.parent < 0 ? Product{} : scan.parents[offer.parent].product, {factor}));
  }
  for (Product& product : result) {
    product = with_scaled_logarithms(regression.sample, std::move(product));
    if (regression.intercept) drop_idle_scale(product);
  }
  return result;
}

}  // namespace termwise
