#include "data/timeline.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "data/listing.h"

namespace weft {
namespace {

constexpr double microseconds_per_second = 1e6;

std::vector<double> times_in(const OpenTable& source, const std::vector<Index>& columns) {
  std::vector<double> times(static_cast<std::size_t>(source.table.rows()));
  for (const Index column : columns) {
    if (const std::string& problem = source.verdict(column).problem; !problem.empty()) fail("{}", problem);
    require_one_meaning(column_at(source.table, column));
    for_each_block(source.table, plain_reader(source.table, column, 1), [&](Index row, std::span<const double> block) {
      for (const double time : block) {
        if (std::isnan(time)) {
          fail("{}: each row of a series needs its time", place_of(source.table, column, source.table.line_of(row)));
        }
        times[static_cast<std::size_t>(row++)] += time;
      }
    });
  }
  return times;
}

Series::Clock clock_of(const OpenTable& source, const std::vector<Index>& columns) {
  switch (source.verdict(columns.front()).kind) {
    case Feature::Kind::date: return columns.size() == 1 ? Series::Clock::date : Series::Clock::time;
    case Feature::Kind::time: return Series::Clock::time;
    case Feature::Kind::time_of_day: return Series::Clock::time_of_day;
    default: return Series::Clock::number;
  }
}

void put_in_order(const OpenTable& source, Timeline& timeline) {
  std::vector<double>& times = timeline.times;
  std::size_t rises = 0, falls = 0;
  for (std::size_t row = 1; row < times.size(); ++row) {
    rises += times[row] > times[row - 1] ? 1 : 0;
    falls += times[row] < times[row - 1] ? 1 : 0;
  }
  // Times of day start again at midnight, so they cannot be sorted.
  const bool can_sort = timeline.clock != Series::Clock::time_of_day;
  if (falls == 0 || (!can_sort && falls <= rises)) return;

  std::vector<Index>& order = timeline.order;
  order.resize(times.size());
  std::iota(order.begin(), order.end(), 0);
  // Rows of the same time then keep their true order too.
  if (falls > rises) std::ranges::reverse(order);
  const auto time_at = [&](Index row) { return times[static_cast<std::size_t>(row)]; };
  if (can_sort && rises > 0) std::ranges::stable_sort(order, {}, time_at);
  source.note(can_sort && rises > 0 ? "The rows are out of order, so they are sorted by time"
                                    : "The newest row comes first, so the rows are taken from last to first");
  std::vector<double> sorted(times.size());
  std::ranges::transform(order, sorted.begin(), time_at);
  times = std::move(sorted);
}

/// The step that most of these are near, or 0 if there is none.
double usual_step(std::span<const double> steps) {
  std::vector<double> sorted(steps.begin(), steps.end());
  const auto middle = sorted.begin() + (std::ssize(sorted) / 2);
  std::ranges::nth_element(sorted, middle);
  const auto near = std::ranges::count_if(steps, [&](double step) { return !differ(step, *middle); });
  return *middle > 0 && 3 * near >= 2 * std::ssize(steps) ? *middle : 0;
}

/// Goes by stretches of rows, so that weekends and holidays count for nothing.
void find_spacing(const OpenTable& source, Timeline& timeline) {
  std::vector<double> steps(timeline.times.size());
  std::adjacent_difference(timeline.times.begin(), timeline.times.end(), steps.begin());
  for (double& step : steps) step /= microseconds_per_second;
  const std::size_t stretch = std::clamp<std::size_t>(steps.size() / 8, 6, 48);
  const Series labels{.clock = timeline.clock, .times = timeline.times};
  std::vector<std::string> changes;
  std::size_t steady = 1;
  for (std::size_t first = 1; first + stretch <= steps.size(); first += stretch) {
    const double step = usual_step(std::span(steps).subspan(first, stretch));
    if (step == 0) continue;
    if (timeline.spacing > 0 && differ(step, timeline.spacing)) {
      const auto end = steps.begin() + static_cast<Index>(first + stretch - 1);
      const auto start = std::search_n(steps.begin() + static_cast<Index>(steady), end, 2, step, std::not_fn(differ));
      changes.push_back(fmt::format("from {} to {} near {}", describe_spacing(timeline.spacing), describe_spacing(step),
                                    labels.time_of(start - steps.begin() - 1)));
    }
    timeline.spacing = step;
    steady = first;
  }
  if (changes.empty()) return;
  source.note(
      fmt::format("Warning: the spacing of the rows changes {}{}. A window then spans another time, so "
                  "consider cutting the file there",
                  changes.front(), changes.size() > 1 ? ", and " + counted(std::ssize(changes) - 1, "more time") : ""));
}

}  // namespace

bool differ(double spacing, double other) { return std::abs(spacing - other) > 0.15 * std::max(spacing, other); }

std::string describe_spacing(double seconds) {
  constexpr std::array<std::pair<double, const char*>, 3> units{{{86'400, "day"}, {3'600, "hour"}, {60, "minute"}}};
  const auto unit = std::ranges::find_if(units, [&](const auto& entry) { return seconds >= entry.first; });
  const double count = unit == units.end() ? seconds : seconds / unit->first;
  return fmt::format("{:.3g} {}{}", count, unit == units.end() ? "second" : unit->second, count == 1 ? "" : "s");
}

Timeline timeline_of(const OpenTable& source) {
  const std::vector<Index> columns = source.time_columns();
  if (columns.empty()) {
    source.note("No column holds times, so the rows count as running from oldest to newest");
    return {};
  }
  Timeline timeline{.clock = clock_of(source, columns), .times = times_in(source, columns)};
  put_in_order(source, timeline);
  const std::vector<double>& times = timeline.times;
  Index repeats = 0;
  for (std::size_t row = 1; row < times.size(); ++row) repeats += times[row] == times[row - 1] ? 1 : 0;
  if (repeats > 0 && !source.names.find("<BID>")) {
    source.note(
        fmt::format("Warning: the time of the row before is repeated in {}. If the file holds several series, "
                    "windows mix them: give each its own file or column",
                    counted(repeats, "row")));
  }
  if (timeline.clock != Series::Clock::number) find_spacing(source, timeline);
  return timeline;
}

}  // namespace weft
