#include "studio/sample_data.h"

#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "studio/folder.h"
#include "weft/data/series.h"
#include "weft/io/atomic_file.h"

namespace weft::studio {
namespace {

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

void provide_table(const char* name, std::string (*invent)()) {
  const fs::path path = confined(fs::path("weft-samples") / name);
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
}

}  // namespace weft::studio
