#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Neither cpp-httplib nor Protobuf makes its own encoder public.
namespace weft {

constexpr std::string_view base64_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

inline std::string base64_of(std::span<const std::byte> bytes) {
  std::string text(4 * ((bytes.size() + 2) / 3), '=');
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::size_t count = std::min<std::size_t>(bytes.size() - start, 3);
    std::uint32_t bits = 0;
    for (std::size_t place = 0; place < count; ++place)
      bits |= std::to_integer<std::uint32_t>(bytes[start + place]) << (16 - (8 * place));
    for (std::size_t place = 0; place <= count; ++place)
      text[(start / 3 * 4) + place] = base64_letters[(bits >> (18 - (6 * place))) & 63];
  }
  return text;
}

}  // namespace weft
