#pragma once

#include <string_view>

// Generated code that reads a table's cells as `weft predict` does, with no heap and no locale.
namespace weft::header {

constexpr std::string_view cell_functions = R"(
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter; }

inline bool take(std::string_view& text, std::string_view letters) {
  const bool found = !text.empty() && letters.find(text.front()) != letters.npos;
  if (found) text.remove_prefix(1);
  return found;
}

// Appends up to `most` digits to `number`, and tells how many there were.
inline int take_digits(std::string_view& text, double& number, int most) {
  int digits = 0;
  for (; digits < most && !text.empty() && is_digit(text.front()); ++digits, text.remove_prefix(1)) {
    number = number * 10 + (text.front() - '0');
  }
  return digits;
}

// Trims a cell, and tells whether it is empty or a word for that.
inline bool is_missing(std::string_view& text) {
  while (take(text, " \t")) continue;
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  if (text.size() > 4) return false;
  char letters[4] = {};
  for (std::size_t at = 0; at < text.size(); ++at) letters[at] = lower(text[at]);
  const std::string_view word(letters, text.size());
  return word.empty() || word == "na" || word == "nan" || word == "n/a" || word == "#n/a";
}
)";

/// It needs `retypings` and `longest_spelling` before it.
constexpr std::string_view category_functions = R"(
struct Category {
  std::string_view name, loose;
  double number;
};

inline double number_in(std::string_view text) {
  if (text.empty() || text.size() > 15) return missing;
  const double sign = text.front() == '-' ? -1 : 1;
  take(text, "+-");
  double number = 0, exponent = 0, scale = 1;
  const int whole = take_digits(text, number, 15);
  const int places = take(text, ".,") ? take_digits(text, number, 15) : 0;
  if (take(text, "eE")) {
    const bool shrinks = !text.empty() && text.front() == '-';
    take(text, "+-");
    if (take_digits(text, exponent, 3) == 0) return missing;
    if (shrinks) exponent = -exponent;
  }
  if (whole + places == 0 || !text.empty()) return missing;
  for (double tens = std::fabs(exponent - places); tens > 0; --tens) scale *= 10;
  return sign * (exponent < places ? number / scale : number * scale);
}

// In plain small letters, with single spaces and no final full stop. Empty if it is longer than any category.
inline std::string_view loosely(std::string_view text, char (&room)[longest_spelling]) {
  std::size_t size = 0;
  while (!text.empty()) {
    std::string_view typed = text.substr(0, 1), plain = typed;
    for (std::size_t pair = 0; (text.front() & 0x80) != 0 && pair < retypings.size(); pair += 2) {
      if (text.substr(0, retypings[pair].size()) != retypings[pair]) continue;
      typed = retypings[pair];
      plain = retypings[pair + 1];
    }
    for (const char letter : plain) {
      const bool is_space = letter == ' ' || (letter >= '\t' && letter <= '\r');
      if (is_space && (size == 0 || room[size - 1] == ' ')) continue;
      if (size == longest_spelling) return {};
      room[size++] = is_space ? ' ' : lower(letter);
    }
    text.remove_prefix(typed.size());
  }
  for (const char ending : std::string_view(" . ")) {
    if (size > 1 && room[size - 1] == ending) --size;
  }
  return {room, size};
}

// By its very name, or else by the only one with its loose spelling or its number. -1 is unseen.
inline double code_of(std::string_view text, const Category* categories, int size) {
  if (is_missing(text)) return missing;
  for (int code = 0; code < size; ++code) {
    if (categories[code].name == text) return code;
  }
  char room[longest_spelling] = {};
  const std::string_view loose = loosely(text, room);
  const double number = number_in(loose);
  int found = -1;
  for (int code = 0; code < size; ++code) {
    const Category& category = categories[code];
    const bool is_alike = std::isnan(number) ? loose == category.loose : category.number <= number && number <= category.number;
    if (is_alike && found >= 0) return -1;
    if (is_alike) found = code;
  }
  return found;
}
)";

constexpr std::string_view time_functions = R"(
// These give infinity for text that they cannot read.
inline constexpr double unreadable = std::numeric_limits<double>::infinity(), microseconds_per_day = 86400e6;

inline double microseconds_in(std::string_view text) {
  double hours = 0, minutes = 0, seconds = 0, fraction = 0, spare = 0, zone_hours = 0, zone_minutes = 0;
  if (take_digits(text, hours, 2) == 0 || !take(text, ":") || take_digits(text, minutes, 2) != 2) return unreadable;
  if (take(text, ":") && take_digits(text, seconds, 2) != 2) return unreadable;
  for (int digits = take(text, ".,") ? take_digits(text, fraction, 6) : 6; digits < 6; ++digits) fraction *= 10;
  take_digits(text, spare, 30);
  take(text, " ");
  if (text.size() == 2 && lower(text[1]) == 'm' && (lower(text[0]) == 'a' || lower(text[0]) == 'p')) {
    if (hours < 1 || hours > 12) return unreadable;
    hours = std::fmod(hours, 12) + (lower(text[0]) == 'p' ? 12 : 0);
    text = {};
  }
  if (text == "UTC" || text == "GMT") text = {};
  const double ahead = !text.empty() && text.front() == '-' ? -60 : 60;
  if (!take(text, "Zz") && take(text, "+-")) {
    if (take_digits(text, zone_hours, 2) == 0) return unreadable;
    take(text, ":");
    take_digits(text, zone_minutes, 2);
  }
  if (!text.empty() || hours > 24 || minutes > 59 || seconds > 60) return unreadable;
  return ((hours * 60 + minutes) * 60 + seconds - ahead * (zone_hours * 60 + zone_minutes)) * 1e6 + fraction;
}

inline double part_of_day_in(std::string_view text) {
  return is_missing(text) ? missing : microseconds_in(text) / microseconds_per_day;
}

// Since 1970 began. The year comes first, since one cell cannot tell which of 01/02 is the month.
inline double days_in(std::string_view text) {
  if (is_missing(text)) return missing;
  double year = 0, month = 0, day = 0;
  if (take_digits(text, year, 4) != 4 || !take(text, "-./") || take_digits(text, month, 2) == 0) return unreadable;
  if (text.empty()) day = 1;
  if (take(text, "-./")) take_digits(text, day, 2);
  if (month < 1 || month > 12) return unreadable;
  // Counted in years that start in March, so that a leap day comes last.
  const auto start_of = [&](double number) {
    const double years = number < 3 ? year - 1 : year, months = number < 3 ? number + 9 : number - 3;
    return 365 * years + std::floor(years / 4) - std::floor(years / 100) + std::floor(years / 400) +
           std::floor((153 * months + 2) / 5) - 719468;
  };
  if (day < 1 || day > start_of(month + 1) - start_of(month)) return unreadable;
  const double within = text.empty() ? 0 : take(text, " T") ? microseconds_in(text) : unreadable;
  return ((start_of(month) + day - 1) * microseconds_per_day + within) / microseconds_per_day;
}
)";

}  // namespace weft::header
