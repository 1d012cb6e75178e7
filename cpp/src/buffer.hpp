// Aligned scratch memory that is recycled between calls.
#pragma once

#include <cstddef>
#include <utility>

namespace termwise {

// Touching fresh pages costs more than a whole small search, so each thread keeps up to 32 MiB of released buffers.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size);  // the content is undefined
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_), std::swap(bucket_, other.bucket_);
    return *this;
  }
  ~Buffer();

  double* data() { return data_; }
  const double* data() const { return data_; }
  double operator[](std::size_t index) const { return data_[index]; }

 private:
  double* data_ = nullptr;
  int bucket_ = 0;
};

}  // namespace termwise
