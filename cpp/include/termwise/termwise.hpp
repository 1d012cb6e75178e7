// The entry to the core. Bad arguments raise std::invalid_argument or std::out_of_range, naming the cause.
#pragma once

#include <memory>
#include <string>

#include "termwise/evaluation.hpp"
#include "termwise/fit.hpp"
#include "termwise/form.hpp"
#include "termwise/mixed.hpp"
#include "termwise/selection.hpp"
#include "termwise/validation.hpp"

// Windows imports a function without being told to, so only the libraries that define one need to mark it.
#if !defined(_WIN32)
#define TERMWISE_API __attribute__((visibility("default")))
#elif defined(TERMWISE_EXPORTS)
#define TERMWISE_API __declspec(dllexport)
#else
#define TERMWISE_API
#endif

namespace termwise {

// In termwise/dynamics.hpp.
struct Trajectories;
struct DynamicsOptions;
struct DynamicsFit;
struct Simulation;

// The core as compiled for one instruction set. It has no state, so any thread may call it.
class Engine {
 public:
  virtual const char* instruction_set() const = 0;

  // Finds a short equation for the target, and scores the search by repeating it in every fold. Without `folds`, it
  // makes its own.
  virtual Fit fit(const Observations& data, const FitOptions& options = {}, const Folds& folds = {},
                  const Control& control = {}) const = 0;

  // The equation's value on each row; NaN where it is undefined.
  virtual std::vector<double> predict(const Equation& equation, const Table& table, ColumnView exposure = {}) const = 0;

  // The equation with its intercept and weights fitted to these data. The penalty is on standardised weights.
  virtual Equation refit(const Observations& data, const Equation& equation, Loss loss = Loss::squared,
                         double penalty = 0, bool intercept = true, const Control& control = {}) const = 0;

  // The constants of a form, and their standard errors; see termwise/form.hpp.
  virtual FormFit fit_form(const Product& form, const Observations& data, const FormOptions& options = {},
                           const Control& control = {}) const = 0;

  // Repeats that fit, with its search, in every fold.
  virtual FormScore validate_form(const Product& form, const Observations& data, const FormOptions& options,
                                  const Folds& folds, const Control& control = {}) const = 0;

  // Profile-likelihood intervals. The options' starts must be the fitted constants.
  virtual std::vector<FormInterval> profile_form(const Product& form, const Observations& data,
                                                 const FormOptions& options,
                                                 const std::vector<FormQuantity>& quantities,
                                                 const Control& control = {}) const = 0;

  // The derivative of a form's value by each constant in turn, on each row; 0 where it is undefined.
  virtual std::vector<double> form_jacobian(const Product& form, const std::vector<double>& constants,
                                            const Table& table) const = 0;

  // The standard error of a fitted form's value on each row.
  virtual std::vector<double> form_spread(const Product& form, const FormFit& fit, const Table& table) const = 0;

  // The constants of a form for each level of a column, and which of them differ; see termwise/mixed.hpp.
  virtual MixedFit fit_mixed(const Product& form, const Observations& data, const MixedOptions& options,
                             const Control& control = {}) const = 0;

  // Discovers a system of differential equations, or fits the constants of a given one, and scores its forecasts.
  virtual DynamicsFit fit_dynamics(const Trajectories& data, const DynamicsOptions& options,
                                   const Control& control = {}) const = 0;

  // Solves a system over one run of `data`, from its initial values. The columns of the states are not used.
  virtual Simulation simulate(const std::vector<Product>& rates, const Trajectories& data,
                              const Control& control = {}) const = 0;

  // The criterion's prior of a form with fixed numbers, chosen among so many columns: minus its logarithm, in nats.
  virtual double form_prior(const Product& form, int columns) const = 0;

  virtual Correlations correlations(const Data& data, const Control& control = {}) const = 0;

  // The strongest columns in falling order, passing over near-duplicates of those already kept.
  virtual std::vector<int> screen(const Data& data, const ScreenOptions& options = {},
                                  const Control& control = {}) const = 0;

  // The columns that are not the same, up to scale and shift, as an earlier one.
  virtual std::vector<int> distinct_columns(const Matrix& values, const Control& control = {}) const = 0;

  virtual std::unique_ptr<Selector> selector(const Data& data, const SelectorOptions& options = {}) const = 0;
  virtual std::unique_ptr<Selector> restore_selector(const SelectorSnapshot& snapshot) const = 0;

  // Screens and searches in one step. `pool_size` receives how many columns were searched.
  virtual SearchResult search(const Data& data, const SearchPlan& plan, const Control& control = {},
                              int* pool_size = nullptr) const = 0;

  // The square upper triangle R of a QR factorisation, column by column.
  virtual std::vector<double> triangle(const Matrix& values) const = 0;

  // Ridge fits of the last column on each form's columns, by QR. The columns are taken as they are.
  virtual std::vector<Subset> fit_forms(const Matrix& values, const std::vector<std::vector<int>>& forms,
                                        double penalty) const = 0;

  // For each form, predictions for the folds' test rows in order, with only the weights refitted.
  virtual std::vector<std::vector<double>> validate_forms(const Data& data, const std::vector<std::vector<int>>& forms,
                                                          const Folds& folds, double penalty,
                                                          const Control& control = {}) const = 0;

  // Repeats screening and the search in every fold.
  virtual SearchedFolds validate_search(const Data& data, const SearchPlan& plan, const Folds& folds,
                                        const Control& control = {}) const = 0;

  // Fills `out` with the terms' values, column by column. A value is NaN wherever any part of its term is undefined or
  // not finite.
  virtual EvaluationCounts evaluate(const std::vector<Product>& terms, const Table& table, double* out,
                                    const UsualRanges& usual = {}) const = 0;

  // The operator table, in the order of `Function`.
  virtual std::vector<FunctionInfo> functions() const = 0;

 protected:
  ~Engine() = default;
};

// The instruction sets that this build and this processor share, best last: "baseline", "avx2", "avx512".
TERMWISE_API std::vector<std::string> instruction_sets();

// The engine for the set named in the environment variable TERMWISE_ISA, or else for the best one.
TERMWISE_API const Engine& engine();

}  // namespace termwise
