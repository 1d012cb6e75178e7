#include "runtime/monitor.hpp"

#include <algorithm>
#include <future>
#include <mutex>

#include "runtime/buffer.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr std::chrono::milliseconds kPollInterval{50};
constexpr std::ptrdiff_t kThreadedWork = 1 << 23;  // multiplications that pay for starting a thread

struct Cancelled {};

}  // namespace

Monitor::Monitor(const Control& control) : control_(control) {
  require_at_least(control.threads, 1, "threads");
  require(control.time_limit >= 0, "time_limit must not be negative");
}

Monitor::Monitor(Monitor* parent, double share) : root_(parent->root_) {
  control_.time_limit = share * parent->seconds_left();
}

double Monitor::seconds_left() const {
  return control_.time_limit - std::chrono::duration<double>(Clock::now() - start_).count();
}

void Monitor::check() {
  if (root_ != this) return root_->check();
  if (cancelled_) throw Cancelled{};
  if (std::this_thread::get_id() != caller_ || Clock::now() - polled_ < kPollInterval) return;
  polled_ = Clock::now();
  if (control_.poll) control_.poll();
  report();
}

bool Monitor::out_of_time() {
  check();
  if (!has_time_limit() || seconds_left() > 0) return false;
  return root_->stopped_early_ = true;
}

void Monitor::report() {
  const int done = std::min<int>(done_, total_);
  if (!control_.progress || done == reported_) return;
  reported_ = done;
  control_.progress(done, total_);
}

void Monitor::advance() {
  ++done_;
  if (std::this_thread::get_id() == caller_) report();
}

void Monitor::finish() {
  done_ = total_;
  report();
}

void Monitor::share_out(int size, std::ptrdiff_t multiplications, const std::function<void(int)>& body) {
  if (multiplications > kThreadedWork) return parallel_for(size, body);
  check();
  for (int i = 0; i < size; ++i) body(i);
}

void Monitor::parallel_for(int size, const std::function<void(int)>& body) {
  if (threads() == 1 || size <= 1) {
    for (int i = 0; i < size; ++i) check(), body(i);
    return;
  }
  std::atomic<int> next{0};
  std::exception_ptr failure;
  std::once_flag first_failure;
  const auto guarded = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
      cancelled_ = true;
    }
  };
  const auto work = [&] {
    guarded([&] {
      for (int i = next++; i < size; i = next++) check(), body(i);
    });
  };
  std::vector<std::future<void>> workers;
  guarded([&] {
    for (int t = 1; t < std::min(threads(), size); ++t) {
      workers.push_back(std::async(std::launch::async, [&] {
        work();
        free_recycled();
      }));
    }
  });
  work();
  for (const auto& worker : workers) {
    while (worker.wait_for(kPollInterval) != std::future_status::ready) guarded([&] { check(); });
  }
  workers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace termwise
