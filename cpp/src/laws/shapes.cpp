#include "laws/shapes.hpp"

namespace termwise::laws {
namespace {

// Tuning reaches a rate or a shift from about this factor away, so starts lie so far apart.
constexpr double kStartRatio = 3.5;
constexpr int kLocations = 9;   // of peaks, steps and kinks within the range
constexpr double kTail = 0.05;  // of the values at each end, which do not count towards their width

Product part(double power = 1) { return {column_factor(0, power)}; }

// function(scale * part) + offset, to a power.
Factor offset_function(Function function, double scale, double offset, double power) {
  Factor sum = applied(Function::identity, kNone, kNone, {applied(function, kNone, scale, part())}, power);
  sum.offset = offset;
  return sum;
}

class Shaper {
 public:
  explicit Shaper(const Arr& values) : low_(values.minCoeff()), high_(values.maxCoeff()) {
    order_ = values.head(std::min<Index>(values.size(), kCleanRows / 2));
    std::sort(order_.begin(), order_.end());
    width_ = quantile(1 - kTail) - quantile(kTail);
    if (!(width_ > 0)) width_ = high_ - low_;
    middle_ = (quantile(kTail) + quantile(1 - kTail)) / 2;
    size_ = std::max(weighted_median(order_.abs(), Arr::Ones(order_.size())), kNegligible * width_);
    reach_ = std::max(-low_, high_);
  }

  void add_waves(int half_turns) {
    Form& starts = shapes.emplace_back();
    for (int k = 1; k <= half_turns; ++k) {
      const double rate = k * kPi / width_;
      for (double phase : {0.0, kPi / 2})
        starts.push_back({applied(Function::sin, phase - is_far() * rate * middle_, rate, part())});
    }
    // Waves so slow that only their phase at zero tells them from other curves.
    for (Function wave : {Function::sin, Function::cos}) {
      add(scaled(kPi / 2 / reach_, 2), [&](double rate) { return applied(wave, kNone, rate, part()); });
    }
  }

  void add_exponentials() {
    std::vector<double> rates{-2 * kStartRatio / width_, -2 / width_, 1 / width_, kStartRatio / width_};
    if (low_ >= 0 && !is_far()) rates.push_back(-1 / size_);
    add(rates, [&](double rate) {
      Factor factor = applied(Function::exp, kNone, rate, part());
      factor.offset = is_far() ? -rate * low_ : 0;
      return factor;
    });
  }

  // Powers and the logarithm of the part's distance from a point outside its range.
  void add_shifted() {
    std::vector<std::pair<double, double>> shifts;
    for (double gap : {kRareShare * width_, width_ / 2})
      shifts.insert(shifts.end(), {{gap - low_, 1}, {gap + high_, -1}});
    if (low_ >= 0) shifts.insert(shifts.end(), {{size_ / kStartRatio, 1}, {2 * size_, 1}});
    const std::pair<Function, double> kinds[] = {{Function::identity, -1},
                                                 {Function::identity, kSquareRoot},
                                                 {Function::identity, -kSquareRoot},
                                                 {Function::log, 1}};
    for (const auto& [function, power] : kinds) {
      Form& starts = shapes.emplace_back();
      for (const auto& [offset, sign] : shifts) {
        starts.push_back({applied(function, offset, kNone, part(), power)});
        starts.back()[0].addends[0].coefficient = sign;
      }
    }
  }

  // Functions that start as a line and then bend; and the same over the part, which start level.
  void add_saturations() {
    if (is_far()) return;
    const auto add_both = [&](const std::vector<double>& rates, const auto& shape) {
      add(rates, shape);
      if (low_ <= 0) return;
      for (Product& start : shapes.emplace_back(Form(shapes.back())))
        start.push_back(column_factor(0, start[0].power < 0 ? 1 : -1));
    };
    const std::vector<double> rates = rates_between(std::min(1 / (2 * size_), 2 / reach_), 2 / size_);
    for (Function function : {Function::tanh, Function::atan})
      add_both(rates, [&](double rate) { return applied(function, kNone, rate, part()); });
    add_both({1 / (std::sqrt(2) * reach_), (1 - kRareShare) / reach_},
             [](double rate) { return applied(Function::asin, kNone, rate, part()); });
    if (low_ < 0) return;
    add_both(rates, [](double rate) { return offset_function(Function::exp, -rate, -1, 1); });
    add_both(rates, [](double rate) {
      Factor logarithm = applied(Function::log, kNone, rate, part());
      logarithm.offset = 1;
      return logarithm;
    });
    if (low_ > 0)
      add_both({rates[0], kStartRatio / reach_},
               [](double rate) { return offset_function(Function::exp, rate, -1, -1); });
  }

