#include "backend/cuda/loading.h"

#include <fmt/format.h>

#include "backend/cuda/library_files.h"
#include "backend/cuda/search.h"

// Some releases of these libraries open others by name alone, which fails in a folder that the system does not search.
// A library that is already loaded is found by its name wherever it came from, so those are loaded here first.
namespace weft::cuda {
namespace {

bool preload(const std::vector<std::string>& places) { return static_cast<bool>(SharedLibrary(places)); }

}  // namespace

std::unique_ptr<DriverApi> load_driver() {
  // Only the system knows which one matches the kernel's module.
  const SharedLibrary file({driver_file});
  return file ? std::make_unique<DriverApi>(file) : nullptr;
}

std::unique_ptr<NvrtcApi> load_nvrtc(int major) {
  const SharedLibrary file(places_of(nvrtc_file(major)));
  if (!file) return nullptr;
  auto api = std::make_unique<NvrtcApi>(file);
  int minor = 0;
  api->nvrtcVersion(&major, &minor);
  // If it is missing, the log of the first compilation names it.
  preload(places_of(nvrtc_builtins_file(major, minor), file.folder("nvrtcVersion")));
  return api;
}

std::unique_ptr<cublas::Api> load_cublas(int driver_version) {
  for (const int major : majors_for(driver_version)) {
    if (const SharedLibrary file(places_of(cublas_file(major))); file) return std::make_unique<cublas::Api>(file);
  }
  return nullptr;
}

std::unique_ptr<cudnn::Api> load_cudnn(int driver_version) {
  const SharedLibrary file(places_of(cudnn_file("cudnn")));
  if (!file) return nullptr;
  // Its parts must all be of one release. It aborts the process if it lacks one that a call needs, or cuBLASLt.
  const std::filesystem::path folder = file.folder("cudnnCreate");
  const auto preload_part = [&](const char* part) {
    return preload({(folder / cudnn_file(fmt::format("cudnn_{}", part))).string()});
  };
  if (!preload_part("graph")) return nullptr;
  auto api = std::make_unique<cudnn::Api>(file);
  // Its builds for CUDA 12 and 13 have the same names.
  const int major = major_of(static_cast<int>(api->cudnnGetCudartVersion()));
  if (major > major_of(driver_version) || !preload(places_of(cublas_file(major), folder))) return nullptr;
  for (const char* part : {"ops", "cnn", "heuristic", "engines_precompiled", "engines_runtime_compiled"}) {
    if (!preload_part(part)) return nullptr;
  }
  // Some of its engines compile their kernels.
  load_nvrtc(major);
  return api;
}

}  // namespace weft::cuda
