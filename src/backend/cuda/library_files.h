#pragma once

#include <fmt/format.h>

#include <string>

#include "core/platform.h"

// What NVIDIA names its libraries on this system.
namespace weft::cuda {

constexpr const char* driver_file = is_windows ? "nvcuda.dll" : "libcuda.so.1";

inline std::string nvrtc_file(int major) {
  return is_windows ? fmt::format("nvrtc64_{}0_0.dll", major) : fmt::format("libnvrtc.so.{}", major);
}

inline std::string nvrtc_builtins_file(int major, int minor) {
  return is_windows ? fmt::format("nvrtc-builtins64_{}{}.dll", major, minor)
                    : fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
}

inline std::string cublas_file(int major) {
  return is_windows ? fmt::format("cublasLt64_{}.dll", major) : fmt::format("libcublasLt.so.{}", major);
}

/// `part` is "cudnn", or such as "cudnn_graph".
inline std::string cudnn_file(std::string_view part) {
  return is_windows ? fmt::format("{}64_9.dll", part) : fmt::format("lib{}.so.9", part);
}

}  // namespace weft::cuda
