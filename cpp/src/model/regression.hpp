// A sample under one objective, as the weighted least-squares problem that terms are fitted to.
#pragma once

#include "model/recent.hpp"
#include "model/sample.hpp"

namespace termwise {

// Counts work, in about nanoseconds. It bounds a search as a clock would, but repeatably.
class WorkMeter {
 public:
  void add(double work) { spent_ += work; }
  double spent() const { return spent_; }

 private:
  double spent_ = 0;
};

// Of forming and solving the normal equations of so many columns.
inline double matrix_work(double columns, double rows) { return (columns + 2) * (columns + 8) * (0.015 * rows + 8); }

class Regression {
 public:
  // Linearises the objective at `predictor`, an earlier model's sum of terms on each row; if that is empty, at the
  // objective's own start. The sample must outlive this object. The user's settings may forbid the intercept too.
  Regression(const SearchSample& sample, Objective objective, const Arr& predictor = {}, bool has_intercept = true);
  Regression(const Regression&) = delete;

  Index length() const { return sample.length(); }
  // Whether an error is so small that a law is behind the data, or may be.
  bool shows_law(double error) const { return error < kLawError && !objective.function().is_of_chance(); }
  bool suggests_law(double error) const { return error < kNearLawError && !objective.function().is_of_chance(); }

  // As for outcomes of yes or no. Likelihoods then compare between linearisations.
  bool has_known_dispersion() const { return dispersion == 1; }

  // Makes values those times the square roots of the weights, less their mean, which is returned. Without an intercept
  // the mean is taken as 0.
  double centre(Arr& values) const;
  // The weighted mean over the sample's rows; infinite if some row's value is not finite.
  double average(const Arr& values) const;

  const SearchSample& sample;
  const Problem& problem;
  const Columns& columns;
  const Objective objective;
  const bool intercept;
  mutable WorkMeter work;
  mutable RecentModels recent;

  Arr weights, sqrt_weights;  // the weights sum to 1
  Arr target;                 // the working response, centred and over its spread
  double target_mean = 0, target_spread = 0;
  double sample_size = 0;  // the effective sample size
  double effective_rows =
      0;  // so many rows times the logarithm of the working problem's error is about -2 log likelihood

  // What the earlier model's errors say of the noise.
  Arr noise;  // each row's squared error over their mean; empty without such a model
  // For outcomes of chance: how many times as large the errors are as chance makes them, and the mean deviance.
  double dispersion = 0, deviance = 0;
  Arr weight_discounts;  // the mean of the sample's weights over each row's, but at most 1

 private:
  void study_noise(const Arr& squares, const Arr& predictor);
};
using RegressionPtr = std::shared_ptr<const Regression>;

}  // namespace termwise
