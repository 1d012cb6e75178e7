#include "laws/shapes.hpp"

namespace termwise::laws {
namespace {

constexpr int kLocations = 9;
constexpr double kStepRate = 40;  // for each width of the range: a step then rises between two locations
constexpr int kQuantileRows = 64;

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
    order_ = values.head(std::min<Index>(values.size(), kQuantileRows));
    std::sort(order_.begin(), order_.end());
    width_ = quantile(0.95) - quantile(0.05);
    if (!(width_ > 0)) width_ = high_ - low_;
    size_ = std::max({std::abs(quantile(0.5)), std::min(-quantile(0.25), quantile(0.75)), 1e-6 * width_});
    reach_ = std::max(-low_, high_);
  }

  void add_waves(int half_turns) {
    Form& starts = shapes.emplace_back();
    const double middle = (quantile(0.05) + quantile(0.95)) / 2;
    for (int k = 1; k <= half_turns; ++k) {
      const double rate = k * kPi / width_;
      for (double phase : {0.0, kPi / 2}) {
        starts.push_back({applied(Function::sin, phase - (is_far() ? rate * middle : 0), rate, part())});
      }
    }
  }

  // Waves so slow that only their phase at zero tells them from other curves.
  void add_arcs() {
    for (Function wave : {Function::sin, Function::cos}) {
      Form& starts = shapes.emplace_back();
      for (double angle : {0.6, 1.3, 2.2}) starts.push_back({applied(wave, kNone, angle / reach_, part())});
    }
  }

  void add_exponentials() {
    Form starts;
    for (double rate : {-6.0, -2.0, 1.0, 4.0}) {
      starts.push_back({applied(Function::exp, kNone, rate / width_, part())});
      starts.back()[0].offset = is_far() ? -rate / width_ * low_ : 0;
    }
    if (low_ >= 0 && !is_far()) starts.push_back({applied(Function::exp, kNone, -1 / size_, part())});
    shapes.push_back(std::move(starts));
  }

  // Powers and the logarithm of the part's distance from a point outside its range.
  void add_shifted() {
    std::vector<std::pair<double, double>> shifts;
    for (double gap : {0.03, 0.5}) {
      shifts.emplace_back(gap * width_ - low_, 1);
      shifts.emplace_back(gap * width_ + high_, -1);
    }
    if (low_ >= 0) shifts.insert(shifts.end(), {{0.3 * size_, 1}, {2 * size_, 1}});
    const std::pair<Function, double> kinds[] = {
        {Function::identity, -1}, {Function::identity, 0.5}, {Function::identity, -0.5}, {Function::log, 1}};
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
    std::vector<Form> bends(6);
    for (double rate : {0.5 / size_, 2 / size_}) {
      bends[0].push_back({applied(Function::tanh, kNone, rate, part())});
      bends[1].push_back({applied(Function::atan, kNone, rate, part())});
      if (low_ < 0) continue;
      bends[2].push_back({offset_function(Function::exp, -rate, -1, 1)});
      bends[3].push_back({applied(Function::log, kNone, rate, part())});
      bends[3].back()[0].offset = 1;
    }
    for (double share : {0.7, 0.98}) bends[4].push_back({applied(Function::asin, kNone, share / reach_, part())});
    for (double rate : {0.5 / size_, 3 / reach_}) {
      if (low_ > 0) bends[5].push_back({offset_function(Function::exp, rate, -1, -1)});
    }
    for (const Form& starts : bends) {
      shapes.push_back(starts);
      if (low_ <= 0) continue;
      for (Product& start : shapes.emplace_back(starts)) start.push_back(column_factor(0, start[0].power < 0 ? 1 : -1));
    }
  }

  void add_located() {
    std::vector<Form> kinds(6);
    for (int at = 0; at < kLocations; ++at) {
      const double centre = quantile((at + 0.5) / kLocations) + 1e-3 * width_;
      const Product square{shifted(0, -centre, 2)};
      for (double spread : {width_ / 14, width_ / 4}) {
        kinds[0].push_back({applied(Function::exp, kNone, -0.5 / (spread * spread), square)});
        kinds[1].push_back({applied(Function::identity, spread * spread, kNone, square, -1)});
        if (at % 2 == 1) continue;
        const Factor decay = applied(Function::exp, kNone, -1 / spread, part());
        kinds[2].push_back({applied(Function::identity, 1, kNone, {decay}, -1)});
        kinds[2].back()[0].addends[0].product[0].offset = centre / spread;
      }
      kinds[3].push_back({applied(Function::abs, -centre, kNone, part())});
      kinds[4].push_back({shifted(0, -centre, -1)});
      kinds[5].push_back({applied(Function::tanh, -kStepRate * centre / width_, kStepRate / width_, part())});
    }
    shapes.insert(shapes.end(), kinds.begin(), kinds.end());
  }

  // A function of the user's is taken to bend where its argument is of size 1.
  void add_defined(const Product& definition) {
    Form scaled, moved;
    for (double rate : {-8.0, -2.0, 2.0, 8.0}) {
      if (!is_far()) scaled.push_back({defined_call(definition, kNone, rate / (4 * size_), part())});
      for (double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
        const double origin = low_ + (1.1 * share - 0.05) * (high_ - low_);
        moved.push_back({defined_call(definition, -rate / width_ * origin, rate / width_, part())});
      }
    }
    shapes.insert(shapes.end(), {scaled, moved});
  }

  std::vector<Form> shapes;

 private:
  double quantile(double share) const { return order_[static_cast<Index>(share * (order_.size() - 1) + 0.5)]; }
  // Whether zero is too far from the values for its place to matter.
  bool is_far() const { return size_ > 5 * (high_ - low_); }

  Arr order_;
  double low_, high_, width_, size_, reach_;
};

}  // namespace

std::vector<Form> shapes_of(const View& view, const Arr& values, const ShapeDetail& detail) {
  if (!(values.maxCoeff() > values.minCoeff()) || !values.allFinite()) return {};
  Shaper shaper(values);
  shaper.add_waves(detail.half_turns);
  shaper.add_arcs();
  shaper.add_exponentials();
  shaper.add_shifted();
  shaper.add_saturations();
  for (const Product& definition : view.problem().options.functions) shaper.add_defined(definition);
  if (detail.located) shaper.add_located();
  return std::move(shaper.shapes);
}

std::vector<Form> plain_shapes(const View& view) {
  std::vector<Form> shapes;
  for (double power : {1.0, -1.0, 2.0, 0.5, -0.5}) shapes.push_back({part(power)});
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

}  // namespace termwise::laws
