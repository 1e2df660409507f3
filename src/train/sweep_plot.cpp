#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "weft/train/sweep.h"

namespace weft {
namespace {

/// From values to pixels.
struct LogarithmicAxis {
  double first_pixel, last_pixel;
  double low = std::numeric_limits<double>::infinity(), high = 0;

  void cover(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  double operator()(double value) const {
    const double share = low < high ? std::log(value / low) / std::log(high / low) : 0.5;
    return std::round(std::lerp(first_pixel, last_pixel, share));
  }
};

std::string svg_text(double x, double y, std::string_view words, std::string_view anchor,
                     std::string_view colour = "#222") {
  std::string escaped;
  for (const char letter : words) escaped += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string{letter};
  return fmt::format("<text x='{}' y='{}' text-anchor='{}' fill='{}'>{}</text>\n", x, y, anchor, colour, escaped);
}

}  // namespace

std::string plot_sweeps(std::span<const Sweep> sweeps) {
  constexpr std::array colours{"#1f6fc4", "#d9581e", "#2a8c4a", "#8a4fbf", "#b8860b"};
  LogarithmicAxis x{70, 620};
  LogarithmicAxis y{360, 40};
  for (const Sweep& sweep : sweeps) {
    for (const auto& [batch, seconds] : sweep.points) {
      if (batch < 1 || !std::isnormal(seconds) || seconds < 0) fail("plot_sweeps: batches and times must be positive");
      x.cover(static_cast<double>(batch));
      y.cover(std::pow(10, std::floor(std::log10(seconds * 1e3))));
      y.cover(std::pow(10, std::floor(std::log10(seconds * 1e3)) + 1));
    }
  }
  if (x.high == 0) fail("plot_sweeps: there is no point to plot");

  std::string picture =
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 410' font-family='sans-serif' font-size='13'>\n"
      "<rect width='720' height='410' fill='white'/>\n";
  picture += svg_text(10, 22, "Milliseconds for one epoch", "start") + svg_text(345, 402, "Rows in a batch", "middle");
  for (double power = y.low; power < 2 * y.high; power *= 10) {
    for (const double tick : {power, 2 * power, 5 * power}) {
      if (tick > 1.5 * y.high) break;
      picture += fmt::format("<path d='M{} {}H{}' stroke='#ddd'/>\n", x.first_pixel, y(tick), x.last_pixel);
      picture += svg_text(x.first_pixel - 8, y(tick) + 4, fmt::format("{:g}", tick), "end");
    }
  }
  for (const SweepPoint& point : sweeps.front().points) {
    picture += svg_text(x(static_cast<double>(point.batch)), 380, fmt::to_string(point.batch), "middle");
  }
  for (std::size_t number = 0; number < sweeps.size(); ++number) {
    const std::string_view colour = colours[number % colours.size()];
    std::string corners;
    for (const auto& [batch, seconds] : sweeps[number].points) {
      const std::array place{x(static_cast<double>(batch)), y(seconds * 1e3)};
      corners += fmt::format("{},{} ", place[0], place[1]);
      picture += fmt::format("<circle cx='{}' cy='{}' r='3' fill='{}'/>\n", place[0], place[1], colour);
    }
    picture += fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='2'/>\n", corners, colour);
    picture +=
        svg_text(635, y.last_pixel + 4 + 18 * static_cast<double>(number), sweeps[number].device, "start", colour);
  }
  return picture + "</svg>\n";
}

}  // namespace weft
