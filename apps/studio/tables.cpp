#include "studio/tables.h"

#include <cmath>

#include "cli/table_format.h"
#include "model/context.h"
#include "studio/data.h"
#include "studio/routes.h"
#include "studio/studio.h"
#include "weft/data/predictions.h"
#include "weft/data/preview.h"

namespace weft::studio {
namespace {

constexpr Index max_previewed_rows = 100000;
constexpr std::size_t max_described_columns = 6;
/// Few enough windows for a line to be followed, and enough rows for a cloud to show its shape.
constexpr Index plotted_windows = 120, plotted_rows = 1000;

std::string describe_cell(const Feature& feature, double value) {
  if (std::isnan(value)) return "missing";
  if (feature.kind == Feature::Kind::number) return fmt::format("{:.6g}", value);
  if (feature.kind == Feature::Kind::category) {
    const bool is_known = value >= 0 && value < static_cast<double>(feature.categories.size());
    return is_known ? feature.categories[static_cast<std::size_t>(value)] : "unknown";
  }
  constexpr double microseconds_a_day = 86400e6;
  const Series::Clock clock = feature.kind == Feature::Kind::date   ? Series::Clock::date
                              : feature.kind == Feature::Kind::time ? Series::Clock::time
                                                                    : Series::Clock::time_of_day;
  return Series{.clock = clock, .times = {value * microseconds_a_day}}.time_of(0);
}

}  // namespace

TableChoice::TableChoice(const Fields& data) {
  if (data.has("features")) {
    for (const Json& name : as_list(data["features"], "features"))
      options.features.push_back(as_text(name, "a column"));
    if (options.features.empty()) fail("choose at least one column to learn from");
    words.emplace_back("--features", fmt::format("{}", fmt::join(options.features, ",")));
  }
  for (const auto& [key, rows] : {std::pair{"window", &options.window}, {"horizon", &options.horizon}}) {
    if (!data.has(key)) continue;
    *rows = data.integer(key, 1, max_exact_integer);
    words.emplace_back(fmt::format("--{}", key), std::to_string(**rows));
  }
  for (const cli::FormatOption& option : cli::format_options()) {
    if (!data.has(option.name.c_str())) continue;
    const std::string word = data.text(option.name.c_str());
    in_context(option.name, [&] { option.choose(options.format, word); });
    words.emplace_back("--" + option.name, word);
  }
}

std::string describe_row(const Dataset& data, Index row) {
  if (data.series) return "After " + data.series->time_of(data.series->last_row(row));
  const std::vector<double> values = data.inputs.slice(0, row, row + 1).to_vector<double>();
  std::vector<std::string> cells;
  for (std::size_t column = 0; column < std::min(values.size(), max_described_columns); ++column) {
    const Feature& feature = data.schema->features[column];
    cells.push_back(fmt::format("{} {}", feature.name, describe_cell(feature, values[column])));
  }
  return fmt::format("{}", fmt::join(cells, ", "));
}

Json plotted_answers(const Model& model, const Dataset& data) {
  Json points = Json::array();
  for (const Prediction& answer : predictions_of(model, data, data.series ? plotted_windows : plotted_rows)) {
    points.push_back({{"predicted", answer.predicted},
                      {"actual", answer.actual ? Json(*answer.actual) : Json()},
                      {"after", text_or_null(answer.after)}});
  }
  return points;
}

Json describe_columns(Studio& studio, const Fields& request) {
  const DeviceScope on_host(studio.devices.new_cpu());
  const DataChoice choice(request["data"]);
  if (choice.is_picture || !is_table(choice.source))
    return {{"columns", nullptr}, {"isArray", !choice.is_picture && fs::is_regular_file(choice.source)}};
  DataOptions options = choice.table.options;
  options.format.most_rows = max_previewed_rows;
  Json columns = Json::array();
  for (const ColumnPreview& column : preview_table(choice.source, options).columns) {
    columns.push_back({{"name", column.name},
                       {"kind", weft::name_of(column.kind)},
                       {"leftOut", column.left_out},
                       {"problem", column.problem},
                       {"missing", column.missing},
                       {"distinct", column.distinct},
                       {"low", column.low},
                       {"high", column.high},
                       {"cells", column.cells}});
  }
  return {{"columns", columns}};
}

}  // namespace weft::studio
