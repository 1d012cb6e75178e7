// Solves a system from row to row, with Dormand and Prince's explicit pair of orders 5 and 4. Where stability and not
// accuracy limits its steps, it changes to the linearly implicit Euler method, extrapolated to order 5.
#pragma once

#include "dynamics/interpolant.hpp"
#include "dynamics/lu.hpp"
#include "dynamics/program.hpp"
#include "dynamics/record.hpp"
#include "runtime/monitor.hpp"

namespace termwise::dynamics {

// The steps of a solution, along which its sensitivities are found.
struct Steps {
  std::vector<double> lengths;
  Indices rows;  // at which each ends; -1 between rows
  // For each column of the rates, two values a step: a third of the way, and at the end.
  std::vector<std::vector<double>> points;

  void clear(int columns, int expected_steps = 0);
};

class Integrator {
 public:
  using Outcome = Simulation::Outcome;

  // `tolerance` is the relative error allowed in a step. The rates and the record must outlive the integrator.
  Integrator(const Form& rates, const Record& record, double tolerance, Monitor& monitor);

  // Fills the window's columns of `path` from the first of them, in at most so many attempted steps.
  Outcome solve(const Window& window, Mat& path, std::int64_t most_steps, Steps* steps = nullptr);

  // After a failure: as `Simulation::end` and `Simulation::state`.
  double time() const { return record_.times[row_] + elapsed_; }
  int fastest_state() const;

 private:
  static constexpr int kStages = 7, kStiffOrder = 5;

  void enter(const Window& window, int row);
  void set_drivers(double elapsed);
  void evaluate(const double* state, double elapsed, double* rates);
  // Each puts the state after a step in `next_`, its rates in the last stage, and its error estimate in `error_`.
  void explicit_step(double length);
  void stiff_step(double length);
  // The error as a share of what is allowed.
  double error_ratio() const;
  void detect_stiffness(double length);
  void note(double length, int row, Steps& steps);
  double* stage(int index) { return stages_.data() + index * size_; }

  const Record& record_;
  Monitor& monitor_;
  Program program_;
  const int size_;
  const double tolerance_;
  int row_ = 0;
  double elapsed_ = 0;  // since that row, which keeps its precision however large the times
  std::vector<Interpolant> inputs_;
  std::vector<double> least_inputs_;
  std::vector<double> state_, next_, error_, peaks_, stages_, sixth_point_, jacobian_, tableau_;
  Lu lu_;
  bool is_stiff_ = false;
  int contrary_steps_ = 0;  // recent steps for which the other method would have been better
};

}  // namespace termwise::dynamics
