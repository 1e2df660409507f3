#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "core/fail.h"

// A C caller's bare pointers, checked and given types.
namespace weft::abi {

/// The call itself is wrong, whatever the model and the data.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> message, Values&&... values) {
  throw ArgumentError(fmt::format(message, std::forward<Values>(values)...));
}

template <class Element>
std::span<Element> array_at(Element* elements, std::int64_t count, std::string_view name) {
  // More than any address space holds, and few enough that sizes in bytes cannot overflow.
  constexpr std::int64_t most = std::int64_t{1} << 40;
  if (count < 0 || count > most) refuse("`{}` has a count of {}, but counts run from 0 to {}", name, count, most);
  if (elements == nullptr && count > 0) refuse("`{}` is null, but has a count of {}", name, count);
  return {elements, static_cast<std::size_t>(count)};
}

/// As UTF-8. The result lies in `text` or in `spare`.
std::string_view text_at(const char* text, std::string_view name, std::string& spare);
std::string_view text_at(const std::uint16_t* text, std::string_view name, std::string& spare);

template <class Letter>
std::filesystem::path path_at(const Letter* text) {
  std::string spare;
  const std::string_view path = text_at(text, "path", spare);
  return std::u8string(path.begin(), path.end());
}

/// Writes the whole characters that fit before a zero, and returns the length that all would have.
std::int64_t give_text(std::string_view text, std::span<char> room);
std::int64_t give_text(std::string_view text, std::span<std::uint16_t> room);

}  // namespace weft::abi
