// Differential equations: sensitivities against finite differences, and planted systems.
#include "dynamics/dynamics.hpp"
#include "dynamics/sensitivities.hpp"
#include "support.hpp"

using namespace termwise;
using namespace termwise::dynamics;

namespace {

constexpr int kRows = 80;

Factor named(int name, double value) {
  Factor factor = constant_factor(value, true);
  factor.name = name;
  return factor;
}

Product sum_of(std::vector<Addend> addends) {
  Factor sum;
  sum.addends = std::move(addends);
  return {sum};
}

// x' = a x - b x y and y' = b x y - c y
Form predation(double a, double b, double c) {
  const Factor x = column_factor(0), y = column_factor(1);
  return {sum_of({{1, {named(0, a), x}}, {-1, {named(1, b), x, y}}}),
          sum_of({{1, {named(1, b), x, y}}, {-1, {named(2, c), y}}})};
}

struct Orbit {
  Orbit() {
    for (int row = 0; row < kRows; ++row) times.push_back(0.2 * row);
    data.table.rows = kRows;
    data.table.columns = {{}, {}, times};
    data.states = 2;
    data.initial = {3, 1};
  }
  Orbit(const Orbit&) = delete;

  std::vector<double> times;
  Trajectories data;
};

// With y fast, the solution is stiff.
void sensitivities_match_differences(double speed) {
  const Orbit orbit;
  const Record record = record_of(orbit.data);
  Monitor monitor{Control{}};
  const auto solve = [&](const Vec& unknowns, Steps* steps, Form& rates) {
    rates = predation(unknowns[2], unknowns[3], unknowns[4]);
    if (speed > 1)
      rates[1] = sum_of({{speed, {named(2, unknowns[4]), column_factor(0)}}, {-speed, {column_factor(1)}}});
    Mat path(2, kRows);
    path.col(0) = unknowns.head(2);
    Integrator integrator(rates, record, 1e-10, monitor);
    CHECK(integrator.solve({0, 0, 10}, path, 20000, steps) == Integrator::Outcome::solved);
    return Vec(path.col(10));
  };
  Vec unknowns(5);
  unknowns << 3, 1, 1.1, 0.4, 0.7;
  Form rates, shifted_rates;
  Steps steps;
  steps.clear(3);
  solve(unknowns, &steps, rates);
  Sensitivities sensitivities(rates);
  sensitivities.begin(steps, unknowns.tail(3));
  sensitivities.restart({true, true});
  for (int row = 0; row < 10; ++row) sensitivities.advance();
  for (int j = 0; j < 5; ++j) {
    const Vec shift = 1e-4 * Vec::Unit(5, j);
    const Vec slope =
        (solve(unknowns + shift, nullptr, shifted_rates) - solve(unknowns - shift, nullptr, shifted_rates)) / 2e-4;
    for (int state = 0; state < 2; ++state) {
      double found[5];
      sensitivities.write(state, 1, found, 1);
      CHECK(std::abs(found[j] - slope[state]) < 2e-3 * (1 + std::abs(slope[state])));
    }
  }
}

void planted_systems_are_recovered() {
  Orbit orbit;
  Monitor monitor{Control{}};
  std::vector<double> path = simulate(predation(1.1, 0.4, 0.7), orbit.data, monitor).path;
  std::mt19937 random(1);
  for (double& value : path) value += 0.02 * (random() / 4294967296.0 - 0.5);
  path[7] = kUnknown;
  orbit.data.table.columns = {{path.data(), 2}, {path.data() + 1, 2}, orbit.times};
  orbit.data.initial.clear();

  DynamicsOptions options;
  options.polynomial = true;
  const DynamicsFit found = fit_system(orbit.data, options, monitor);
  CHECK(count(found.rates[0][0].addends) == 2 && count(found.rates[1][0].addends) == 2);
  CHECK(std::abs(found.rates[0][0].addends[0].coefficient - 1.1) < 0.02 && found.forecasts.r2[1] > 0.95);

  orbit.data.table.columns[1] = {};
  options.rates = predation(1, 1, 1);
  const DynamicsFit known = fit_system(orbit.data, options, monitor);
  CHECK(known.converged && std::abs(known.constants[2] - 0.7) < 4 * std::sqrt(known.covariance[8]));

  orbit.times[5] = orbit.times[4];
  CHECK(raises<std::invalid_argument>([&] { fit_system(orbit.data, options, monitor); }));
}

}  // namespace

int main() {
  for (double speed : {1.0, 1e6}) sensitivities_match_differences(speed);
  planted_systems_are_recovered();
}
