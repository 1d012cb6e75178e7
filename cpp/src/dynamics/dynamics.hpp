// What the engine calls. Engine documents each.
#pragma once

#include "runtime/monitor.hpp"
#include "termwise/dynamics.hpp"

namespace termwise::dynamics {

DynamicsFit fit_system(const Trajectories& data, const DynamicsOptions& options, Monitor& monitor);
Simulation simulate(const std::vector<Product>& rates, const Trajectories& data, Monitor& monitor);

}  // namespace termwise::dynamics
