// Chooses among the instruction-set variants. This file is compiled for the baseline, so it runs anywhere.
#include <cstdlib>
#include <stdexcept>

#include "termwise/termwise.hpp"

#if defined(TERMWISE_HAS_AVX2) || defined(TERMWISE_HAS_AVX512)
#include "runtime/processor.hpp"
#endif

extern "C" {
const termwise::Engine* termwise_entry_baseline();
const termwise::Engine* termwise_entry_avx2();
const termwise::Engine* termwise_entry_avx512();
}

namespace termwise {
namespace {

constexpr char kRebuild[] = "To build for every processor, install it again with TERMWISE_NATIVE=OFF.";

struct Variant {
  const char* name;
  const Engine* (*entry)();
};

std::vector<Variant> usable_variants() {
  std::vector<Variant> variants;
#ifdef TERMWISE_HAS_BASELINE
  variants.push_back({"baseline", termwise_entry_baseline});
#endif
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
  if (variants.empty()) throw std::runtime_error(std::string("termwise was built for a newer processor. ") + kRebuild);
  const char* wanted = std::getenv("TERMWISE_ISA");
  if (wanted == nullptr || *wanted == '\0') return *variants.back().entry();
  std::string names;
  for (const Variant& variant : variants) {
    if (std::string(wanted) == variant.name) return *variant.entry();
    names += std::string(names.empty() ? "" : ", ") + variant.name;
  }
  throw std::invalid_argument("TERMWISE_ISA is '" + std::string(wanted) +
                              "', but this build on this machine runs only: " + names + ". " + kRebuild);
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
