// A small weighted problem, ready for the parts of a search.
#pragma once

#include "fit/drawing.hpp"
#include "fit/leaves.hpp"
#include "model/model.hpp"
#include "random_terms.hpp"

// Rows of three columns on [1, 5], with a target of `law` of the first two, and some noise.
struct Bench {
  static constexpr int kRows = 120;

  template <class Law>
  Bench(const Law& law, double noise, int groups = 0) : matrix(kRows, 3), problem(options) {
    using namespace termwise;
    RandomTerms random;
    for (int i = 0; i < kRows; ++i) {
      for (int j = 0; j < 3; ++j) matrix(i, j) = random.uniform(1, 5);
      target.push_back(law(matrix(i, 0), matrix(i, 1)) + noise * random.uniform(-1, 1));
      weights.push_back(random.uniform(0.5, 2));
    }
    const Observations data{Matrix::column_major(matrix.data(), kRows, 3), target, weights};
    const Survey survey(data);
    problem.table_rows = kRows;
    add_leaves(data, survey, problem);
    draw_rows(data, survey, {}, problem);
    for (int i = 0; groups > 0 && i < kRows; ++i) problem.groups.push_back(i % groups);
    sample.emplace(problem, iota(kRows), kRows);
    regression = std::make_shared<Regression>(*sample, Objective{});
  }

  termwise::Model fitted(const termwise::Form& form) const { return *fit_products(*regression, form); }

  termwise::Mat matrix;
  std::vector<double> target, weights;
  termwise::FitOptions options;
  termwise::Problem problem;
  std::optional<termwise::SearchSample> sample;
  termwise::RegressionPtr regression;
};

inline const termwise::Product kA{termwise::column_factor(0)}, kB{termwise::column_factor(1)},
    kC{termwise::column_factor(2)};
