// How a solution changes with its start and its constants. The linear equations for that are integrated along the
// solution's own steps by the two-stage Radau IIA rule, which is of order 3 and stable however stiff they are.
#pragma once

#include "dynamics/integrator.hpp"
#include "expression/constants.hpp"

namespace termwise::dynamics {

// A term in the rate of one state.
struct PlacedTerm {
  int state;
  const Product* term;
};

class Sensitivities {
 public:
  // The unknowns are the starting states, followed by the free constants of the rates in the order of `FreeConstants`.
  // With `terms`, they are followed instead by a weight for each of those.
  explicit Sensitivities(const Form& rates, const std::vector<PlacedTerm>* terms = nullptr);
  Sensitivities(const Sensitivities&) = delete;

  int unknowns() const { return unknowns_; }

  // Begins a pass over the steps of a solution with these constants.
  void begin(const Steps& steps, const Vec& constants);
  // Begins a window, in which the starting states that are not `is_free` stay as they are.
  void restart(const std::vector<char>& is_free);
  // Takes the next steps, up to one that ends on a row.
  void advance();
  // Writes a multiple of the state's derivative by each unknown, `stride` elements apart.
  void write(int state, double multiple, double* out, Index stride) const {
    for (int first = 0; first < unknowns_; first += kLanes) {
      const Pack pack = multiple * values_[first / kLanes * states_ + state];
      for (int j = first; j < std::min<int>(first + kLanes, unknowns_); ++j) out[j * stride] = pack[j - first];
    }
  }

 private:
  // The derivative of a state's rate, at two points for each step of a block.
  struct Derivative {
    int state, by;
    Arr values;
  };

  void evaluate_block();
  // `States` is their number, or 0 for any.
  template <int States>
  void take_step();

  const int states_;
  int unknowns_;
  const std::vector<PlacedTerm>* terms_;
  Form rates_;  // with a free offset added to every state, so that the evaluator differentiates by those too
  std::vector<FreeConstants> constants_;
  std::vector<Indices> unknown_of_;  // for each rate, of each of those constants
  const Steps* steps_ = nullptr;
  int step_ = 0, block_start_ = 0, block_end_ = 0;
  std::vector<Derivative> by_state_, by_constant_;
  // Packs of unknowns, with the states of one pack side by side.
  std::vector<Pack> values_, early_forcing_, late_forcing_, scratch_;
  std::vector<double> early_jacobian_, late_jacobian_;
  Lu lu_;
};

}  // namespace termwise::dynamics
