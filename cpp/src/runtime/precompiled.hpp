// The headers that every unit of a variant would otherwise parse again.
#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "runtime/numeric.hpp"
#include "termwise/termwise.hpp"

// What most units use of Eigen, so that its classes are instantiated here, once.
namespace termwise::precompiled {
inline double common_expressions(Arr& a, Vec& v, Mat& m, Eigen::ArrayXXd& table) {
  const Eigen::Map<const Arr> view(a.data(), a.size());
  a = Arr::Zero(1), v = Vec::Zero(1), m = Mat::Zero(1, 1), a = view, v = a.matrix(), a = v.array(), v = m.col(0);
  a = a * a, a = a + a, a = a - a, a = a / a, a = a * 2.0, a = 2.0 * a, a = a - 2.0, a = a.abs(), a = a.sqrt();
  a = table.col(0), a = a.head(1), v = v.head(1), a *= a, a += a, a -= a, a *= 2.0, a -= 2.0 * a;
  return a.sum() + (a * a).sum() + a.square().sum() + a.abs().maxCoeff() + a.minCoeff() + a.maxCoeff() + a.allFinite() +
         v.dot(v) + v.squaredNorm() + a.matrix().squaredNorm() + (a > 0.0).all();
}
}  // namespace termwise::precompiled
