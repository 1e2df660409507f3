#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

/// Both sides of bench/eager-speed go round this many made-up batches.
constexpr int batch_count = 16;

/// `step(number)` trains on one batch and gives its loss. Prints the median µs a step, then the mean losses of the
/// first and last rounds.
void time_training(double seconds, const auto& step) {
  using Clock = std::chrono::steady_clock;
  const auto round = [&] {
    double total = 0;
    for (int number = 0; number < batch_count; ++number) total += step(number);
    return total / batch_count;
  };
  const double first_loss = round();
  double last_loss = first_loss;
  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  while (times.size() < 5 || Clock::now() < end) {
    const auto start = Clock::now();
    last_loss = round();
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count() / batch_count);
  }
  std::ranges::sort(times);
  std::printf("%g %g %g\n", times[times.size() / 2], first_loss, last_loss);
}
