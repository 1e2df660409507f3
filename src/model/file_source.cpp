#include <algorithm>
#include <array>
#include <ranges>

#include "core/fail.h"
#include "core/suggestion.h"
#include "model/array_format.h"
#include "model/fit_input.h"
#include "model/source_values.h"
#include "ops/entry.h"
#include "weft/io/array_file.h"
#include "weft/io/csv.h"
#include "weft/io/image.h"
#include "weft/io/npz.h"
#include "weft/io/raw.h"
#include "weft/io/volume.h"

namespace weft {
namespace {

Tensor regrouped(const Tensor& values, const Graph::Input& input) {
  return input.shape ? values.reshape(regrouped_shape(*input.shape, values.shape()).value_or(values.shape())) : values;
}

Tensor read_keyed(const std::filesystem::path& path, const Attributes& settings, const Graph::Input& input) {
  const State arrays = read_npz(path);
  const bool has_key = settings.contains("key");
  if (!has_key && arrays.size() == 1) return arrays.front().tensor;
  const std::string& key = has_key ? attribute<std::string>(settings, "key") : input.name;
  const auto found = std::ranges::find(arrays, key, &NamedTensor::name);
  if (found != arrays.end()) return found->tensor;
  const auto names = std::views::transform(arrays, &NamedTensor::name);
  fail("{} has no array \"{}\": it has \"{}\"{}", path.string(), key, fmt::join(names, "\", \""),
       did_you_mean(key, names));
}

Tensor read_bare(const std::filesystem::path& path, const Attributes& settings, const Graph::Input& input) {
  const DType type = settings.contains("type") ? *dtype_named(attribute<std::string>(settings, "type")) : input.type;
  const Tensor values = read_raw(path, type);
  return input.shape ? values.reshape(filled_shape(*input.shape, values.elements()).value_or(values.shape())) : values;
}

std::optional<char> mark_named(std::string_view word) {
  using Mark = std::pair<std::string_view, char>;
  constexpr std::array<Mark, 5> marks{
      {{"point", '.'}, {"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}}};
  const auto found = std::ranges::find(marks, word, &Mark::first);
  return found == marks.end() ? std::nullopt : std::optional(found->second);
}

Tensor read_table(const std::filesystem::path& path, const Attributes& settings, const Graph::Input& input) {
  CsvOptions options{.type = input.type,
                     .separator = mark_named(attribute<std::string>(settings, "separator")),
                     .decimal = mark_named(attribute<std::string>(settings, "decimal"))};
  if (settings.contains("skip")) options.skip = attribute<Index>(settings, "skip");
  if (input.shape)
    options.accepts = [&](const Shape& shape) { return regrouped_shape(*input.shape, shape).has_value(); };
  return regrouped(read_csv(path, options), input);
}

Tensor read_picture(const std::filesystem::path& path, const Attributes& settings, const Graph::Input& input) {
  const Tensor last = read_image(path);
  const Tensor first = last.permute({2, 0, 1});
  const std::string& channels = attribute<std::string>(settings, "channels");
  const auto suits = [&](const Tensor& image) { return input.shape && aligned_shape(*input.shape, image.shape()); };
  const Tensor& image = channels == "first" || (channels == "auto" && !suits(last) && suits(first)) ? first : last;
  // As a batch of one, it may also be flattened.
  const Tensor fitted = regrouped(suits(image) ? image : image.unsqueeze(0), input);
  return input.shape && fits(*input.shape, fitted.shape()) ? fitted : image;
}

}  // namespace

Tensor read_values(const std::filesystem::path& path, const Attributes& complete, const Graph::Input& input) {
  if (std::error_code absent; std::filesystem::is_directory(path, absent)) return regrouped(read_volume(path), input);
  const std::string& named = attribute<std::string>(complete, "format");
  const std::string_view format = named == "auto" ? format_of(path) : named;
  if (format == "csv") return read_table(path, complete, input);
  if (format == "raw") return read_bare(path, complete, input);
  if (format == "image") return read_picture(path, complete, input);
  return regrouped(format == "npz" ? read_keyed(path, complete, input) : read_array(path), input);
}

}  // namespace weft
