// Threads, interruption, progress and the time limit of one call.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "termwise/common.hpp"

namespace termwise {

class Monitor {
 public:
  explicit Monitor(const Control& control);
  // For work nested in `parent`: it can be interrupted, but starts no threads and reports no progress.
  // It gets this share of the time that is left.
  explicit Monitor(Monitor* parent, double share = 1);

  // Throws if the call was interrupted. Any thread may call it.
  void check();
  // Whether the time limit has passed; a true answer is remembered as `stopped_early`.
  bool out_of_time();
  bool has_time_limit() const { return control_.time_limit < std::numeric_limits<double>::infinity(); }
  bool stopped_early() const { return root_->stopped_early_; }

  void expect(int steps) { total_ = steps; }
  void advance();
  void finish();

  int threads() const { return control_.threads; }
  // Runs body(0) to body(size - 1) on up to `threads()` threads, and joins them before it returns.
  void parallel_for(int size, const std::function<void(int)>& body);
  // The same, but on this thread alone unless all the parts together take enough multiplications to pay for another.
  void share_out(int size, std::ptrdiff_t multiplications, const std::function<void(int)>& body);

 private:
  using Clock = std::chrono::steady_clock;
  void report();
  double seconds_left() const;

  Control control_;
  Monitor* root_ = this;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point start_ = Clock::now();
  Clock::time_point polled_ = start_;
  std::atomic<bool> cancelled_{false};
  std::atomic<bool> stopped_early_{false};
  std::atomic<int> done_{0};
  int reported_ = 0;
  int total_ = 0;
};

}  // namespace termwise
