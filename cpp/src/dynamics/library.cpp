#include "dynamics/library.hpp"

#include "expression/evaluation.hpp"
#include "fit/fit.hpp"

namespace termwise::dynamics {
namespace {

constexpr int kMostTerms = 320;  // beyond those of degree 2, which are all kept

// The prior, in nats. Each mention of a variable also pays for choosing it among the others.
constexpr double kTermPrice = 1, kMentionPrice = 1.2, kChoiceShare = 0.7;
constexpr double kHighDegreePrice = 1;  // for each degree above 2: few processes need three things to meet
constexpr double kDrainPrice = 3;
constexpr double kBendPrice = 2.5;  // of a function, a root or a divisor
constexpr double kTimePrice = 10;   // any one trajectory is a function of time, so time explains little

// A sine differs from a polynomial over more than this range of angles, and is noise over many turns.
constexpr double kLeastAngle = 1, kMostAngle = 100;

constexpr double kNoiseBelowZero = 0.05;  // of its peak, by which a variable that empties may seem negative

constexpr int kSearchedRows = 200, kSearchedTerms = 6;
constexpr double kSearchEffort = 0.03;  // the search only proposes terms, so it need not be thorough

// The monomials of the next degree.
Form raised_degree(const Form& monomials, const Indices& variables) {
  Form higher;
  for (const Product& monomial : monomials) {
    for (int variable : variables) {
      if (!monomial.empty() && variable < monomial.back().column) continue;
      higher.push_back(monomial);
      if (!monomial.empty() && variable == monomial.back().column) {
        ++higher.back().back().power;
      } else {
        higher.back().push_back(column_factor(variable));
      }
    }
  }
  return higher;
}

bool is_angle(const Arr& values) {
  const double range = values.maxCoeff() - values.minCoeff();
  return range > kLeastAngle && range < kMostAngle;
}

// Functions of one variable. Their inner constants are starts, spread over the variable's values.
Form functions_of(int variable, const Arr& values) {
  const Product plain{column_factor(variable)};
  const double least = values.minCoeff(), mean = values.mean(), mean_square = values.square().mean();
  const double spread = std::sqrt((values - mean).square().mean());
  Form functions;
  if (is_angle(values)) {
    const Factor sine = applied(Function::sin, kNone, kNone, plain),
                 cosine = applied(Function::cos, kNone, kNone, plain);
    functions = {{sine}, {cosine}, {sine, cosine}};
  }
  if (least > 0) {
    functions.push_back({column_factor(variable, -1)});
    functions.push_back({column_factor(variable, 0.5)});
    functions.push_back({applied(Function::log, kNone, kNone, plain)});
  } else if (-least < kNoiseBelowZero * values.maxCoeff()) {
    functions.push_back({applied(Function::hinge, kNone, kNone, plain, 0.5)});
  } else if (values.maxCoeff() > 0) {
    functions.push_back({plain[0], applied(Function::abs, kNone, kNone, plain)});
  }
  for (double half : {0.15 * mean, mean}) {
    if (half > 0 && least + half > 0) functions.push_back({plain[0], shifted(variable, half, -1)});
  }
  const Factor square = column_factor(variable, 2),
               divisor = applied(Function::identity, mean_square / 2, kNone, {square}, -1);
  functions.push_back({divisor});
  functions.push_back({square, divisor});
  for (double sign : {-1, 1}) functions.push_back({applied(Function::exp, kNone, sign / (2 * spread), plain)});
  return functions;
}

Product times_variable(Product product, int variable) {
  const auto same = std::find_if(product.begin(), product.end(), [&](const Factor& f) { return f.column == variable; });
  if (same == product.end()) return times(std::move(product), {column_factor(variable)});
  if (++same->power == 0) product.erase(same);
  return product;
}

}  // namespace

Mat points_at(const Record& record, const Indices& rows) {
  Mat points(count(rows), record.time_column() + 1);
  for (int i = 0; i < count(rows); ++i) {
    for (int j = 0; j < record.time_column(); ++j) {
      points(i, j) = j < record.states() ? record.smoothed(j, rows[i]) : record.inputs(j - record.states(), rows[i]);
    }
    points(i, record.time_column()) = record.times[rows[i]];
  }
  return points;
}

Library::Library(const Record& record, const DynamicsOptions& options) : record_(record), options_(options) {
  const Mat points = points_at(record, iota(record.rows()));
  const Columns columns(points);
  for (int j = 0; j < record.time_column() + options.driven; ++j) {
    if (columns[j].maxCoeff() > columns[j].minCoeff()) variables_.push_back(j);
  }
  for (int state = 0; state < record.states() && record.order == 1; ++state) {
    const double least = columns[state].minCoeff();
    if (least >= 0 && least < record.ranges[state]) amounts_.push_back(state);
  }
  Form all{{}}, monomials = all;
  int least_kept = 1;
  for (int degree = 1; degree <= options.max_degree && (degree <= 2 || count(all) < kMostTerms); ++degree) {
    monomials = raised_degree(monomials, variables_);
    all.insert(all.end(), monomials.begin(), monomials.end());
    if (degree <= 2) least_kept = count(all);
  }
  if (!options.driven && options.max_degree > 0) all.push_back({column_factor(record.time_column())});
  for (int variable : options.polynomial ? Indices{} : variables_) {
    for (const Product& function : functions_of(variable, columns[variable])) {
      all.push_back(function);
      for (int other : variables_) all.push_back(times_variable(function, other));
    }
    for (int other : variables_) {
      if (other >= variable || !is_angle(columns[variable] - columns[other])) continue;
      Factor sine = applied(Function::sin, kNone, kNone, {column_factor(other)});
      sine.addends.push_back({-1, {column_factor(variable)}, false});
      all.push_back({sine});
    }
  }
  std::vector<double> priors;
  for (int i = 0; i < count(all); ++i) priors.push_back(i < least_kept ? -1e-9 * i : -price_of(all[i]));
  for (int i : top(priors, std::max(kMostTerms, least_kept))) add(std::move(all[i]));
}

double Library::price_of(const Product& term) const {
  const double mention = kMentionPrice + kChoiceShare * std::log(std::max(count(variables_), 1));
  double price = kTermPrice, degree = 0;
  for (const Factor& factor : term) degree += factor.column >= 0 ? factor.power : 0;
  price += kHighDegreePrice * std::max(degree - 2, 0.0);
  for_each_factor(term, [&](const Factor& factor) {
    const bool is_plain_power = factor.power > 0 && is_whole(factor.power) && !factor.free_power;
    if (factor.column >= 0) price += mention * (is_plain_power ? factor.power : 1);
    if (factor.column == record_.time_column() && !options_.driven) price += kTimePrice;
    price += kBendPrice * (!is_plain_power + (factor.column < 0 && factor.function != Function::identity));
  });
  return price;
}

double Library::sign_price(const Entry& entry) const {
  const bool is_drain =
      entry.weight < 0 && contains(amounts_, entry.state) && !contains(columns_of(entry.term), entry.state);
  return is_drain ? kDrainPrice : 0;
}

std::optional<int> Library::degree(int index) const {
  int degree = 0;
  for (const Factor& factor : terms_[index]) {
    if (factor.column < 0 || factor.power < 0 || !is_whole(factor.power) || factor.free_power) return {};
    degree += static_cast<int>(factor.power);
  }
  return degree;
}

Indices Library::linear_terms() const {
  Indices linear;
  for (int i = 0; i < size(); ++i) {
    if (terms_[i].empty() || is_bare(terms_[i])) linear.push_back(i);
  }
  return linear;
}

int Library::add(Product term) {
  for_each_factor(term, [](Factor& factor) { factor.name = -1; });
  const std::uint64_t key = key_of(term);
  const bool is_fixed = count_free_constants(term) == 0;
  if (const auto known = std::find(keys_.begin(), keys_.end(), key); is_fixed && known != keys_.end()) {
    return static_cast<int>(known - keys_.begin());
  }
  keys_.push_back(is_fixed ? key : 0);
  prices_.push_back(price_of(term));
  terms_.push_back(std::move(term));
  return size() - 1;
}

std::vector<Model> Library::extend(int state, bool with_time, Monitor& monitor) {
  Indices supported, rows;
  for (int row = 0; row < record_.rows(); ++row) {
    if (record_.supported[row] && record_.observed_in(row) > 0) supported.push_back(row);
  }
  // One row at random from each stretch, since rows at even steps would alias a fast oscillation.
  const int stride = (count(supported) + kSearchedRows - 1) / kSearchedRows;
  for (int i = 0; stride > 0 && i + stride <= count(supported); i += stride)
    rows.push_back(supported[i + scramble(i) % stride]);
  if (count(rows) < 2 * kSearchedTerms) return {};
  const Mat points = points_at(record_, rows);
  std::vector<double> rates;
  for (int row : rows) rates.push_back(record_.slopes(state, row));
  if (as_vector(rates).minCoeff() == as_vector(rates).maxCoeff()) return {};

  FitOptions search;
  search.loss = Loss::squared;
  search.transform = Transform::identity;
  search.max_terms = kSearchedTerms;
  search.operators = {"product", "power", "log", "exp", "sin", "tanh"};
  search.effort = kSearchEffort * options_.effort;
  search.folds = 0;
  const Table table(Matrix::column_major(points.data(), points.rows(), record_.time_column() + with_time));
  Monitor nested(&monitor);
  std::vector<Model> models;
  for (const Equation& equation : fit({table, rates}, search, {}, nested).equations) {
    Model model{{state, 0, equation.intercept, {}}};
    for (int i = 0; i < count(equation.terms); ++i) {
      const Product& term = equation.terms[i];
      if (is_bracket(term)) {
        model[0].weight += equation.weights[i] * term[0].offset;
        for (const Addend& addend : term[0].addends) {
          model.push_back({state, add(addend.product), equation.weights[i] * addend.coefficient, addend.product});
        }
      } else {
        model.push_back({state, add(term), equation.weights[i], term});
      }
    }
    models.push_back(std::move(model));
  }
  return models;
}

Form rates_of(const Record& record, const Model& model) {
  Form rates(record.states(), Product{Factor{}});
  for (int state = 0; state < first_unknown_rate(record); ++state) {
    rates[state][0].addends = {{1, {column_factor(state + first_unknown_rate(record))}, false}};
  }
  for (const Entry& entry : model) rates[entry.state][0].addends.push_back({entry.weight, entry.term, true});
  return rates;
}

void read_constants(Model& model, const Form& rates) {
  Indices read(rates.size());
  for (Entry& entry : model) {
    const Addend& addend = rates[entry.state][0].addends[read[entry.state]++];
    entry.weight = addend.coefficient;
    entry.term = addend.product;
  }
}

}  // namespace termwise::dynamics
