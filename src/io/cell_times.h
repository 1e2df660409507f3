#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The text of one cell as a date or a time, whatever the locale.
namespace weft {

/// Microseconds since 1970 began, in each order of day and month that the cell allows.
struct DateReadings {
  std::optional<std::int64_t> day_first, month_first;
};

/// Takes 2024-01-31, 2024.01, 31/01/24, 1/31/2024, 31-Jan-2024 and January 31, 2024, each with a time of day or none.
DateReadings date_in(std::string_view cell);

/// Microseconds since midnight, from 13:45, 13:45:07.25 or 1:45 PM. A zone such as Z or +02:00 is taken off.
std::optional<std::int64_t> time_of_day_in(std::string_view cell);

}  // namespace weft
