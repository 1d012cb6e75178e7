// Chooses among the instruction-set variants. This file is compiled for the baseline, so it runs anywhere.
#include <cstdlib>
#include <stdexcept>

#if defined(_WIN32)
#include <intrin.h>
#endif

#include "termwise/termwise.hpp"

extern "C" {
const termwise::Engine* termwise_entry_baseline();
const termwise::Engine* termwise_entry_avx2();
const termwise::Engine* termwise_entry_avx512();
}

namespace termwise {
namespace {

struct Variant {
  const char* name;
  const Engine* (*entry)();
};

#if defined(TERMWISE_HAS_AVX2) || defined(TERMWISE_HAS_AVX512)
#if defined(_WIN32)
enum Register { kEax, kEbx, kEcx, kEdx };

unsigned cpuid(int leaf, Register wanted) {
  int registers[4];
  __cpuidex(registers, leaf, 0);
  return static_cast<unsigned>(registers[wanted]);
}

bool has_all(unsigned long long bits, unsigned long long wanted) { return (bits & wanted) == wanted; }

// The processor must have the instructions, and the system must save their registers.
bool runs_avx2() {
  constexpr unsigned kFmaXsaveAvx = 1u << 12 | 1u << 27 | 1u << 28, kBmiAvx2Bmi2 = 1u << 3 | 1u << 5 | 1u << 8;
  constexpr unsigned kSavedRegisters = 0x6;
  return cpuid(0, kEax) >= 7 && has_all(cpuid(1, kEcx), kFmaXsaveAvx) && has_all(cpuid(7, kEbx), kBmiAvx2Bmi2) &&
         has_all(_xgetbv(0), kSavedRegisters);
}

[[maybe_unused]] bool runs_avx512() {
  constexpr unsigned kFDqCdBwVl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31, kSavedRegisters = 0xe6;
  return runs_avx2() && has_all(cpuid(7, kEbx), kFDqCdBwVl) && has_all(_xgetbv(0), kSavedRegisters);
}
#else
bool runs_avx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

[[maybe_unused]] bool runs_avx512() {
  return runs_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
}
#endif
#endif

std::vector<Variant> usable_variants() {
  std::vector<Variant> variants{{"baseline", termwise_entry_baseline}};
#ifdef TERMWISE_HAS_AVX2
  if (runs_avx2()) variants.push_back({"avx2", termwise_entry_avx2});
#endif
#ifdef TERMWISE_HAS_AVX512
  if (runs_avx512()) variants.push_back({"avx512", termwise_entry_avx512});
#endif
  return variants;
}

const Engine& choose_engine() {
  const std::vector<Variant> variants = usable_variants();
  const char* wanted = std::getenv("TERMWISE_ISA");
  if (wanted == nullptr || *wanted == '\0') return *variants.back().entry();
  std::string names;
  for (const Variant& variant : variants) {
    if (std::string(wanted) == variant.name) return *variant.entry();
    names += std::string(names.empty() ? "" : ", ") + variant.name;
  }
  throw std::invalid_argument("TERMWISE_ISA is '" + std::string(wanted) + "', but this machine runs only: " + names);
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Variant& variant : usable_variants()) names.emplace_back(variant.name);
  return names;
}

const Engine& engine() {
  static const Engine& chosen = choose_engine();
  return chosen;
}

}  // namespace termwise
