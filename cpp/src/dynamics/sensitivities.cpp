#include "dynamics/sensitivities.hpp"

#include <map>

#include "expression/evaluation.hpp"

namespace termwise::dynamics {
namespace {

constexpr int kBlockSteps = 128;          // so that a block's derivatives stay in the cache
constexpr int kFirstStateName = 1 << 24;  // above the name of any constant

void add_state_offsets(Product& product, int states) {
  for (Factor& factor : product) {
    for (Addend& addend : factor.addends) add_state_offsets(addend.product, states);
    add_state_offsets(factor.second, states);
    if (factor.column < 0 || factor.column >= states) continue;
    factor.name = kFirstStateName + factor.column;
    factor.addends = {{1, {column_factor(factor.column)}, false}};
    factor.column = -1;
    factor.free_offset = true;
  }
}

}  // namespace

Sensitivities::Sensitivities(const Form& rates, const std::vector<PlacedTerm>* terms)
    : states_(count(rates)),
      unknowns_(states_),
      terms_(terms),
      rates_(rates),
      constants_(states_),
      unknown_of_(states_),
      scratch_(states_),
      early_jacobian_(states_ * states_),
      late_jacobian_(states_ * states_),
      lu_(states_) {
  std::map<int, int> by_name;
  for (int state = 0; state < states_; ++state) {
    add_state_offsets(rates_[state], states_);
    constants_[state].add(rates_[state]);
    for (int i = 0; i < constants_[state].size(); ++i) {
      const Constant& constant = constants_[state][i];
      const int name = constant.kind == Constant::offset ? constant.owner->name : -1;
      int unknown = unknowns_;
      if (name >= 0)
        unknown = name >= kFirstStateName ? name - kFirstStateName : by_name.emplace(name, unknown).first->second;
      unknowns_ += unknown == unknowns_;
      unknown_of_[state].push_back(unknown);
    }
  }
  if (terms) unknowns_ = states_ + count(*terms);
  values_.assign(round_up(unknowns_, kLanes) / kLanes * states_, Pack{});
  early_forcing_ = late_forcing_ = values_;
}

void Sensitivities::begin(const Steps& steps, const Vec& constants) {
  steps_ = &steps;
  step_ = block_end_ = 0;
  for (int state = 0; state < states_; ++state) {
    Vec values(constants_[state].size());
    for (int i = 0; i < values.size(); ++i) {
      const int constant = unknown_of_[state][i] - states_;
      values[i] = constant < 0 ? 0 : constants[constant];
    }
    constants_[state].set(values);
  }
}

void Sensitivities::restart(const std::vector<char>& is_free) {
  std::fill(values_.begin(), values_.end(), Pack{});
  for (int state = 0; state < states_; ++state)
    values_[state / kLanes * states_ + state][state % kLanes] = is_free[state];
}

void Sensitivities::evaluate_block() {
  block_start_ = step_;
  block_end_ = std::min(step_ + kBlockSteps, count(steps_->lengths));
  std::vector<const double*> pointers;
  for (const std::vector<double>& column : steps_->points) pointers.push_back(&column[2 * step_]);
  const Columns columns(std::move(pointers), 2 * (block_end_ - step_));
  const Arr ones = Arr::Ones(columns.length());
  by_state_.clear();
  by_constant_.clear();
  for (int state = 0; state < states_; ++state) {
    std::vector<Arr> by_place;
    columns.differentiate(rates_[state], ones, by_place);
    std::vector<Arr> merged = constants_[state].merged(std::move(by_place));
    for (int i = 0; i < count(merged); ++i) {
      const int unknown = unknown_of_[state][i];
      if (unknown >= states_ && terms_) continue;
      (unknown < states_ ? by_state_ : by_constant_).push_back({state, unknown, std::move(merged[i])});
    }
  }
  for (int i = 0; terms_ && i < count(*terms_); ++i) {
    const PlacedTerm& placed = (*terms_)[i];
    by_constant_.push_back({placed.state, states_ + i, columns.evaluate(*placed.term)});
  }
}

// With J for the Jacobian and g for the derivative by the constants, a third of the way (a) and at the end (b), the
// rule's inner stage can be eliminated:
//   (I - 5h/12 Ja - h/4 Jb + h^2/6 Ja Jb) S' = S + h Ja (S/3 - h/6 gb) + 3h/4 ga + h/4 gb
template <int States>
void Sensitivities::take_step() {
  if (step_ == block_end_) evaluate_block();
  const int point = 2 * (step_ - block_start_), size = States > 0 ? States : states_;
  const double h = steps_->lengths[step_++];
  double *const early = early_jacobian_.data(), *const late = late_jacobian_.data();
  for (const auto& [state, by, values] : by_state_) {
    early[state * size + by] = h * values[point];
    late[state * size + by] = h * values[point + 1];
  }
  for (const auto& [state, by, values] : by_constant_) {
    early_forcing_[by / kLanes * size + state][by % kLanes] = values[point];
    late_forcing_[by / kLanes * size + state][by % kLanes] = values[point + 1];
  }
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      double product = 0;
      for (int m = 0; m < size; ++m) product += early[i * size + m] * late[m * size + j];
      lu_(i, j) = (i == j) - 5. / 12 * early[i * size + j] - 0.25 * late[i * size + j] + 1. / 6 * product;
    }
  }
  lu_.factor<States>();
  for (int first = 0; first < count(values_); first += size) {
    Pack* const s = &values_[first];
    const Pack *const ga = &early_forcing_[first], *const gb = &late_forcing_[first];
    for (int i = 0; i < size; ++i) scratch_[i] = 1. / 3 * s[i] - h * (1. / 6) * gb[i];
    for (int i = 0; i < size; ++i) {
      Pack sum = s[i] + 0.75 * h * ga[i] + 0.25 * h * gb[i];
      for (int m = 0; m < size; ++m) sum += early[i * size + m] * scratch_[m];
      s[i] = sum;
    }
    lu_.solve<States>(s);
  }
}

void Sensitivities::advance() {
  do {
    if (states_ == 2) {
      take_step<2>();
    } else if (states_ == 3) {
      take_step<3>();
    } else if (states_ == 4) {
      take_step<4>();
    } else {
      take_step<0>();
    }
  } while (steps_->rows[step_ - 1] < 0);
}

}  // namespace termwise::dynamics
