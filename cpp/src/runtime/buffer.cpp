#include "runtime/buffer.hpp"

#include <cstdint>
#include <memory>
#include <new>

#include "runtime/pack.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace termwise {
namespace {

constexpr std::align_val_t kAlignment{64};
#if defined(__SANITIZE_ADDRESS__)
constexpr std::size_t kLargestKept = 0;  // recycling would hide faults from the sanitizer
#else
constexpr std::size_t kLargestKept = std::size_t{16} << 20;
#endif
constexpr std::size_t kKeptBytes = std::size_t{32} << 20;
constexpr int kBuckets = 68;

// Four sizes to each doubling.
constexpr std::size_t bucket_bytes(int bucket) { return std::size_t{64} * (4 + bucket % 4) << bucket / 4; }

int bucket_of(std::size_t bytes) {
  if (bytes <= bucket_bytes(0)) return 0;
  const std::uint64_t lines = (bytes - 1) / 64;
  const int doublings = highest_bit(lines) - 2;
  return 4 * doublings + static_cast<int>(lines >> doublings) - 3;
}

// They spare a large array most of its page faults and address translations. A refusal does no harm.
void ask_for_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, data, bytes)) madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

struct Block {
  Block* next;
};

// Trivially destructible, so memory released late in a thread's exit still finds it.
struct Store {
  Block* take(int bucket) {
    Block* block = buckets[bucket];
    buckets[bucket] = block->next, bytes -= bucket_bytes(bucket);
    prefetch(reinterpret_cast<const double*>(block->next));
    return block;
  }
  void put(double* data, int bucket) {
    buckets[bucket] = new (data) Block{buckets[bucket]}, bytes += bucket_bytes(bucket);
  }
  void shrink_to(std::size_t most) {
    for (int bucket = kBuckets - 1; bytes > most; --bucket) {
      while (buckets[bucket] != nullptr) ::operator delete(take(bucket), kAlignment);
    }
  }

  Block* buckets[kBuckets];
  std::size_t bytes;
  enum { unused, open, closed } state;
};
thread_local Store recycled;

struct Closer {
  Closer() { recycled.state = Store::open; }
  ~Closer() { recycled.shrink_to(0), recycled.state = Store::closed; }
};

// The rare case of `release`, apart so that the usual one saves no registers.
EIGEN_DONT_INLINE void make_room_for(double* data, int bucket) noexcept {
  if (recycled.state == Store::unused) {
    [[maybe_unused]] thread_local const Closer closer;
  }
  if (recycled.state == Store::closed) return ::operator delete(data, kAlignment);
  // When full, make room: the size just released is the likeliest to be wanted next.
  recycled.shrink_to(kKeptBytes - bucket_bytes(bucket));
  recycled.put(data, bucket);
}

}  // namespace

double* acquire(std::size_t size) {
  if (size == 0) return nullptr;
  if (size > PTRDIFF_MAX / sizeof(double)) throw std::bad_alloc();
  std::size_t bytes = size * sizeof(double);
  if (bytes <= kLargestKept) {
    const int bucket = bucket_of(bytes);
    if (Store& own = recycled; own.buckets[bucket] != nullptr) return reinterpret_cast<double*>(own.take(bucket));
    bytes = bucket_bytes(bucket);
  }
  void* data = ::operator new(bytes, kAlignment);
  ask_for_huge_pages(data, bytes);
  return static_cast<double*>(data);
}

void release(double* data, std::size_t size) noexcept {
  if (data == nullptr) return;
  Store& own = recycled;
  if (size * sizeof(double) > kLargestKept) return ::operator delete(data, kAlignment);
  const int bucket = bucket_of(size * sizeof(double));
  if (own.state != Store::open || own.bytes + bucket_bytes(bucket) > kKeptBytes) return make_room_for(data, bucket);
  own.put(data, bucket);
}

void free_recycled() noexcept { recycled.shrink_to(0); }

}  // namespace termwise
