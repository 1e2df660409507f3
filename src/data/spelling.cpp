#include "data/spelling.h"

// Or on Windows, its functions would have to come from a DLL.
#define UTF8PROC_STATIC
#include <utf8proc.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <utility>

namespace weft {
namespace {

constexpr utf8proc_int32_t ideographic_stop = 0x3002;

const utf8proc_uint8_t* utf8_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string in_unicode_form(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(utf8_bytes(text), std::ssize(text), &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

template <class Change>
std::string with_each_letter(std::string_view text, const Change& change) {
  std::string changed;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(utf8_bytes(text), std::ssize(text), &letter);
    changed += size > 0 ? utf8_of(change(letter)) : std::string(1, text.front());
    text.remove_prefix(size > 0 ? size : 1);
  }
  return changed;
}

utf8proc_int32_t full_width(utf8proc_int32_t letter) {
  constexpr utf8proc_int32_t first_wide = 0xFF01;
  return letter > ' ' && letter <= '~' ? letter - '!' + first_wide : letter;
}

}  // namespace

std::string utf8_of(char32_t letter) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(letter), bytes.data())};
}

std::string folded(std::string_view text) { return with_each_letter(text, utf8proc_tolower); }

std::string plain_letters(std::string_view text, bool keeps_case) {
  const int options = UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE | (keeps_case ? 0 : UTF8PROC_CASEFOLD);
  return with_each_letter(in_unicode_form(text, options),
                          [](utf8proc_int32_t letter) { return letter == ideographic_stop ? '.' : letter; });
}

std::string loose_spelling(std::string_view text, bool keeps_case) {
  std::string loose;
  for (const char letter : plain_letters(text, keeps_case)) {
    const bool is_space = letter == ' ' || (letter >= '\t' && letter <= '\r');
    if (!is_space || (!loose.empty() && loose.back() != ' ')) loose += is_space ? ' ' : letter;
  }
  for (const char ending : {' ', '.', ' '}) {
    if (loose.size() > 1 && loose.back() == ending) loose.pop_back();
  }
  return loose;
}

std::set<std::string> usual_spellings(const std::string& text) {
  const std::string word = text.size() > 1 && text.back() == '.' ? text.substr(0, text.size() - 1) : text;
  bool is_first = true;
  const std::string capitalized = with_each_letter(folded(word), [&](utf8proc_int32_t letter) {
    return std::exchange(is_first, false) ? utf8proc_totitle(letter) : letter;
  });
  std::set<std::string> all;
  for (const std::string& cased : {word, folded(word), with_each_letter(word, utf8proc_toupper), capitalized}) {
    all.insert({cased, cased + '.', in_unicode_form(cased, UTF8PROC_COMPOSE),
                in_unicode_form(cased, UTF8PROC_DECOMPOSE), in_unicode_form(cased, UTF8PROC_COMPOSE | UTF8PROC_COMPAT),
                with_each_letter(cased, full_width)});
  }
  return all;
}

}  // namespace weft
