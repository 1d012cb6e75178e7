// Chooses among the instruction-set variants. This file is compiled for the baseline, so it runs anywhere.
#include <cstdlib>
#include <stdexcept>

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

std::vector<Variant> usable_variants() {
  std::vector<Variant> variants{{"baseline", termwise_entry_baseline}};
#if defined(TERMWISE_HAS_AVX2) || defined(TERMWISE_HAS_AVX512)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return variants;
  }
#endif
#ifdef TERMWISE_HAS_AVX2
  variants.push_back({"avx2", termwise_entry_avx2});
#endif
#ifdef TERMWISE_HAS_AVX512
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw")) {
    variants.push_back({"avx512", termwise_entry_avx512});
  }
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
