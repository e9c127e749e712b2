#pragma once

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

namespace kinetok {

template <class Work>
double seconds_of(const Work& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

/// After one run to warm up.
template <class Work>
double median_seconds(int runs, const Work& work) {
  work();
  std::vector<double> times(runs);
  for (double& time : times) time = seconds_of(work);
  std::ranges::sort(times);
  return times[runs / 2];
}

/// LibTorch's idle threads poll for a while, and would take CPU time from the runtime's.
inline void let_torch_threads_sleep() { std::this_thread::sleep_for(std::chrono::milliseconds(300)); }

}  // namespace kinetok
