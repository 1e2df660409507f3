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

/// It needs `capitals` before it.
constexpr std::string_view category_functions = R"(
struct Category {
  std::string_view name, in_lower_case;
  double number;
};

inline double number_in(std::string_view text) {
  if (text.size() > 15) return missing;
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

inline bool is_in_any_case(std::string_view text, std::string_view in_lower_case) {
  if (text.size() != in_lower_case.size()) return false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (lower(text[at]) == in_lower_case[at]) continue;
    const std::size_t start = (static_cast<unsigned char>(text[at]) & 0xc0) == 0x80 && at > 0 ? at - 1 : at;
    bool is_capital = false;
    for (std::size_t pair = 0; pair < capitals.size(); pair += 4) {
      is_capital = is_capital || (capitals.substr(pair, 2) == text.substr(start, 2) &&
                                  capitals.substr(pair + 2, 2) == in_lower_case.substr(start, 2));
    }
    if (!is_capital) return false;
  }
  return true;
}

// By its very name, or else by the one that differs only in letter case or in how a number is written. -1 is unseen.
inline double code_of(std::string_view text, const Category* categories, int size) {
  if (is_missing(text)) return missing;
  for (int code = 0; code < size; ++code) {
    if (categories[code].name == text) return code;
  }
  const double number = number_in(text);
  int found = -1;
  for (int code = 0; code < size; ++code) {
    const Category& category = categories[code];
    const bool is_alike = std::isnan(number) ? is_in_any_case(text, category.in_lower_case)
                                             : category.number <= number && number <= category.number;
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
