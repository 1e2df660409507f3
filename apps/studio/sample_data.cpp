#include "studio/sample_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <ranges>

#include "studio/folder.h"
#include "weft/data/series.h"
#include "weft/io/atomic_file.h"
#include "weft/io/image.h"

namespace weft::studio {
namespace {

constexpr const char* samples_folder = "weft-samples";

/// The standard fixes this engine's numbers, but not its distributions'.
class Dice {
 public:
  double between(double low, double high) { return low + ((high - low) * static_cast<double>(engine_()) / 0x1p32); }
  /// Close to normal, with a deviation of 1.
  double noise() {
    double sum = 0;
    for (int roll = 0; roll < 3; ++roll) sum += between(-1, 1);
    return sum;
  }

 private:
  std::mt19937 engine_;
};

/// Invented homes, with what real tables have: an identifier, categories and missing cells.
std::string invented_homes() {
  constexpr std::array<std::pair<const char*, double>, 4> districts{
      {{"Centre", 5.2}, {"Harbour", 4.1}, {"Hills", 3.3}, {"Outskirts", 2.4}}};
  Dice dice;
  std::string text = "listing,district,area,rooms,age,garden,price\n";
  for (int row = 0; row < 1500; ++row) {
    const auto& [district, rate] = districts.at(static_cast<std::size_t>(dice.between(0, districts.size())));
    const double area = std::round(dice.between(30, 180));
    const double rooms = std::max(1., std::round((area / 30) + (0.6 * dice.noise())));
    const double age = std::round(dice.between(0, 90));
    const bool has_garden = dice.between(0, 1) < 0.35;
    const double worth = (rate * area * (0.7 + (0.3 * std::exp(-age / 25)))) + (6 * rooms) + (has_garden ? 30 : 0);
    const double price = worth * (1 + (0.04 * dice.noise()));
    text += fmt::format("H{},{},{},{},{},{},{:.1f}\n", 1001 + row, district, area, rooms,
                        row % 40 == 3 ? "" : fmt::format("{}", age), has_garden ? "yes" : "no", price);
  }
  return text;
}

/// Four years of an invented museum's days: a weekly rhythm, seasons, growth, and spells of weather.
std::string invented_visits() {
  constexpr std::array<double, 7> week{-70, -45, -30, -20, 10, 95, 60};
  constexpr double first_monday = 18267;  // 2020-01-06, in days since 1970 began.
  Dice dice;
  std::string text = "date,temperature,visitors\n";
  double spell = 0;
  for (std::size_t row = 0; row < 1461; ++row) {
    const auto day = static_cast<double>(row);
    spell = (0.8 * spell) + (1.5 * dice.noise());
    const double temperature = 12 - (9 * std::cos(2 * std::numbers::pi * day / 365.25)) + spell;
    const double visitors = 300 + (0.06 * day) + week.at(row % 7) + (7 * temperature) + (10 * dice.noise());
    const Series clock{.clock = Series::Clock::date, .times = {(first_monday + day) * 86400e6}};
    text += fmt::format("{},{:.1f},{:.0f}\n", clock.time_of(0), temperature, visitors);
  }
  return text;
}

/// The outline of a regular polygon, or with no corners a circle, in white on black.
Tensor invented_shape(int corners, Dice& dice) {
  constexpr Index side = 32;
  constexpr double turn = 2 * std::numbers::pi;
  const std::complex centre{dice.between(14, 18), dice.between(14, 18)};
  const double wedge = corners > 0 ? turn / corners : 0;
  const double inner_radius = dice.between(9, 14) * (corners > 0 ? std::cos(wedge / 2) : 0.85);
  const double tilt = (turn / 4) + dice.between(-0.4, 0.4);
  const double pen = dice.between(1.5, 3.5);
  std::vector<double> pixels;
  for (const auto y : std::views::iota(Index{0}, side)) {
    for (const auto x : std::views::iota(Index{0}, side)) {
      const auto offset = std::complex(static_cast<double>(x), static_cast<double>(y)) - centre;
      const double off_side = corners > 0 ? std::remainder(std::arg(offset) - tilt, wedge) : 0;
      const double distance = std::abs((std::abs(offset) * std::cos(off_side)) - inner_radius);
      pixels.push_back(255 * std::clamp((pen / 2) + 0.5 - distance, 0., 1.));
    }
  }
  return Tensor::from_values(pixels, {side, side});
}

void write_shapes(const fs::path& folder) {
  Dice dice;
  for (const auto& [name, corners] : {std::pair{"circle", 0}, {"square", 4}, {"triangle", 3}}) {
    make_folder(folder / name);
    for (int number = 1; number <= 100; ++number)
      write_image(folder / name / fmt::format("{}.png", number), invented_shape(corners, dice));
  }
}

/// In any one frame both are discs, but a rod's stays as wide from frame to frame.
void write_solids(const fs::path& folder) {
  constexpr Index side = 12;
  constexpr int frames = 8;
  Dice dice;
  for (const auto& [name, taper] : {std::pair{"ball", 1}, {"rod", 0}}) {
    for (int number = 1; number <= 30; ++number) {
      const fs::path volume = folder / name / std::to_string(number);
      make_folder(volume);
      const std::array centre{dice.between(4.5, 6.5), dice.between(4.5, 6.5), dice.between(3, 4)};
      const double radius = dice.between(2.2, 3.5);
      for (int frame = 0; frame < frames; ++frame) {
        std::vector<double> pixels;
        for (const auto y : std::views::iota(Index{0}, side)) {
          for (const auto x : std::views::iota(Index{0}, side)) {
            const double distance = std::hypot(static_cast<double>(x) - centre[0], static_cast<double>(y) - centre[1],
                                               taper * (frame - centre[2]));
            pixels.push_back(255 * std::clamp(radius - distance, 0., 1.));
          }
        }
        write_image(volume / fmt::format("{}.png", frame + 1), Tensor::from_values(pixels, {side, side}));
      }
    }
  }
}

void provide_folder(const std::string& name, void (*write)(const fs::path&)) {
  const fs::path path = confined(fs::path(samples_folder) / name);
  if (fs::exists(path)) return;
  // The folder gets its name only once it is whole.
  const ScratchFolder scratch;
  write(scratch.path() / name);
  make_folder(path.parent_path());
  fs::rename(scratch.path() / name, path);
}

void provide_table(const char* name, std::string (*invent)()) {
  const fs::path path = confined(fs::path(samples_folder) / name);
  if (fs::exists(path)) return;
  make_folder(path.parent_path());
  AtomicFile file(path);
  file.write(invent());
  file.commit();
}

}  // namespace

void provide_sample_data(std::string_view template_id) {
  if (template_id == "table") provide_table("homes.csv", invented_homes);
  if (template_id == "series") provide_table("visitors.csv", invented_visits);
  if (template_id == "pictures") provide_folder("shapes", write_shapes);
  if (template_id == "volumes") provide_folder("solids", write_solids);
}

}  // namespace weft::studio
