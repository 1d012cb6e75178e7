// A set of terms, one bit each.
#pragma once

#include <cstdint>
#include <vector>

namespace termwise {

struct Bitset {
  Bitset() = default;
  explicit Bitset(std::size_t size) : words((size + 63) / 64) {}

  bool operator[](int i) const { return words[i >> 6] >> (i & 63) & 1; }
  void set(int i) { words[i >> 6] |= std::uint64_t{1} << (i & 63); }

  std::vector<std::uint64_t> words;
};

}  // namespace termwise
