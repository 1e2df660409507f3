// WarriorDML.
#include <cstdlib>

#define TIER(name) DML_##name
#include "warrior/exports.h"

int64_t DML_Init(int* error) {
  const auto make = [] {
    const char* named = std::getenv("WEFT_DEVICE");
    const Device device = Device::open(named != nullptr && *named != '\0' ? named : "auto");
    require(!device.is_host(), WARRIOR_NO_GPU);
    return std::make_unique<Context>(device, device.has_float64() ? DType::float64 : DType::float32);
  };
  return open_context(make, error);
}
