#pragma once

#include <set>
#include <string>
#include <string_view>

// The ways in which people type one text. None of it depends on the locale, and what is not UTF-8 stays as it is.
namespace weft {

std::string utf8_of(char32_t letter);

/// In lower case.
std::string folded(std::string_view text);

/// Without invisible characters, and with the plain, decomposed form of each letter: "Ａ" and "A" both give "a".
std::string plain_letters(std::string_view text, bool keeps_case = false);
/// Also with single spaces between its words, none around them, and no final full stop.
std::string loose_spelling(std::string_view text, bool keeps_case = false);

/// The likely texts with the same loose spelling, for a runtime that can only look a text up in a list.
std::set<std::string> usual_spellings(const std::string& text);

}  // namespace weft
