#pragma once

#include <cstdint>
#include <functional>

#include "abi/guard.h"
#include "abi/handle_table.h"
#include "warrior/buffers.h"
#include "warrior/plans.h"

namespace weft::warrior {

/// What `Init` makes. It alone holds its device, whose workers are joined when it goes.
struct Context : Buffers, Plans {
  Context(const Device& device, DType type, int workers = 0) : Buffers(device, type), Plans(device), threads(workers) {}

  const int threads;
  WarriorError last_error = WARRIOR_NO_ERROR;
};

/// This library's live contexts.
extern abi::HandleTable<Context> contexts;

WarriorError reason_for(const std::exception& failure) noexcept;

/// The number of the context that `make` gives, or else 0. `error` may be null.
std::int64_t open_context(const std::function<std::unique_ptr<Context>()>& make, int* error) noexcept;

/// Does `work` in a context's turn, and gives 1. If the context is not live or the work throws, gives 0.
template <class Work>
int call(std::int64_t number, const Work& work) noexcept {
  const auto context = contexts.find(number);
  if (!context) return 0;
  return abi::guarded(
      [&] {
        work(*context);
        return 1;
      },
      [&](const std::exception& failure) {
        context->last_error = reason_for(failure);
        return 0;
      });
}

}  // namespace weft::warrior
