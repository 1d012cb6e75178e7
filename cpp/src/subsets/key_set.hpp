// A set of subsets' keys. A search looks up thousands, and std::unordered_set would allocate for each.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace termwise {

// The keys are well mixed, so their low bits serve as the hash. It always holds 0, the key of the empty subset.
class KeySet {
 public:
  bool contains(std::uint64_t key) const { return slots_[slot_of(key)] == key; }

  void insert(std::uint64_t key) {
    slots_[slot_of(key)] = key;
    if (++size_ * kSlotsPerKey <= slots_.size()) return;
    for (std::uint64_t kept : std::exchange(slots_, std::vector<std::uint64_t>(4 * slots_.size()))) {
      slots_[slot_of(kept)] = kept;
    }
  }

 private:
  static constexpr std::size_t kSlotsPerKey = 3;

  // Where the key is, or else the empty slot where it belongs.
  std::size_t slot_of(std::uint64_t key) const {
    std::size_t slot = key & (slots_.size() - 1);
    while (slots_[slot] != key && slots_[slot] != 0) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  std::vector<std::uint64_t> slots_ = std::vector<std::uint64_t>(512);
  std::size_t size_ = 0;
};

}  // namespace termwise
