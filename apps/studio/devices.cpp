#include "studio/devices.h"

#include "studio/routes.h"
#include "studio/studio.h"

namespace weft::studio {

Device Devices::choose(const std::string& id, const Workload& workload) {
  {
    const std::scoped_lock lock(mutex_);
    if (adapters_.contains(id)) return adapters_.at(id);
  }
  const Device device = choose_device(id, workload, options_).device;
  if (device.is_host()) return host_device();
  const std::scoped_lock lock(mutex_);
  return adapters_.try_emplace(device.id(), device).first->second;
}

std::vector<DeviceReport> Devices::reports() {
  std::call_once(is_listed_, [&] { reports_ = list_devices(); });
  std::unique_lock lock(mutex_);
  std::map<std::string, Device> open = adapters_;
  lock.unlock();
  open.emplace("cpu", shared_host());
  std::vector<DeviceReport> reports = reports_;
  for (DeviceReport& report : reports) {
    if (open.contains(report.id)) report.memory = open.at(report.id).memory();
  }
  return reports;
}

const Device& shared_host() {
  static const Device device = Device::cpu(Threads::count(1));
  return device;
}

Tensor shared_copy(const Tensor& tensor) {
  const Tensor packed = tensor.detached().to_host().contiguous();
  const DeviceScope shared(shared_host());
  return Tensor::from_bytes(packed.bytes(), packed.shape(), packed.dtype());
}

Json describe_devices(Studio& studio, const Fields& /*request*/) {
  Json list;
  for (const DeviceReport& report : studio.devices.reports()) {
    list.push_back({{"id", report.id},
                    {"name", report.name},
                    {"float64", report.has_float64},
                    {"memoryTotal", report.memory.total},
                    {"memoryUsed", report.memory.used},
                    {"problem", text_or_null(report.problem)}});
  }
  return list;
}

}  // namespace weft::studio
