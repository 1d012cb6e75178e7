// A sample under one objective, as the weighted least-squares problem that terms are fitted to.
#pragma once

#include "model/groups.hpp"
#include "model/policy.hpp"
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

// A law may be bold near zero and at the extremes, where an approximation must be tame.
enum class Aim { approximation, law };

class Regression {
 public:
  // Linearises the objective at `predictor`, an earlier model's sum of terms on each row; if that is empty, at the
  // objective's own start. The sample and the meter must outlive this object.
  Regression(const SearchSample& sample, Objective objective, Aim aim, WorkMeter& work, const Arr& predictor = {});
  Regression(const Regression&) = delete;

  Index length() const { return sample.length(); }
  // The number of rows that a fall in error is credited with, at this error.
  double evidence_at(double error) const { return shows_law(error) ? law_evidence : evidence; }
  // Whether an error is so small that a law is behind the data, or may be.
  bool shows_law(double error) const { return error < kPolicy.law_error && !objective.function().is_of_chance(); }
  bool suggests_law(double error) const {
    return error < kPolicy.lawlike_error && !objective.function().is_of_chance();
  }

  // The share of its cost that a curve must pay. Few rows in few columns can tell few curves apart.
  double curve_price() const;

  // Makes values those times the roots of the weights, less their mean, which is returned. Without an intercept the
  // mean is taken as 0.
  double centre(Arr& values) const;

  const SearchSample& sample;
  const Problem& problem;
  const Columns& columns;
  const Objective objective;
  const Aim aim;
  WorkMeter& work;
  mutable RecentModels recent;

  Arr weights, roots;  // the weights sum to 1
  Arr target;          // the working response, centred and scaled to length 1
  double target_mean = 0, target_spread = 0;
  double evidence = 0, law_evidence = 0;

  // What the earlier model's errors say of the noise.
  Arr noise;              // each row's squared error over their mean; empty without such a model
  double dispersion = 0;  // for a loss of chance, how many times as large the errors are as chance makes them
  Arr modesty;            // the mean of the sample's weights over each row's, but at most 1

  Groups groups;

 private:
  void study_noise(const Arr& squares);
};

}  // namespace termwise
