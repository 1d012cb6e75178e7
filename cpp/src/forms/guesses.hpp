// Random values for a form's constants, at the scales that its data set.
//
// A constant is drawn for the part that it plays. Beside other addends it makes its own about as large, or cancels
// them on some row; inside an exponential it makes the argument change by about 1 between two rows; inside a wave it
// takes a frequency that the residual shows. No draw depends on the units of a column.
#pragma once

#include "forms/curve.hpp"
#include "forms/residual_hints.hpp"

namespace termwise {

// For a curve with one constant for each name. The arguments must outlive this object.
class Guesser {
 public:
  // The linear names are never drawn. `response` is what the form should equal.
  Guesser(Curve& curve, const Columns& columns, const Arr& response, const ConstantBounds& bounds,
          const NameSet& linear);

  // `constants`, with new values for these names.
  Vec draw(Vec constants, const NameSet& names, ResidualHints& hints);

 private:
  // What a part of the form should come to.
  struct Goal {
    enum Kind {
      none,
      size,       // `amount` on the row, of either sign
      value,      // `amount` on the row
      spread,     // a change of `amount` between typical rows, and `centre` on the row
      frequency,  // `amount` times a phase that follows the residual
    };
    Kind kind = none;
    double amount = 0;
    Index row = 0;
    double centre = 0;

    Goal over(double divisor) const { return {kind, amount / divisor, row, centre / divisor}; }
    bool is_point() const { return kind == size || kind == value; }
  };

  void aim(const Product& product, Goal goal);
  void aim(const Factor& factor, Goal goal);
  void aim_constant(int name, const Goal& goal);
  void aim_power(const Factor& factor, const Goal& goal);
  void aim_argument(const Factor& factor, const Goal& goal);
  void aim_varying_sum(const Factor& factor, const Goal& goal);
  void aim_balanced_sum(const Factor& factor, const Goal& goal);
  Goal goal_in_exponent(const Goal& goal, bool varies);
  Goal offset_beside(const Arr& anchor, bool needs_one_sign);
  const Factor* carrier_of(const Product& product);

  bool has_open(const Factor& factor) const;
  bool has_open(const Product& product) const;
  bool has_linear(const Product& product) const;
  bool is_scalable(const Factor& factor) const;
  bool is_scalable(const Product& product) const;

  double uniform();
  bool chance(double probability) { return uniform() < probability; }
  double near_one(double width);
  Index any_row();
  Index telling_row();
  double typical_gap(const Arr& values);

  Curve& curve_;
  const Columns& columns_;
  const Arr& response_;
  const ConstantBounds& bounds_;
  const NameSet& linear_;
  std::uint64_t draws_ = 0;
  // Of the draw in hand.
  NameSet open_;
  Vec constants_;
  ResidualHints* hints_ = nullptr;
};

}  // namespace termwise