  // The logarithms of exp(u) + 1 and of exp(u) - 1, which pass from one regime to another.
  void add_transitions() {
    for (double one : {1, -1}) {
      if (one < 0 && low_ <= 0) continue;
      add(rates_between(2 / reach_, std::max(2 * kStartRatio * kStartRatio / reach_, 1 / size_)), [&](double rate) {
        return applied(Function::log, kNone, kNone, {offset_function(Function::exp, rate, one, 1)});
      });
    }
  }

  void add_located() {
    Form gaussians, lorentzians, sigmoids, kinks, poles, steps;
    const double narrow = width_ / (kStartRatio * kStartRatio), steep = kStartRatio / narrow;
    for (int at = 0; at < kLocations; ++at) {
      // Just off a row, on which a pole would be undefined.
      const double centre = quantile((2 * at + 1.0) / (2 * kLocations)) + kRareShare * narrow;
      const Product square{shifted(0, -centre, 2)};
      for (double spread : {narrow, kStartRatio * narrow}) {
        gaussians.push_back({applied(Function::exp, kNone, -1 / (2 * spread * spread), square)});
        lorentzians.push_back({applied(Function::identity, spread * spread, kNone, square, -1)});
        if (at % 2 == 1) continue;
        Factor decay = applied(Function::exp, kNone, -1 / spread, part());
        decay.offset = centre / spread;
        sigmoids.push_back({applied(Function::identity, 1, kNone, {decay}, -1)});
      }
      kinks.push_back({applied(Function::abs, -centre, kNone, part())});
      poles.push_back({shifted(0, -centre, -1)});
      steps.push_back({applied(Function::tanh, -steep * centre, steep, part())});
    }
    shapes.insert(shapes.end(), {gaussians, lorentzians, sigmoids, kinks, poles, steps});
  }

  // A function of the user's is taken to bend where its argument is of size 1.
  void add_defined(const Product& definition) {
    Form scaled, moved;
    for (double rate : {-2 * kStartRatio, -2.0, 2.0, 2 * kStartRatio}) {
      if (!is_far()) scaled.push_back({defined_call(definition, kNone, rate / (kStartRatio * size_), part())});
      const double margin = kTail * (high_ - low_);
      for (double origin : Arr(Arr::LinSpaced(kLocations / 2 + 1, low_ - margin, high_ + margin)))
        moved.push_back({defined_call(definition, -rate / width_ * origin, rate / width_, part())});
    }
    shapes.insert(shapes.end(), {scaled, moved});
  }

  std::vector<Form> shapes;

 private:
  static std::vector<double> scaled(double rate, double ratio) { return {rate / ratio, rate, rate * ratio}; }
  // From one rate to another in equal ratios, since values that span decades may bend at any of them.
  static std::vector<double> rates_between(double low, double high) {
    const int steps =
        static_cast<int>(std::clamp<double>(std::round(std::log(high / low) / std::log(kStartRatio)), 1, kLocations));
    std::vector<double> rates;
    for (int step = 0; step <= steps; ++step) rates.push_back(low * std::pow(high / low, double(step) / steps));
    return rates;
  }
  template <class Shape>
  void add(const std::vector<double>& rates, const Shape& shape) {
    Form& starts = shapes.emplace_back();
    for (double rate : rates) starts.push_back({shape(rate)});
  }
  double quantile(double share) const { return order_[std::lround(share * (order_.size() - 1))]; }
  bool is_far() const { return size_ > kFarFromZero * (high_ - low_); }

  Arr order_;
  double low_, high_, width_, middle_, size_, reach_;
};

}  // namespace

std::vector<Form> shapes_of(const View& view, const Arr& values, const ShapeDetail& detail) {
  if (!(values.maxCoeff() > values.minCoeff()) || !values.allFinite()) return {};
  Shaper shaper(values);
  shaper.add_waves(detail.half_turns);
  shaper.add_exponentials();
  shaper.add_shifted();
  shaper.add_saturations();
  shaper.add_transitions();
  for (const Product& definition : view.problem().options.functions) shaper.add_defined(definition);
  if (detail.located) shaper.add_located();
  return std::move(shaper.shapes);
}

std::vector<Form> plain_functions(const View& view) {
  std::vector<Form> shapes;
  for (Function function : {Function::log, Function::sin, Function::cos, Function::exp, Function::abs}) {
    shapes.push_back({{applied(function, kNone, kNone, part())}});
  }
  shapes.push_back({{applied(Function::exp, kNone, kNone, part())}});
  shapes.back()[0][0].addends[0].coefficient = -1;
  for (const Product& definition : view.problem().options.functions) {
    shapes.push_back({{defined_call(definition, kNone, kNone, part())}});
  }
  return shapes;
}

std::vector<Form> plain_shapes(const View& view) {
  std::vector<Form> shapes;
  for (double power : {1.0, -1.0, 2.0, kSquareRoot, -kSquareRoot}) shapes.push_back({part(power)});
  for (Form& function : plain_functions(view)) shapes.push_back(std::move(function));
  return shapes;
}

}  // namespace termwise::laws
