// The vector type of the hand-written kernels: one of Eigen's packets, with the operators of a number.
#pragma once

#if defined(__AVX512F__) && defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns, falsely, about its own AVX-512 intrinsics unless they are first seen under this pragma.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <Eigen/Core>
#include <cstdint>
#include <type_traits>

#if defined(_MSC_VER)
#include <intrin.h>
#endif

namespace termwise {

// As many floats or doubles as one register holds. `Lanes{}` is all zeros, and a number converts to every lane.
template <class Scalar>
class Lanes {
 public:
  using Packet = typename Eigen::internal::packet_traits<Scalar>::type;
  static constexpr int kCount = Eigen::internal::packet_traits<Scalar>::size;

  // What a comparison gives. AVX-512 has registers for it, which Eigen's comparisons would copy into a packet.
  struct Mask {
#if defined(EIGEN_VECTORIZE_AVX512)
    std::conditional_t<kCount == 8, __mmask8, __mmask16> lanes;
#else
    Packet lanes;
#endif
  };

  Lanes() = default;
  Lanes(Scalar value) : packet(Eigen::internal::pset1<Packet>(value)) {}
  static Lanes of(const Packet& value) {
    Lanes result;
    result.packet = value;
    return result;
  }

  Scalar& operator[](std::ptrdiff_t lane) { return reinterpret_cast<Scalar*>(&packet)[lane]; }
  Scalar operator[](std::ptrdiff_t lane) const { return reinterpret_cast<const Scalar*>(&packet)[lane]; }

  friend Lanes operator+(Lanes a, Lanes b) { return of(Eigen::internal::padd(a.packet, b.packet)); }
  friend Lanes operator-(Lanes a, Lanes b) { return of(Eigen::internal::psub(a.packet, b.packet)); }
  friend Lanes operator*(Lanes a, Lanes b) { return of(Eigen::internal::pmul(a.packet, b.packet)); }
  friend Lanes operator/(Lanes a, Lanes b) { return of(Eigen::internal::pdiv(a.packet, b.packet)); }
  Lanes operator-() const { return of(Eigen::internal::pnegate(packet)); }
  Lanes& operator+=(Lanes other) { return *this = *this + other; }
  Lanes& operator-=(Lanes other) { return *this = *this - other; }
  Lanes& operator*=(Lanes other) { return *this = *this * other; }
  Lanes& operator/=(Lanes other) { return *this = *this / other; }

  // Where a lane is NaN, the result of these two depends on the processor.
  friend Lanes larger(Lanes a, Lanes b) { return of(Eigen::internal::pmax(b.packet, a.packet)); }
  friend Lanes smaller(Lanes a, Lanes b) { return of(Eigen::internal::pmin(b.packet, a.packet)); }
  friend Lanes magnitude(Lanes a) { return of(Eigen::internal::pabs(a.packet)); }
  friend Scalar sum(Lanes a) { return Eigen::internal::predux(a.packet); }
  friend Scalar largest(Lanes a) { return Eigen::internal::predux_max(a.packet); }

  // Every comparison with NaN is false.
  friend Mask operator>(Lanes a, Lanes b) { return b < a; }
  friend Mask operator>=(Lanes a, Lanes b) { return b <= a; }
#if defined(EIGEN_VECTORIZE_AVX512)
  friend Mask operator<(Lanes a, Lanes b) { return compare<_CMP_LT_OQ>(a, b); }
  friend Mask operator<=(Lanes a, Lanes b) { return compare<_CMP_LE_OQ>(a, b); }
  friend Mask operator==(Lanes a, Lanes b) { return compare<_CMP_EQ_OQ>(a, b); }
  friend Lanes select(Mask mask, Lanes yes, Lanes no) {
    if constexpr (kCount == 8) {
      return of(_mm512_mask_blend_pd(mask.lanes, no.packet, yes.packet));
    } else {
      return of(_mm512_mask_blend_ps(mask.lanes, no.packet, yes.packet));
    }
  }
#else
  friend Mask operator<(Lanes a, Lanes b) { return {Eigen::internal::pcmp_lt(a.packet, b.packet)}; }
  friend Mask operator<=(Lanes a, Lanes b) { return {Eigen::internal::pcmp_le(a.packet, b.packet)}; }
  friend Mask operator==(Lanes a, Lanes b) { return {Eigen::internal::pcmp_eq(a.packet, b.packet)}; }
  friend Lanes select(Mask mask, Lanes yes, Lanes no) {
    return of(Eigen::internal::pselect(mask.lanes, yes.packet, no.packet));
  }
#endif

  // A bit for each lane where the comparison holds, the first lane lowest.
  friend unsigned lane_bits(Mask mask) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return mask.lanes;
#elif defined(EIGEN_VECTORIZE_AVX)
    if constexpr (kCount == 4) {
      return _mm256_movemask_pd(mask.lanes);
    } else {
      return _mm256_movemask_ps(mask.lanes);
    }
#else
    Scalar powers[kCount];
    for (int lane = 0; lane < kCount; ++lane) powers[lane] = static_cast<Scalar>(1 << lane);
    return static_cast<unsigned>(sum(select(mask, of(Eigen::internal::ploadu<Packet>(powers)), Lanes{})));
#endif
  }

  Packet packet;

 private:
#if defined(EIGEN_VECTORIZE_AVX512)
  template <int Relation>
  static Mask compare(Lanes a, Lanes b) {
    if constexpr (kCount == 8) {
      return {_mm512_cmp_pd_mask(a.packet, b.packet, Relation)};
    } else {
      return {_mm512_cmp_ps_mask(a.packet, b.packet, Relation)};
    }
  }
#endif
};

using Pack = Lanes<double>;
constexpr int kLanes = Pack::kCount;

template <class Scalar>
Lanes<Scalar> load(const Scalar* from) {
  return Lanes<Scalar>::of(Eigen::internal::ploadu<typename Lanes<Scalar>::Packet>(from));
}
template <class Scalar>
void store(Scalar* to, Lanes<Scalar> value) {
  Eigen::internal::pstoreu(to, value.packet);
}
inline Pack broadcast(double value) { return value; }

// Correctly rounded, which Eigen's own root is not with AVX-512.
inline Pack square_root(Pack value) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return Pack::of(_mm512_sqrt_pd(value.packet));
#else
  return Pack::of(Eigen::internal::psqrt(value.packet));
#endif
}

// For code that serves both numbers and packs.
inline double select(bool condition, double yes, double no) { return condition ? yes : no; }

inline void prefetch(const double* address) { Eigen::internal::prefetch(address); }

// The positions of the lowest and the highest bit that is set. One must be.
#if defined(_MSC_VER)
inline int lowest_bit(std::uint64_t bits) {
  unsigned long position;
  _BitScanForward64(&position, bits);
  return static_cast<int>(position);
}
inline int highest_bit(std::uint64_t bits) {
  unsigned long position;
  _BitScanReverse64(&position, bits);
  return static_cast<int>(position);
}
#else
inline int lowest_bit(std::uint64_t bits) { return __builtin_ctzll(bits); }
inline int highest_bit(std::uint64_t bits) { return 63 - __builtin_clzll(bits); }
#endif

}  // namespace termwise
