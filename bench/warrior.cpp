// Times each CPU_ function against the same work as plain loops, compiled with -O3, by turns.
//
//   cmake --build build --target warrior_bench && build/bin/warrior_bench [THREADS [NAME]]
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "calls.h"

namespace {

double microseconds(int repeats, const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < repeats; ++repeat) work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / repeats;
}

void race(const char* size, const calls::Call& call, int threads) {
  const int64_t context = CPU_Init(threads);
  std::vector<plain::Values> arrays = calls::contents_for(call);
  std::vector<int> handles;
  for (const plain::Values& values : arrays) {
    const int length = static_cast<int>(values.size());
    handles.push_back(CPU_BufferCreate(context, length));
    CPU_BufferWrite(context, handles.back(), values.data(), length);
  }
  const auto library = [&] {
    if (call.function.on_tier[calls::cpu](context, handles.data(), call.numbers.data()) == 0) std::abort();
  };
  const auto loops = [&] { call.function.on_loops(arrays.data(), call.numbers.data()); };

  // The median of nine turns, each of about two milliseconds.
  library();
  const int repeats = 3 + static_cast<int>(2000 / std::max(microseconds(3, library), microseconds(3, loops)));
  std::array<double, 9> ours, theirs;
  for (std::size_t turn = 0; turn < ours.size(); ++turn) {
    ours[turn] = microseconds(repeats, library);
    theirs[turn] = microseconds(repeats, loops);
  }
  std::ranges::sort(ours);
  std::ranges::sort(theirs);
  std::printf("| %-25s | %-32s | %9.3f | %9.3f | %5.2f |\n", call.function.name.c_str(), size, ours[4], theirs[4],
              theirs[4] / ours[4]);
  CPU_Shutdown(context);
}

}  // namespace

int main(int count, char** arguments) {
  const int threads = count > 1 ? std::atoi(arguments[1]) : 0;
  const std::string_view only = count > 2 ? arguments[2] : "";
  const std::pair<const char*, std::vector<calls::Call>> layers[]{
      {"32 x 32, no activation", {calls::dense(32, 32, WARRIOR_IDENTITY)[0]}},
      {"32 x 32, leaky", {calls::dense(32, 32, WARRIOR_LEAKY_RELU)[0], calls::dense(32, 32, WARRIOR_LEAKY_RELU)[2]}},
      {"32 x 32, sigmoid", {calls::dense(32, 32, WARRIOR_SIGMOID)[0]}},
      {"32 x 32, tanh", calls::dense(32, 32, WARRIOR_TANH)},
      {"512 x 512, no activation", {calls::dense(512, 512, WARRIOR_IDENTITY)[0]}},
      {"512 x 512, tanh", calls::dense(512, 512, WARRIOR_TANH)},
      {"64 inputs, 8 filters of 4", calls::conv(64, 4, 8, 2, 31, WARRIOR_TANH)},
      {"2400 inputs, 32 filters of 24", calls::conv(2400, 24, 32, 12, 199, WARRIOR_TANH)},
      {"248 inputs, windows of 2", calls::pool(248, 2, 2, 124)},
      {"6400 inputs, windows of 3 by 2", calls::pool(6400, 3, 2, 3200)},
      {"16 inputs, 16 units", calls::lstm(16, 16)},
      {"128 inputs, 128 units", calls::lstm(128, 128)}};
  std::puts("| Function | Layer | WarriorCPU, µs | Plain loops, µs | Times faster |\n| --- | --- | --- | --- | --- |");
  for (const auto& [size, list] : layers) {
    for (const calls::Call& call : list) {
      if (only.empty() || call.function.name == only) race(size, call, threads);
    }
  }
}
