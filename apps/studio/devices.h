#pragma once

#include <map>
#include <mutex>

#include "weft/tensor.h"

namespace weft::studio {

/// Each piece of work gets a CPU device of its own, so that none waits for another. An adapter is opened once.
class Devices {
 public:
  explicit Devices(const DeviceOptions& options) : options_(options) {}

  Device new_cpu() const { return Device::cpu(options_.threads); }
  /// As `choose_device`, but the CPU is the calling thread's own.
  Device choose(const std::string& id, const Workload& workload);
  /// The self-tests run once. Memory is the present figure for the CPU, and for adapters that have been chosen.
  std::vector<DeviceReport> reports();

 private:
  const DeviceOptions options_;
  std::mutex mutex_;
  std::map<std::string, Device> adapters_;
  std::once_flag is_listed_;
  std::vector<DeviceReport> reports_;
};

/// A CPU device of one thread, for brief work and for tensors that outlive a request.
const Device& shared_host();
/// A contiguous copy there, which holds on to no other device.
Tensor shared_copy(const Tensor& tensor);

}  // namespace weft::studio
