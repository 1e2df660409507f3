#include "warrior/context.h"

#include <new>

namespace weft::warrior {

abi::HandleTable<Context> contexts;

WarriorError reason_for(const std::exception& failure) noexcept {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&failure)) return refusal->reason;
  const bool lacks_memory = dynamic_cast<const OutOfMemoryError*>(&failure) != nullptr ||
                            dynamic_cast<const std::bad_alloc*>(&failure) != nullptr;
  return lacks_memory ? WARRIOR_OUT_OF_MEMORY : WARRIOR_DEVICE_FAILED;
}

std::int64_t open_context(const std::function<std::unique_ptr<Context>()>& make, int* error) noexcept {
  WarriorError reason = WARRIOR_NO_ERROR;
  const std::int64_t number = abi::guarded([&] { return contexts.add(make()); },
                                           [&](const std::exception& failure) {
                                             reason = reason_for(failure);
                                             return 0;
                                           });
  if (error != nullptr) *error = reason;
  return number;
}

}  // namespace weft::warrior
