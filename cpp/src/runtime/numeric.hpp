// Eigen, and the small helpers that all numerical code uses.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/masked_loops.hpp"
#include "runtime/pack.hpp"

// Eigen's arrays of doubles take their storage through these three functions.
namespace Eigen::internal {
template <>
inline double* conditional_aligned_new_auto<double, true>(std::size_t size) {
  return termwise::acquire(size);
}
template <>
inline void conditional_aligned_delete_auto<double, true>(double* data, std::size_t size) {
  termwise::release(data, size);
}
template <>
inline double* conditional_aligned_realloc_new_auto<double, true>(double* data, std::size_t size,
                                                                  std::size_t old_size) {
  double* moved = termwise::acquire(size);
  std::copy_n(data, std::min(size, old_size), moved);
  termwise::release(data, old_size);
  return moved;
}
}  // namespace Eigen::internal

namespace termwise {

using Index = Eigen::Index;
using Mat = Eigen::MatrixXd;
using Vec = Eigen::VectorXd;
using Arr = Eigen::ArrayXd;
using Indices = std::vector<int>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Spreads the bits of a number, as the SplitMix64 generator does.
inline std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

inline Index round_up(Index count, Index step) { return (count + step - 1) / step * step; }

template <class Container>
int count(const Container& items) {
  return static_cast<int>(items.size());
}

template <class Container, class Value>
bool contains(const Container& items, const Value& value) {
  return std::find(std::begin(items), std::end(items), value) != std::end(items);
}

inline Indices iota(Index size) {
  Indices result(size);
  std::iota(result.begin(), result.end(), 0);
  return result;
}

inline Indices sorted(Indices indices) {
  std::sort(indices.begin(), indices.end());
  return indices;
}

// The positions of the `keep` highest scores, highest first; ties go to the earlier position.
template <class Scores>
Indices top(const Scores& scores, Index keep) {
  Indices order = iota(scores.size());
  const auto before = [&](int a, int b) { return scores[a] > scores[b] || (scores[a] == scores[b] && a < b); };
  if (keep < count(order)) {
    std::nth_element(order.begin(), order.begin() + keep, order.end(), before);
    order.resize(keep);
  }
  std::sort(order.begin(), order.end(), before);
  return order;
}

template <class Value>
std::vector<Value> pick(const std::vector<Value>& items, const Indices& at) {
  std::vector<Value> result;
  result.reserve(at.size());
  for (int i : at) result.push_back(items[i]);
  return result;
}

inline Eigen::Map<const Vec> as_vector(const std::vector<double>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

}  // namespace termwise
