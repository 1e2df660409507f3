#include "abi/arguments.h"

#include <algorithm>
#include <locale>

namespace weft::abi {
namespace {

/// The same in every locale.
const auto& utf16_converter() {
  return std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
}

/// A message may quote bytes that are not UTF-8, and each of those becomes the replacement character.
std::u16string to_utf16(std::string_view text) {
  std::u16string wide(text.size(), u'\0');
  const auto* from = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* const end = from + text.size();
  char16_t* to = wide.data();
  while (from != end) {
    std::mbstate_t state{};
    utf16_converter().in(state, from, end, from, to, wide.data() + wide.size(), to);
    if (from == end) break;
    *to++ = u'\uFFFD';
    ++from;
  }
  wide.resize(to - wide.data());
  return wide;
}

template <class Text, class Letter, class Continues>
std::int64_t give_whole_characters(const Text& text, std::span<Letter> room, Continues continues) {
  if (!room.empty()) {
    std::size_t length = std::min(text.size(), room.size() - 1);
    while (length > 0 && length < text.size() && continues(text[length])) --length;
    *std::copy_n(text.begin(), length, room.begin()) = 0;
  }
  return std::ssize(text);
}

}  // namespace

std::string_view text_at(const char* text, std::string_view name, std::string& /*spare*/) {
  if (text == nullptr) refuse("`{}` is null, but must be text", name);
  return text;
}

std::string_view text_at(const std::uint16_t* text, std::string_view name, std::string& spare) {
  if (text == nullptr) refuse("`{}` is null, but must be text", name);
  const std::u16string_view wide(reinterpret_cast<const char16_t*>(text));
  constexpr std::size_t most_bytes_per_unit = 3;
  spare.resize(most_bytes_per_unit * wide.size());
  auto* const start = reinterpret_cast<char8_t*>(spare.data());
  const char16_t* from = wide.data();
  char8_t* to = start;
  std::mbstate_t state{};
  utf16_converter().out(state, from, from + wide.size(), from, start, start + spare.size(), to);
  if (from != wide.data() + wide.size()) {
    refuse("`{}` is not UTF-16: unit {} (counting from 0) is half of a pair", name, from - wide.data());
  }
  return std::string_view(spare).substr(0, to - start);
}

std::int64_t give_text(std::string_view text, std::span<char> room) {
  return give_whole_characters(text, room, [](char unit) { return (unit & 0xC0) == 0x80; });
}

std::int64_t give_text(std::string_view text, std::span<std::uint16_t> room) {
  return give_whole_characters(to_utf16(text), room, [](char16_t unit) { return (unit & 0xFC00) == 0xDC00; });
}

}  // namespace weft::abi
