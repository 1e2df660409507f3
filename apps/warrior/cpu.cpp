// WarriorCPU.
#define TIER(name) CPU_##name
#include "warrior/exports.h"

int64_t CPU_Init(int threads) {
  const auto make = [&] {
    const int workers = (threads == 0 ? Threads() : Threads::count(threads)).workers();
    return std::make_unique<Context>(Device::cpu(Threads::count(workers)), DType::float64, workers);
  };
  return open_context(make, nullptr);
}

int CPU_GetThreadCount(int64_t ctx) {
  const auto context = contexts.find(ctx);
  return context ? context->threads : 0;
}

int CPU_GetHardwareConcurrency() {
  return weft::abi::guarded([] { return Threads().workers(); }, [](const std::exception& /*failure*/) { return 1; });
}
