#include <fmt/format.h>

#include <algorithm>

#include "data/categories.h"
#include "data/spelling.h"
#include "exchange/header_arrays.h"
#include "exchange/header_cells.h"
#include "exchange/header_names.h"
#include "exchange/header_parts.h"

namespace weft::header {
namespace {

using ColumnType = Feature::Kind;

constexpr std::string_view row_declaration = R"(
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "NaN marks this model's missing cells: compile it without -ffast-math, or add -fno-finite-math-only"
#endif

/// One row of the table. A number that is NaN, or a text that is empty, is missing, and all start so.
struct Row {{
{}}};
)";

constexpr std::string_view row_prediction = R"(
/// The answer to one row. A category that the model has not seen counts as none of those that it has.
template <class T>
Status predict(const Row& row, T* output, Workspace& work) {{
  if (const char* error = detail::encode(row, work.input)) return detail::failure(error, output, output_size);
  return detail::answer(work, output);
}}
template <class T>
Status predict(const Row& row, T* output) {{
  detail::Loan loan;
  return {0}::predict(row, output, loan.work());
}}
)";

constexpr std::string_view series_prediction = R"(
/// The forecast that follows the last of `count` rows, which run from the oldest. It sees the last `window` of them,
/// and a missing cell takes the value before it.
template <class T>
Status predict(const Row* rows, std::size_t count, T* output, Workspace& work) {{
  if (count < window) return detail::failure("there are fewer rows than the model's window", output, output_size);
  constexpr std::size_t width = input_size / window;
  for (std::size_t step = 0; step < window; ++step) {{
    if (const char* error = detail::encode(rows[count - window + step], work.input + step * width)) {{
      return detail::failure(error, output, output_size);
    }}
  }}
  const auto fill = [](auto* cells, const auto* before) {{
    bool lacks = false;
    for (std::size_t at = 0; at < width; ++at) {{
      if (std::isnan(cells[at])) cells[at] = before[at];
      lacks = lacks || std::isnan(cells[at]);
    }}
    return lacks;
  }};
  bool lacks = fill(work.input, work.input);
  for (std::size_t earlier = count - window; lacks && earlier > 0; --earlier) {{
    if (const char* error = detail::encode(rows[earlier - 1], work.earlier)) {{
      return detail::failure(error, output, output_size);
    }}
    lacks = fill(work.input, work.earlier);
  }}
  for (std::size_t step = 1; step < window; ++step) fill(work.input + step * width, work.input + (step - 1) * width);
  return detail::answer(work, output);
}}
template <class T>
Status predict(const Row* rows, std::size_t count, T* output) {{
  detail::Loan loan;
  return {0}::predict(rows, count, output, loan.work());
}}
)";

std::string view_of(std::string_view text) { return fmt::format("{{{}, {}}}", literal_of(text), text.size()); }

/// The letters whose plain forms are in some category, each followed by that form, and the room for a loose spelling.
std::string retypings_in(const Schema& schema) {
  // The room lies on the stack. Beside a category, it holds a number, or spaces and a full stop.
  constexpr std::size_t most_room = 4096, slack = 16, pairs_in_a_line = 4;
  std::string all = " .0123456789";
  std::size_t longest = 0;
  for (const Feature& feature : schema.features) {
    for (const std::string& name : feature.categories) {
      const std::string loose = loose_spelling(name);
      longest = std::max(longest, loose.size());
      all += loose;
    }
  }
  std::string pairs;
  std::size_t count = 0;
  for (char32_t code = 0x80; code < 0x10000; ++code) {
    const std::string letter = utf8_of(code);
    const std::string plain = plain_letters(letter);
    if (plain == letter || all.find(plain) == std::string::npos) continue;
    pairs += fmt::format("{}{}, {},", count++ % pairs_in_a_line == 0 ? "\n    " : " ", view_of(letter), view_of(plain));
  }
  return fmt::format(
      "\n// Pairs of a letter and its plain form.\n"
      "inline constexpr std::array<std::string_view, {}> retypings = {{{{{}\n}}}};\n"
      "inline constexpr std::size_t longest_spelling = {};\n",
      2 * count, pairs, std::min(longest + slack, most_room));
}

