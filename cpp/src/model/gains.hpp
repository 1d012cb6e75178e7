// Exact gains of many products, each of one vector with one of a fixed set of columns.
#pragma once

#include "model/model.hpp"

namespace termwise {

// Measures what a new column adds to a model whose weights and free constants all adjust to it.
class GainMeter {
 public:
  GainMeter(const Regression& regression, const Model& model);

  struct Gains {
    Vec gain;    // the fall in rss
    Vec weight;  // of the new column, in units of the regression's scaled target
  };
  // For each of the columns times `parent`. `squares` are the columns' squares.
  Gains measure(const Arr& parent, const Pointers& columns, const Pointers& squares) const;

 private:
  const Regression& regression_;
  std::vector<Arr> probes_;  // the residual, then an orthonormal basis of the model; each times the roots
};

}  // namespace termwise
