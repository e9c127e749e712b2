#include "base/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/platform.h"

#ifdef _WIN32
// Declared here, since the macros of <windows.h> would reach the module's other files.
extern "C" int WaitOnAddress(volatile void* address, void* compared, size_t size, unsigned long milliseconds);
extern "C" void WakeByAddressAll(void* address);
#endif

namespace kinetok {
namespace {

// MinGW's `std::atomic::wait` can miss a notification, and then waits for ever.
#ifdef _WIN32
void sleep_while(std::atomic<int>& value, int old) {
  while (value == old) WaitOnAddress(&value, &old, sizeof old, ~0UL);
}
void wake_all(std::atomic<int>& value) { WakeByAddressAll(&value); }
#else
void sleep_while(std::atomic<int>& value, int old) { value.wait(old); }
void wake_all(std::atomic<int>& value) { value.notify_all(); }
#endif

/// Waits until `value` differs from `old`. Spins first: the next loop often starts sooner than a thread can be woken.
void await_change(std::atomic<int>& value, int old) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (value == old && std::chrono::steady_clock::now() < deadline) {
  }
  sleep_while(value, old);
}

}  // namespace

int thread_count(int requested) { return requested > 0 ? requested : platform::usable_cpus(); }

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++generation_;
  wake_all(generation_);
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run_job(const Job& job) {
  job_ = job;
  next_ = 0;
  if (threads_ > 1 && job.count > job.grain) {
    while (std::ssize(workers_) < threads_ - 1)
      workers_.emplace_back(&ThreadPool::worker_loop, this, generation_.load());
    busy_ = threads_ - 1;
    ++generation_;
    wake_all(generation_);
  }
  run_chunks();
  for (int busy = busy_; busy != 0; busy = busy_) await_change(busy_, busy);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::run_chunks() {
  try {
    for (int64_t begin = next_.fetch_add(job_.grain); begin < job_.count; begin = next_.fetch_add(job_.grain)) {
      job_.call(job_.context, begin, std::min(begin + job_.grain, job_.count));
    }
  } catch (...) {
    next_ = job_.count;
    const std::scoped_lock lock(failure_mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
}

void ThreadPool::worker_loop(int seen) {
  while (true) {
    await_change(generation_, seen);
    seen = generation_;
    if (stopping_) return;
    run_chunks();
    if (--busy_ == 0) wake_all(busy_);
  }
}

}  // namespace kinetok
