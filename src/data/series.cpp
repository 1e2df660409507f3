#include "weft/data/series.h"

#include <chrono>

#include "core/fail.h"

namespace weft {

std::string Series::time_of(Index row) const {
  using namespace std::chrono;
  if (times.empty()) return std::to_string(row + 1);
  const double time = times.at(static_cast<std::size_t>(row));
  if (clock == Clock::number) return fmt::format("{}", time);

  const sys_time<microseconds> moment{microseconds(static_cast<std::int64_t>(time))};
  const sys_days midnight = floor<days>(moment);
  const year_month_day day(midnight);
  std::string date = fmt::format("{:04}-{:02}-{:02}", int{day.year()}, unsigned{day.month()}, unsigned{day.day()});
  if (clock == Clock::date) return date;

  const hh_mm_ss hour(moment - midnight);
  std::string text =
      fmt::format("{:02}:{:02}:{:02}", hour.hours().count(), hour.minutes().count(), hour.seconds().count());
  if (const auto rest = hour.subseconds().count(); rest != 0) {
    text += rest % 1000 == 0 ? fmt::format(".{:03}", rest / 1000) : fmt::format(".{:06}", rest);
  }
  return clock == Clock::time ? date + ' ' + text : text;
}

}  // namespace weft
