// Aligned memory that is recycled. Touching fresh pages costs more than a whole small search, and the system's
// allocator more than a small array operation, so each thread keeps up to 32 MiB of what it has released.
#pragma once

#include <cstddef>
#include <utility>

namespace termwise {

double* acquire(std::size_t size);  // the content is undefined
void release(double* data, std::size_t size) noexcept;
// Returns what this thread has kept to the system. A worker calls it when it is done, since on Windows its thread may
// go back to a pool, or lose its thread-local storage before that is destroyed.
void free_recycled() noexcept;

class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : data_(acquire(size)), size_(size) {}
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_), std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() { release(data_, size_); }

  // Room for `size` numbers of another type, such as float.
  template <class Value>
  static Buffer of(std::size_t size) {
    return Buffer((size * sizeof(Value) + sizeof(double) - 1) / sizeof(double));
  }
  // Makes at least that much room. The content is then undefined.
  template <class Value>
  void reserve(std::size_t size) {
    if (size * sizeof(Value) > size_ * sizeof(double)) *this = of<Value>(size);
  }
  template <class Value>
  Value* as() {
    return reinterpret_cast<Value*>(data_);
  }
  template <class Value>
  const Value* as() const {
    return reinterpret_cast<const Value*>(data_);
  }

  double* data() { return data_; }
  const double* data() const { return data_; }
  double operator[](std::size_t index) const { return data_[index]; }

 private:
  double* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace termwise
