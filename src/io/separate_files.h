#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

#include "core/fail.h"

namespace weft {

/// Throws if `out` is one of `inputs`, by whatever name or link.
inline void require_separate(const std::filesystem::path& out, std::initializer_list<std::string_view> inputs) {
  for (const std::string_view input : inputs) {
    std::error_code absent;
    if (std::filesystem::is_regular_file(input, absent) && std::filesystem::equivalent(out, input, absent)) {
      fail("writing {} would destroy the input {}: choose another name", out.string(), input);
    }
  }
}

}  // namespace weft
