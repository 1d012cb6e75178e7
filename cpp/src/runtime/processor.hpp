// What an x86-64 processor can run. The build asks too, when it compiles for this machine alone.
#pragma once

#if defined(_WIN32)
#include <intrin.h>
#endif

namespace termwise {

#if defined(_WIN32)
enum Register { kEax, kEbx, kEcx, kEdx };

inline unsigned cpuid(int leaf, Register wanted) {
  int registers[4];
  __cpuidex(registers, leaf, 0);
  return static_cast<unsigned>(registers[wanted]);
}

inline bool has_all(unsigned long long bits, unsigned long long wanted) { return (bits & wanted) == wanted; }

// The processor must have the instructions, and the system must save their registers.
inline bool runs_avx2() {
  constexpr unsigned kFmaXsaveAvx = 1u << 12 | 1u << 27 | 1u << 28, kBmiAvx2Bmi2 = 1u << 3 | 1u << 5 | 1u << 8;
  constexpr unsigned kSavedRegisters = 0x6;
  return cpuid(0, kEax) >= 7 && has_all(cpuid(1, kEcx), kFmaXsaveAvx) && has_all(cpuid(7, kEbx), kBmiAvx2Bmi2) &&
         has_all(_xgetbv(0), kSavedRegisters);
}

inline bool runs_avx512() {
  constexpr unsigned kFDqCdBwVl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31, kSavedRegisters = 0xe6;
  return runs_avx2() && has_all(cpuid(7, kEbx), kFDqCdBwVl) && has_all(_xgetbv(0), kSavedRegisters);
}
#else
inline bool runs_avx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

inline bool runs_avx512() {
  return runs_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
}
#endif

}  // namespace termwise
