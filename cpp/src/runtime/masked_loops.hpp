// Eigen's loops over arrays of doubles, rewritten with AVX-512's masks. Eigen expands an expression up to nine times,
// for unaligned heads, unrolled bodies and scalar tails. These expand it twice, which compiles sooner and runs faster
// on short arrays, and no result depends on where an array lies in memory.
#pragma once

#include "runtime/pack.hpp"

#if defined(EIGEN_VECTORIZE_AVX512)
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"  // a packet's may_alias, which nothing here relies on
#endif

namespace Eigen::internal {

inline __mmask8 lanes_between(Index begin, Index count) { return static_cast<__mmask8>(((1u << count) - 1) << begin); }

template <>
struct has_packet_segment<Packet8d> : std::true_type {};

template <>
inline Packet8d ploaduSegment<Packet8d>(const double* from, Index begin, Index count) {
  return _mm512_maskz_loadu_pd(lanes_between(begin, count), from);
}

template <>
inline void pstoreuSegment<double, Packet8d>(double* to, const Packet8d& from, Index begin, Index count) {
  _mm512_mask_storeu_pd(to, lanes_between(begin, count), from);
}

template <class To, class From, class Operation, int Version>
struct dense_assignment_loop_impl<generic_dense_assignment_kernel<To, From, Operation, Version>,
                                  LinearVectorizedTraversal, NoUnrolling> {
  using Kernel = generic_dense_assignment_kernel<To, From, Operation, Version>;
  using Packet = typename Kernel::PacketType;
  static constexpr Index kStep = unpacket_traits<Packet>::size;

  static EIGEN_STRONG_INLINE void run(Kernel& kernel) {
    const Index size = kernel.size(), whole = size & -kStep;
    for (Index i = 0; i < whole; i += kStep) kernel.template assignPacket<Unaligned, Unaligned, Packet>(i);
    unaligned_dense_assignment_loop<Packet, Unaligned, Unaligned, has_packet_segment<Packet>::value, false>::run(
        kernel, whole, size);
  }
};

// Reduces `size` values, starting from a value that changes nothing. Two totals take turns, to hide each one's latency.
template <class Evaluator, class Operation>
EIGEN_STRONG_INLINE double reduce_masked(const Evaluator& values, Index size, const Operation& operation,
                                         double neutral) {
  const Index whole = size & -Index{8};
  Packet8d even = pset1<Packet8d>(neutral), odd = even;
  if (whole < size) {
    const Packet8d tail = values.template packetSegment<Unaligned, Packet8d>(whole, 0, size - whole);
    odd = _mm512_mask_mov_pd(odd, lanes_between(0, size - whole), tail);
  }
  for (Index i = 0; i < whole; i += 8) {
    const Packet8d next = operation.packetOp(even, values.template packet<Unaligned, Packet8d>(i));
    even = odd, odd = next;
  }
  return operation.predux(operation.packetOp(even, odd));
}

// Arrays of a small fixed size have narrower packets, and Eigen unrolls their loops.
template <class Evaluator>
struct redux_impl<scalar_sum_op<double, double>, Evaluator, LinearVectorizedTraversal, NoUnrolling> {
  template <class Expression>
  static double run(const Evaluator& values, const scalar_sum_op<double, double>& add, const Expression& expression) {
    return reduce_masked(values, expression.size(), add, 0);
  }
};

template <class Evaluator, int NaN>
struct redux_impl<scalar_max_op<double, double, NaN>, Evaluator, LinearVectorizedTraversal, NoUnrolling> {
  template <class Expression>
  static double run(const Evaluator& values, const scalar_max_op<double, double, NaN>& larger,
                    const Expression& expression) {
    return reduce_masked(values, expression.size(), larger, values.coeff(0));
  }
};

template <class Evaluator, int NaN>
struct redux_impl<scalar_min_op<double, double, NaN>, Evaluator, LinearVectorizedTraversal, NoUnrolling> {
  template <class Expression>
  static double run(const Evaluator& values, const scalar_min_op<double, double, NaN>& smaller,
                    const Expression& expression) {
    return reduce_masked(values, expression.size(), smaller, values.coeff(0));
  }
};

}  // namespace Eigen::internal

#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
#endif
