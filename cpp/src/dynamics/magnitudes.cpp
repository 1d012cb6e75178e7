#include "dynamics/magnitudes.hpp"

#include "linalg/ridge.hpp"

namespace termwise::dynamics {
namespace {

constexpr double kChangesPerTimeScale = 3;  // a decay looks complete after about three time constants
constexpr double kPull = 1e-6;              // towards a default, for sizes that nothing else fixes

// Least squares in the logarithms of the sizes. A size is held as the coefficients of the unknown logarithms, those of
// the constants and then of the states, followed by a known part.
class Balance {
 public:
  Balance(const Record& record, int constants)
      : record_(record),
        constants_(constants),
        size_(constants + record.states()),
        gram_(Mat::Zero(size_ + 1, size_ + 1)) {}

  Vec known(double size) const { return std::log(size > 0 ? size : 1) * Vec::Unit(size_ + 1, size_); }
  Vec unknown(int index) const { return Vec::Unit(size_ + 1, index); }

  Vec of_column(int column) const {
    if (column == record_.time_column()) return known(record_.time_scale / kChangesPerTimeScale);
    if (column >= record_.states()) return known(record_.inputs.row(column - record_.states()).cwiseAbs().maxCoeff());
    double size = record_.sizes[column];
    for (int run = 0; run < record_.run_count() && record_.is_hidden(column); ++run) {
      size = std::fmax(size, std::abs(record_.initial(column, run)));
    }
    return size > 0 ? known(size) : unknown(constants_ + column);
  }

  Vec of_product(const Product& product) {
    Vec size = known(1);
    for (const Factor& factor : product) size += factor.power * of_base(factor);
    return size;
  }

  void equate(const Vec& first, const Vec& second, double weight = 1) {
    const Vec difference = first - second;
    for (int j = 0; j <= size_; ++j) gram_.col(j) += weight * difference[j] * difference;
  }

  Magnitudes solve() {
    for (int state = 0; state < record_.states(); ++state) {
      equate(unknown(constants_ + state), of_column(state));
      equate(unknown(constants_ + state), known(record_.sizes.maxCoeff()), std::sqrt(kPull));
    }
    const Vec sizes =
        (-solve_ridge(gram_.topLeftCorner(size_, size_), gram_.col(size_).head(size_), kPull)).array().exp();
    return {sizes.head(constants_), sizes.tail(record_.states())};
  }

 private:
  Vec of_base(const Factor& factor) {
    if (factor.column >= 0) return of_column(factor.column);
    std::vector<Vec> parts;
    if (factor.name >= 0) parts.push_back(unknown(factor.name));
    if (factor.name < 0 && factor.offset != 0) parts.push_back(known(std::abs(factor.offset)));
    for (const Addend& addend : factor.addends)
      parts.push_back(known(std::abs(addend.coefficient)) + of_product(addend.product));
    Vec size = known(1);
    for (const Vec& part : parts) size += part / count(parts);
    for (const Vec& part : parts) equate(part, size);
    if (factor.function == Function::power) {
      equate(of_product(factor.second), known(1), 1 / kPull);
      return size;
    }
    const DimensionRule rule = operator_of(factor.function).dimensions;
    if (rule == DimensionRule::needs_none) equate(size, known(1));
    if (rule == DimensionRule::keeps && !factor.second.empty()) equate(size, of_product(factor.second));
    return rule == DimensionRule::keeps ? size : known(1);
  }

  const Record& record_;
  const int constants_, size_;
  Mat gram_;
};

}  // namespace

Magnitudes natural_magnitudes(const Record& record, const Form& rates, int constants) {
  Balance balance(record, constants);
  for (int state = 0; state < record.states(); ++state) {
    const Vec change = record.ranges[state] > 0 ? balance.known(record.ranges[state] / 2) : balance.of_column(state);
    balance.equate(balance.of_product(rates[state]), change + balance.known(kChangesPerTimeScale / record.time_scale));
  }
  return balance.solve();
}

}  // namespace termwise::dynamics
