#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <initializer_list>
#include <string_view>

#include "core/fail.h"
#include "io/separate_files.h"
#include "model/extension.h"

namespace weft::cli {

inline bool names_design(const std::filesystem::path& path) { return has_extension(path, ".weft"); }

/// Throws if `out` is named as a format other than those `written`, since nothing could read it back by that name.
inline void require_format(const std::filesystem::path& out, std::initializer_list<std::string_view> written) {
  const auto names = [&](std::string_view extension) { return has_extension(out, extension); };
  constexpr std::array known{".safetensors", ".weft", ".onnx", ".pth", ".pt", ".h", ".npy", ".npz", ".csv", ".json"};
  if (std::ranges::any_of(known, names) && std::ranges::none_of(written, names)) {
    fail("{} is named as another format, but this command writes {}", out.string(), fmt::join(written, " or "));
  }
}

}  // namespace weft::cli
