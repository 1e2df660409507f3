#include "weft/data/load.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/picture_folders.h"
#include "data/table_rows.h"
#include "io/input_file.h"
#include "io/stored_array.h"
#include "model/context.h"
#include "model/extension.h"

namespace weft {
namespace {

void check_window(const DataOptions& options) {
  constexpr Index most = Index{1} << 24;
  for (const auto& [name, rows] : {std::pair{"window", options.window}, {"horizon", options.horizon}}) {
    if (rows && (*rows < 1 || *rows > most)) fail("the {} must be from 1 to {} rows, not {}", name, most, *rows);
  }
  if (options.horizon && !options.window && !options.model) fail("--horizon is for a series, which needs --window");
}

Dataset for_new_model(const std::filesystem::path& path, const DataOptions& options) {
  // As text, the class "007" keeps its name.
  OpenTable source(path, options,
                   options.loss == Loss::cross_entropy ? std::vector{options.target} : std::vector<std::string>());
  return in_context(path.string(), [&] { return rows_of(source, plan_for_new_model(source)); });
}

std::vector<std::string> text_columns(const Schema& schema, const DataOptions& options) {
  std::vector<std::string> names;
  for (const Feature& feature : schema.features) {
    if (feature.kind == Feature::Kind::category) names.push_back(feature.name);
  }
  if (schema.has_classes) names.push_back(options.target.empty() ? schema.target : options.target);
  return names;
}

/// The positions that a model's columns have in a file that lacks the target's.
Schema without_target(Schema schema) {
  const double target = number_in(schema.target).value_or(0);
  for (Feature& feature : schema.features) {
    if (const double position = number_in(feature.name).value_or(0); position > target)
      feature.name = fmt::format("{}", position - 1);
  }
  schema.target.clear();
  --schema.unnamed_columns;
  return schema;
}

Dataset for_model(const std::filesystem::path& path, const DataOptions& options, const Schema& in_file) {
  OpenTable source(path, options, text_columns(in_file, options));
  if (in_file.unnamed_columns > 0 && !source.table.has_header() && source.width() != in_file.unnamed_columns) {
    const bool may_lack_target =
        !options.needs_targets && std::ranges::count(in_file.features, in_file.target, &Feature::name) == 0;
    if (may_lack_target && source.width() + 1 == in_file.unnamed_columns)
      return for_model(path, options, without_target(in_file));
    fail("{} has {} columns, but the model knows its columns by their positions among {}", path.string(),
         source.width(), in_file.unnamed_columns);
  }
  return in_context(path.string(), [&] { return rows_of(source, plan_for_model(source, *options.model, in_file)); });
}

void require_complete(const OpenTable& source, Index column) {
  if (column_at(source.table, column).missing == 0) return;
  for_each_block(source.table, plain_reader(source.table, column), [&](Index first, std::span<const double> block) {
    const auto gap = std::ranges::find_if(block, [](double value) { return std::isnan(value); });
    if (gap == block.end()) return;
    fail("{}: the cell is missing, and only a model that was made for a table can fill it",
         place_of(source.table, column, source.table.line_of(first + (gap - block.begin()))));
  });
}

Dataset as_plain_numbers(const std::filesystem::path& path, const DataOptions& options) {
  OpenTable source(path, options);
  return in_context(path.string(), [&] {
    TablePlan plan = plan_for_plain_numbers(source);
    for (const Index column : plan.columns) require_complete(source, column);
    // As in an array, whole numbers are labels unless the loss says otherwise.
    const bool has_labels =
        plan.target_column && source.verdict(*plan.target_column).numbers.are_whole &&
        classifies(options.loss.value_or(options.model ? options.model->task().loss : Loss::cross_entropy));
    Dataset data = rows_of(source, std::move(plan));
    if (has_labels) data.targets = data.targets.to(DType::int64);
    data.schema.reset();
    return data;
  });
}

Dataset load_table(const std::filesystem::path& path, const DataOptions& options) {
  check_window(options);
  const std::optional<Model>& model = options.model;
  Dataset data = model && model->task().schema ? for_model(path, options, *model->task().schema)
                 : model || options.plain      ? as_plain_numbers(path, options)
                                               : for_new_model(path, options);
  data.inputs_name = path.string();
  data.targets_name = fmt::format("the target \"{}\"", data.schema ? data.schema->target : options.target);
  return data;
}

}  // namespace

bool is_table(const std::filesystem::path& source) {
  std::error_code absent;
  const auto ends_in = [&](const char* extension) { return has_extension(source, extension); };
  if (source == "mnist" || source == "fashion-mnist" || holds_pictures(source)) return false;
  if (std::ranges::any_of(std::array{".csv", ".tsv", ".txt"}, ends_in)) return true;
  if (!std::filesystem::is_regular_file(source, absent) || ends_in(".npy") || ends_in(".idx")) return false;
  return read_file(source, [](InputFile& file) {
    file.decompress_if_gzipped();
    // IDX starts with two zeros, and text never does.
    return !file.starts_with(npy_signature) && !file.starts_with(std::string_view("\0\0", 2));
  });
}

Dataset load_data(const std::filesystem::path& source, const DataOptions& options) {
  if (is_table(source)) return load_table(source, options);
  if (!options.features.empty() || !options.categories.empty() || options.window || options.horizon) {
    fail("{} is not a table, so --features, --categories, --window and --horizon cannot apply", source.string());
  }
  if (holds_pictures(source)) return load_pictures(source, options);
  if (!options.pictures.size.empty()) fail("{} is not a folder of pictures, so --size cannot apply", source.string());
  return load_dataset(source, options.target, options.part);
}

}  // namespace weft
