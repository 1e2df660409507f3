// Prints how many float32 operations the cores can do in a second. Build it with -O2 -march=native.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <vector>

namespace {

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif
using Vector [[gnu::vector_size(lanes * sizeof(float))]] = float;
// Enough to hide the latency of each unit, within 16 registers.
constexpr int chains = 14;
constexpr int turns = 2'000'000;

void multiply_and_add() {
  static volatile float opaque = 0.5F;
  const Vector half = Vector{} + opaque;
  std::array<Vector, chains> sums{};
  for (Vector& sum : sums) sum += opaque;
  for (int turn = 0; turn < turns; ++turn) {
#pragma GCC unroll 14
    for (Vector& sum : sums) sum = sum * half + half;
  }
  Vector total{};
  for (const Vector& sum : sums) total += sum;
  for (int lane = 0; lane < lanes; ++lane) {
    if (total[lane] < 0) std::abort();
  }
}

}  // namespace

int main(int count, char** arguments) {
  const int cores = count > 1 ? std::atoi(arguments[1]) : 1;
  double best = 0;
  for (int attempt = 0; attempt < 50; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    {
      std::vector<std::jthread> threads;
      for (int core = 0; core < cores; ++core) threads.emplace_back(multiply_and_add);
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, 2.0 * lanes * chains * turns * cores / seconds.count());
  }
  std::cout << best << '\n';
}
