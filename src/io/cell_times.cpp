#include "io/cell_times.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "io/cell_numbers.h"

namespace weft {
namespace {

constexpr std::int64_t microseconds_per_second = 1'000'000;

char lower(char letter) { return static_cast<char>(letter | 0x20); }
bool is_letter(char letter) { return lower(letter) >= 'a' && lower(letter) <= 'z'; }

/// A number, or a month by its name.
struct Field {
  int value = 0;
  int digits = 0;
  bool is_name = false;

  bool is_short() const { return digits == 1 || digits == 2; }
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest(text) {}

  /// Takes one of the letters, and gives it, or else gives zero.
  char take_any(std::string_view letters) {
    if (rest.empty() || letters.find(rest.front()) == std::string_view::npos) return '\0';
    const char taken = rest.front();
    rest.remove_prefix(1);
    return taken;
  }

  bool take_word(std::string_view word) {
    const bool found = std::ranges::equal(rest.substr(0, word.size()), word, {}, lower);
    if (found) rest.remove_prefix(word.size());
    return found;
  }

  Field number(int most_digits = 9) {
    Field field;
    for (; field.digits < most_digits && !rest.empty() && is_digit(rest.front()); rest.remove_prefix(1)) {
      field = {(field.value * 10) + (rest.front() - '0'), field.digits + 1};
    }
    return field;
  }

  Field number_or_month() {
    constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                      "may",       "june",     "july",     "august",
                                                      "september", "october",  "november", "december"};
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest, is_letter) - rest.begin());
    for (int month = 0; length >= 3 && month < 12; ++month) {
      if (length <= months[month].size() && take_word(months[month].substr(0, length))) return {month + 1, 0, true};
    }
    return number();
  }

  std::string_view rest;
};

std::optional<std::int64_t> midnight_of(Field year, Field month, Field day) {
  using namespace std::chrono;
  if ((year.digits != 2 && year.digits != 4) || !(month.is_short() || month.is_name) || !day.is_short()) return {};
  // POSIX's rule for years of two digits.
  const int century = year.digits == 4 ? 0 : (year.value < 69 ? 2000 : 1900);
  const year_month_day date{std::chrono::year(century + year.value), std::chrono::month(month.value),
                            std::chrono::day(day.value)};
  if (!date.ok()) return {};
  return microseconds(sys_days(date).time_since_epoch()).count();
}

/// Seconds ahead of UTC.
std::optional<int> zone_in(Scanner& text) {
  if (text.take_word("z") || text.take_word("utc") || text.take_word("gmt") || text.rest.empty()) {
    if (text.rest.empty()) return 0;
  }
  const char sign = text.take_any("+-");
  const Field hours = text.number(2);
  text.take_any(":");
  const Field minutes = text.number(2);
  if (sign == '\0' || hours.digits == 0 || !text.rest.empty()) return std::nullopt;
  return (sign == '-' ? -60 : 60) * ((hours.value * 60) + minutes.value);
}

}  // namespace

std::optional<std::int64_t> time_of_day_in(std::string_view cell) {
  Scanner text(cell);
  Field hours = text.number();
  if (!hours.is_short() || text.take_any(":") == '\0') return std::nullopt;
  const Field minutes = text.number();
  const Field seconds = text.take_any(":") != '\0' ? text.number() : Field{0, 2};
  Field fraction;
  if (text.take_any(".,") != '\0') fraction = text.number(6);
  while (fraction.digits == 6 && text.number().digits > 0) continue;
  for (; fraction.digits < 6; ++fraction.digits) fraction.value *= 10;
  text.take_any(" ");
  if (const bool is_late = text.take_word("pm"); is_late || text.take_word("am")) {
    if (hours.value < 1 || hours.value > 12) return std::nullopt;
    hours.value = (hours.value % 12) + (is_late ? 12 : 0);
    text.take_any(" ");
  }
  const std::optional<int> zone = zone_in(text);
  if (!zone || minutes.digits != 2 || seconds.digits != 2 || hours.value > 24 || minutes.value > 59 ||
      seconds.value > 60) {
    return std::nullopt;
  }
  return ((((hours.value * 60) + minutes.value) * 60 + seconds.value - *zone) * microseconds_per_second) +
         fraction.value;
}

DateReadings date_in(std::string_view cell) {
  Scanner text(cell);
  const Field first = text.number_or_month();
  const char mark = text.take_any("-/. ");
  if (mark == '\0') return {};
  if (mark == '.') text.take_any(" ");
  const Field second = text.number_or_month();
  const bool has_name = first.is_name || second.is_name;
  if (mark == ' ' && !has_name) return {};
  constexpr Field first_day{1, 1};
  if (text.rest.empty()) {
    const auto month = first.digits == 4 ? midnight_of(first, second, first_day)
                                         : (second.digits == 4 ? midnight_of(second, first, first_day) : std::nullopt);
    return {month, month};
  }
  if (has_name) text.take_any(",");
  if (text.take_any(has_name ? std::string_view("-/. ") : std::string_view(&mark, 1)) == '\0') return {};
  if (mark == '.') text.take_any(" ");
  const Field third = text.number();

  DateReadings readings{midnight_of(third, second, first), midnight_of(third, first, second)};
  if (first.digits == 4) readings.day_first = midnight_of(first, second, third);
  if (first.is_name) readings.day_first = readings.month_first;
  if (first.digits == 4 || second.is_name) readings.month_first = readings.day_first;
  if (text.rest.empty()) return readings;

  text.take_any(",");
  const std::optional<std::int64_t> time = text.take_any(" T") != '\0' ? time_of_day_in(text.rest) : std::nullopt;
  if (!time) return {};
  for (std::optional<std::int64_t>* reading : {&readings.day_first, &readings.month_first}) {
    if (*reading) **reading += *time;
  }
  return readings;
}

}  // namespace weft
