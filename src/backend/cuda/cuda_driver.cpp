#include "backend/cuda/cuda_driver.h"

#include <array>
#include <mutex>
#include <optional>
#include <utility>

#include "backend/cuda/compiler.h"
#include "backend/cuda/context.h"
#include "backend/cuda/convolutions.h"
#include "backend/cuda/graph.h"
#include "backend/cuda/library_files.h"
#include "backend/cuda/loading.h"
#include "backend/cuda/matrix_products.h"
#include "backend/cuda/module.h"
#include "backend/cuda/search.h"
#include "backend/cuda/transfers.h"
#include "core/fail.h"

namespace weft::cuda {
namespace {

/// A GPU that the driver has listed.
struct Gpu {
  std::shared_ptr<const DriverApi> api;
  int driver_version, device;
  std::string id, name;

  int attribute(Attribute which) const {
    int value = 0;
    api->cuDeviceGetAttribute(&value, which, device);
    return value;
  }
  int chip() const { return attribute(Attribute::capability_major) * 10 + attribute(Attribute::capability_minor); }
};

/// cuBLASLt and cuDNN take long to load and hold memory, so each is sought when first needed, and only once.
template <class Products>
struct OnDemand {
  bool was_sought = false;
  std::optional<Products> products;
};

class Driver final : public gpu::Driver {
 public:
  Driver(const Gpu& gpu, const DeviceOptions& options)
      : driver_version_(gpu.driver_version),
        tf32_(options.tf32),
        compiler_(Compiler::for_chip(gpu.chip(), gpu.driver_version)),
        context_(gpu.api, gpu.device),
        transfers_(context_),
        adapter_{.id = gpu.id,
                 .name = gpu.name,
                 .dialect = printer::Dialect::cuda,
                 .units = gpu.attribute(Attribute::multiprocessors),
                 .group_size = gpu.attribute(Attribute::threads_per_block),
                 .local_bytes = gpu.attribute(Attribute::shared_bytes_per_block),
                 .parameter_bytes = parameter_bytes,
                 .largest_allocation = memory().total,
                 .compiler = compiler_.description()} {
    static std::once_flag watching;
    std::call_once(watching, watch_for_exit);
  }

  const gpu::Adapter& adapter() const override { return adapter_; }

  MemoryUse memory() override {
    const Context::Scope scope(context_);
    std::size_t free = 0, total = 0;
    context_.api().cuMemGetInfo(&free, &total);
    return {.total = total, .used = total - free};
  }

  std::byte* allocate(std::size_t bytes) override { return context_.allocate(bytes); }
  void release(std::byte* memory) noexcept override { context_.release(memory); }
  void upload(std::byte* to, std::span<const std::byte> from) override { transfers_.upload(to, from); }
  void download(std::span<std::byte> to, const std::byte* from) override { transfers_.download(to, from); }

  std::unique_ptr<gpu::Module> compile(const std::string& source) override {
    return load_module(context_, compiler_.compile(source));
  }

  std::unique_ptr<gpu::Module> load(const std::string& binary) override {
    try {
      return load_module(context_, binary);
    } catch (const StatusError&) {
      return nullptr;
    }
  }

  std::unique_ptr<gpu::Recording> record(const std::function<void()>& queue) override {
    return record_graph(context_, queue);
  }

  std::unique_ptr<gpu::LibraryCall> prepare(const gpu::MatrixProduct& product) override {
    return prepare_with(cublas_, load_cublas, product);
  }

  std::unique_ptr<gpu::LibraryCall> prepare(const gpu::Convolution& convolution) override {
    return prepare_with(cudnn_, load_cudnn, convolution);
  }

 private:
  template <class Products, class Loader, class Product>
  std::unique_ptr<gpu::LibraryCall> prepare_with(OnDemand<Products>& library, Loader loader, const Product& product) {
    try {
      if (!std::exchange(library.was_sought, true)) {
        if (auto api = loader(driver_version_)) {
          library.products.emplace(context_, std::move(api), tf32_);
          watch_for_exit();
        }
      }
      return library.products ? library.products->prepare(product) : nullptr;
    } catch (const Error&) {
      // A library that is too old for the chip, lacks a function or declines is no worse than none.
      return nullptr;
    }
  }

  int driver_version_;
  bool tf32_;
  Compiler compiler_;
  Context context_;
  Transfers transfers_;
  gpu::Adapter adapter_;
  OnDemand<MatrixProducts> cublas_;
  OnDemand<Convolutions> cudnn_;
};

int version_of(const DriverApi& api) {
  int version = 0;
  api.cuDriverGetVersion(&version);
  if (major_of(version) < oldest_major) {
    fail("NVIDIA's driver is for CUDA {}.{}, but {}.0 is needed: install version 525 or later of the driver",
         major_of(version), minor_of(version), oldest_major);
  }
  return version;
}

int count_gpus(const DriverApi& api) {
  const Status status = api.cuInit.attempt(0);
  if (status != success && status != no_device) {
    fail("NVIDIA's driver did not start: cuInit failed with {} ({}). See whether nvidia-smi works", api.name_of(status),
         status);
  }
  int count = 0;
  if (status == success) api.cuDeviceGetCount(&count);
  if (count == 0) fail("NVIDIA's driver found no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES");
  return count;
}

}  // namespace

std::vector<gpu::Sighting> find_adapters() {
  const std::shared_ptr<const DriverApi> api = load_driver();
  if (!api) fail("NVIDIA's driver ({}) was not found: for an NVIDIA GPU, install version 525 or later", driver_file);
  const int count = count_gpus(*api);
  const int driver_version = version_of(*api);
  std::vector<gpu::Sighting> sightings;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    api->cuDeviceGet(&device, ordinal);
    std::array<char, 256> name{};
    api->cuDeviceGetName(name.data(), static_cast<int>(name.size()) - 1, device);
    const Gpu gpu{api, driver_version, device, fmt::format("cuda:{}", ordinal), name.data()};
    const auto open = [gpu](const DeviceOptions& options) { return std::make_unique<Driver>(gpu, options); };
    sightings.push_back({.id = gpu.id, .name = gpu.name, .open = open});
  }
  return sightings;
}

}  // namespace weft::cuda
