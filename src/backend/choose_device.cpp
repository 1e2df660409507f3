#include <algorithm>
#include <array>

#include "backend/backend.h"
#include "backend/cuda/cuda_driver.h"
#include "backend/gpu/gpu_backend.h"
#include "backend/opencl/opencl_driver.h"
#include "core/fail.h"
#include "core/suggestion.h"
#include "core/text.h"

namespace weft {
namespace {

// A few CPU cores do this much in the time that a GPU takes to start a step's kernels,
constexpr double least_step_operations = 5e6;
// and this much before its driver has loaded.
constexpr double least_operations = 1e10;

struct Kind {
  std::string_view name;
  std::vector<gpu::Sighting> (*find_adapters)();
};

/// In order of preference.
constexpr std::array kinds{Kind{"cuda", cuda::find_adapters}, Kind{"opencl", opencl::find_adapters}};

std::vector<gpu::Sighting> adapters_if_any(const Kind& kind) {
  try {
    return kind.find_adapters();
  } catch (const Error&) {
    return {};
  }
}

/// Throws unless the device computes 3 · (0, 1, 2, 3) rightly.
void self_test(const Device& device) {
  constexpr Index count = 4;
  ir::Program program;
  const ir::NodeId numbers = program.add({ir::Iota{}, {}, {count}, DType::float32});
  const ir::NodeId three = program.add({ir::Constant{3}, {}, {}, DType::float32});
  program.outputs = {program.add({ir::Map{Function::multiply}, {numbers, three}, {count}, DType::float32})};

  Backend& backend = *device.backend();
  std::array<float, count> found{};
  const auto release = [&](std::byte* memory) { backend.release(memory, sizeof found); };
  const std::unique_ptr<std::byte, decltype(release)> result(backend.allocate(sizeof found), release);
  backend.run(*backend.load(program), std::array{result.get()});
  backend.download(std::as_writable_bytes(std::span(found)), result.get());
  if (found != std::array<float, count>{0, 3, 6, 9})
    fail("its self-test gave {}, not 0, 3, 6, 9", fmt::join(found, ", "));
}

Device open_tested(const gpu::Sighting& adapter, const DeviceOptions& options) {
  Device device(gpu::make_backend(adapter.open(options)));
  self_test(device);
  return device;
}

Device open_named(std::string_view id, const DeviceOptions& options) {
  if (id == "cpu") return Device::cpu(options.threads);
  const std::string_view name = id.substr(0, id.find(':'));
  const auto kind = std::ranges::find(kinds, name, &Kind::name);
  const std::string_view digits = name == id ? "0" : id.substr(name.size() + 1);
  const std::optional<std::size_t> number = number_from<std::size_t>(digits);
  if (kind == kinds.end() || !number) {
    fail("unknown device \"{}\": choose from auto, cpu, cuda, cuda:N, opencl and opencl:N{}", id,
         did_you_mean(name, {"auto", "cpu", "cuda", "opencl"}));
  }
  try {
    const std::vector<gpu::Sighting> adapters = kind->find_adapters();
    if (*number >= adapters.size()) fail("the last of its kind is {}", adapters.back().id);
    return open_tested(adapters[*number], options);
  } catch (const Error& error) {
    fail("device \"{}\" cannot be used: {}", id, error.what());
  }
}

DeviceChoice choose_automatically(const Workload& workload, const DeviceOptions& options) {
  if (workload.step_operations < least_step_operations ||
      workload.step_operations * workload.steps < least_operations) {
    return {Device::cpu(options.threads), "the work is too small to gain from a GPU"};
  }
  std::vector<std::string> passed_over;
  for (const Kind& kind : kinds) {
    for (const gpu::Sighting& adapter : adapters_if_any(kind)) {
      if (!adapter.is_gpu) continue;
      try {
        Device device = open_tested(adapter, options);
        if (workload.needs_float64 && !device.has_float64()) fail("it has no float64");
        return {std::move(device), fmt::format("{}", fmt::join(passed_over, "; "))};
      } catch (const Error& error) {
        passed_over.push_back(fmt::format("{} cannot be used: {}", adapter.id, error.what()));
      }
    }
  }
  return {Device::cpu(options.threads),
          passed_over.empty() ? "no GPU was found" : fmt::format("{}", fmt::join(passed_over, "; "))};
}

DeviceReport tested(DeviceReport report, const std::function<Device()>& open) {
  try {
    const Device device = open();
    report.memory = device.memory();
    report.has_float64 = device.has_float64();
    self_test(device);
  } catch (const Error& error) {
    report.problem = error.what();
  }
  return report;
}

}  // namespace

DeviceChoice choose_device(std::string_view id, const Workload& workload, const DeviceOptions& options) {
  return id == "auto" ? choose_automatically(workload, options) : DeviceChoice{open_named(id, options), ""};
}

std::vector<DeviceReport> list_devices() {
  Device cpu = Device::cpu();
  std::vector reports{tested({cpu.id(), cpu.description()}, [&] { return cpu; })};
  for (const Kind& kind : kinds) {
    for (const gpu::Sighting& adapter : adapters_if_any(kind)) {
      reports.push_back(tested({adapter.id, adapter.name, adapter.is_gpu},
                               [&] { return Device(gpu::make_backend(adapter.open({}))); }));
    }
  }
  return reports;
}

}  // namespace weft