std::string category_table(const Feature& feature, std::size_t place) {
  std::string entries;
  for (const std::string& name : feature.categories) {
    const std::string loose = loose_spelling(name);
    const std::optional<double> number = number_of_category(loose);
    entries += fmt::format("    {{{}, {}, {}}},\n", view_of(name), view_of(loose),
                           number ? fmt::format("{:.16e}", *number) : "missing");
  }
  return fmt::format("\ninline constexpr std::array<Category, {}> categories{} = {{{{\n{}}}}};\n",
                     feature.categories.size(), place, entries);
}

std::string field_of(const Feature& feature, const std::string& name) {
  constexpr std::size_t most_listed = 8;
  std::string about = "Column " + literal_of(feature.name);
  if (feature.kind == ColumnType::category) {
    for (std::size_t code = 0; code < std::min(feature.categories.size(), most_listed); ++code)
      about += (code == 0 ? ": " : ", ") + literal_of(feature.categories[code]);
    if (feature.categories.size() > most_listed) about += " and more";
  } else if (feature.kind != ColumnType::number) {
    about += feature.kind == ColumnType::time_of_day ? ", as 13:45 or 13:45:07" : ", as 2024-01-31 or 2024-01-31 13:45";
  }
  return feature.kind == ColumnType::number
             ? fmt::format("  /// {}\n  double {} = ::std::numeric_limits<double>::quiet_NaN();\n", about, name)
             : fmt::format("  /// {}\n  ::std::string_view {} = {{}};\n", about, name);
}

/// The statements that put a field's raw number in its place.
std::string encoding_of(const Feature& feature, const std::string& name, std::size_t place, DType type) {
  std::string value = "row." + name;
  std::string wanted = fmt::format("a number within {} of zero", type == DType::float32 ? "1e37" : "1e150");
  if (feature.kind == ColumnType::category) {
    value = fmt::format("code_of({}, categories{}.data(), {})", value, place, feature.categories.size());
  } else if (feature.kind == ColumnType::time_of_day) {
    value = fmt::format("part_of_day_in({})", value);
    wanted = "a time of day, such as 13:45:07";
  } else if (feature.kind != ColumnType::number) {
    value = fmt::format("days_in({})", value);
    wanted = "a date with the year first, such as 2024-01-31 or 2024-01-31 13:45:07";
  }
  return fmt::format("  if (!put({}, cells[{}])) return {};\n", value, place,
                     literal_of(fmt::format("column \"{}\" must hold {}", feature.name, wanted)));
}

constexpr std::string_view encoder = R"(
inline bool put(double value, {0}& cell) {{
  if (std::fabs(value) > {1}) return false;
  cell = {2};
  return true;
}}

// Gives what is wrong with the row, or null.
inline const char* encode(const Row& row, {0}* cells) {{
{3}  return nullptr;
}}
)";

}  // namespace

Part rows_part(const Program& program, std::string_view space) {
  if (!program.schema || !predicts(program)) return {};
  const Schema& schema = *program.schema;
  const DType type = program.inputs.front().type;
  const auto has = [&](ColumnType kind) { return std::ranges::count(schema.features, kind, &Feature::kind) > 0; };
  Part part{.details = std::string(cell_functions)};
  if (has(ColumnType::category)) part.details += retypings_in(schema) + std::string(category_functions);
  if (has(ColumnType::date) || has(ColumnType::time) || has(ColumnType::time_of_day)) part.details += time_functions;

  Identifiers identifiers({"Row"});
  std::string fields;
  std::string encodings;
  for (std::size_t place = 0; const Feature& feature : schema.features) {
    const std::string name = identifiers.take(feature.name, "column");
    fields += field_of(feature, name);
    if (feature.kind == ColumnType::category) part.details += category_table(feature, place);
    encodings += encoding_of(feature, name, place++, type);
  }
  const bool is_single = type == DType::float32;
  part.details += fmt::format(encoder, cpp_type(type), is_single ? "1e37" : "1e150",
                              is_single ? "static_cast<float>(value)" : "value", encodings);
  part.declarations = fmt::format(row_declaration, fields);
  if (schema.window == 0) {
    part.functions = fmt::format(row_prediction, space);
    return part;
  }
  part.declarations += fmt::format(
      "\n/// How many rows one forecast sees, and how many rows past the last it looks.\n"
      "inline constexpr std::size_t window = {}, horizon = {};\n",
      schema.window, schema.horizon);
  part.members = fmt::format("  {} earlier[{}];\n", cpp_type(type), schema.features.size());
  part.functions = fmt::format(series_prediction, space);
  return part;
}

}  // namespace weft::header
