#include "weft/device.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>

#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"
#include "core/system.h"
#include "core/text.h"

namespace weft {
namespace {

thread_local const Device* scoped_device = nullptr;
thread_local const Device* scoped_host = nullptr;

}  // namespace

Threads Threads::count(int workers) {
  if (workers < 1 || workers > most) fail("threads: the count must be from 1 to {}, not {}", most, workers);
  Threads threads;
  threads.count_ = workers;
  return threads;
}

Threads Threads::percent(double share) {
  if (std::isnan(share) || share <= 0 || share > 100) {
    fail("threads: the share must be above 0% and at most 100%, not {}%", share);
  }
  Threads threads;
  threads.share_ = share;
  return threads;
}

Threads Threads::parse(std::string_view text) {
  const std::optional<double> share =
      text.ends_with('%') ? number_from<double>(text.substr(0, text.size() - 1)) : std::nullopt;
  if (share) return percent(*share);
  if (const std::optional<int> workers = number_from<int>(text)) return count(*workers);
  fail("threads: \"{}\" is neither a count, such as 4, nor a share of the cores, such as 50%", text);
}

int Threads::workers() const {
  return count_ > 0 ? count_ : std::clamp(static_cast<int>(usable_cores() * share_ / 100), 1, most);
}

Device Device::cpu(Threads threads) { return Device(cpu::make_backend(threads.workers())); }

Device Device::open(std::string_view id, const DeviceOptions& options) {
  return choose_device(id, {.step_operations = std::numeric_limits<double>::infinity()}, options).device;
}

std::string Device::id() const { return backend_->id(); }

std::string Device::description() const { return backend_->description(); }

bool Device::is_host() const { return backend_->is_host(); }

bool Device::has_float64() const { return backend_->has_float64(); }

MemoryUse Device::memory() const { return backend_->memory(); }

void Device::run_ahead(const std::function<void()>& calls) const { backend_->run_ahead(calls); }

// The process's devices are never destroyed: joining workers from a static destructor hangs a host that unloads the
// library, and a GPU's driver may be gone by then.

Device default_device() {
  if (scoped_device != nullptr) return *scoped_device;
  static const auto* const process_device = [] {
    const char* named = std::getenv("WEFT_DEVICE");
    return new Device(named != nullptr && *named != '\0' ? Device::open(named) : host_device());
  }();
  return *process_device;
}

Device host_device() {
  if (scoped_host != nullptr) return *scoped_host;
  static const auto* const process_host = new Device(Device::cpu());
  return *process_host;
}

DeviceScope::DeviceScope(Device device)
    : device_(std::move(device)),
      outer_(std::exchange(scoped_device, &device_)),
      outer_host_(std::exchange(scoped_host, device_.is_host() ? &device_ : scoped_host)) {}

DeviceScope::~DeviceScope() {
  scoped_device = outer_;
  scoped_host = outer_host_;
}

}  // namespace weft
