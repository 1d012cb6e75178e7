#include "buffer.hpp"

#include <new>
#include <vector>

namespace termwise {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr std::size_t kKeptBytes = std::size_t{32} << 20;
constexpr int kBuckets = 160;

// Four sizes to each doubling.
constexpr std::size_t bucket_bytes(int bucket) { return std::size_t{64} * (4 + bucket % 4) << bucket / 4; }

// Trivially destructible, so a buffer that outlives its thread's store can still read it.
thread_local bool store_closed = false;

struct Store {
  ~Store() {
    store_closed = true;
    for (const auto& bucket : buckets) {
      for (double* data : bucket) ::operator delete(data, kAlignment);
    }
  }
  std::vector<double*> buckets[kBuckets];
  std::size_t bytes = 0;
};

Store& thread_store() {
  thread_local Store kept;
  return kept;
}

}  // namespace

Buffer::Buffer(std::size_t size) {
  while (bucket_bytes(bucket_) < size * sizeof(double)) {
    if (++bucket_ == kBuckets) throw std::bad_alloc();
  }
  if (store_closed || thread_store().buckets[bucket_].empty()) {
    data_ = static_cast<double*>(::operator new(bucket_bytes(bucket_), kAlignment));
    return;
  }
  Store& kept = thread_store();
  data_ = kept.buckets[bucket_].back();
  kept.buckets[bucket_].pop_back();
  kept.bytes -= bucket_bytes(bucket_);
}

Buffer::~Buffer() {
  if (data_ == nullptr) return;
  if (store_closed || bucket_bytes(bucket_) > kKeptBytes / 2) {
    ::operator delete(data_, kAlignment);
    return;
  }
  Store& kept = thread_store();
  // When full, make room: the sizes just released are the likeliest to be wanted next.
  for (int other = kBuckets - 1; kept.bytes + bucket_bytes(bucket_) > kKeptBytes; --other) {
    for (auto& bucket = kept.buckets[other]; !bucket.empty(); bucket.pop_back()) {
      ::operator delete(bucket.back(), kAlignment);
      kept.bytes -= bucket_bytes(other);
    }
  }
  kept.buckets[bucket_].push_back(data_);
  kept.bytes += bucket_bytes(bucket_);
}

}  // namespace termwise
