#include "studio/data.h"

#include <algorithm>
#include <array>
#include <complex>

#include "data/examples.h"
#include "studio/folder.h"
#include "studio/pictures.h"
#include "studio/routes.h"
#include "studio/studio.h"
#include "studio/values.h"
#include "weft/io/image.h"
#include "weft/ops/arithmetic.h"

namespace weft::studio {
namespace {

struct NamedData {
  const char* source;
  const char* name;
  const char* description;
};

constexpr std::array<NamedData, 2> named_data{{
    {"mnist", "MNIST", "70,000 handwritten digits of 28 × 28 pixels, by LeCun and Cortes"},
    {"fashion-mnist", "Fashion-MNIST", "70,000 pictures of clothes in ten classes, by Zalando Research"},
}};

/// An epoch then takes a fraction of a second.
constexpr Index max_picture_side = 192;
constexpr Index max_sample_side = 96;
constexpr Index max_listed_classes = 1000;

/// A Julia set, coloured by how soon each point escapes: smooth fields, with detail at every scale.
Tensor computed_picture() {
  constexpr Index side = 128;
  constexpr int most_steps = 60;
  std::vector<float> colours;
  for (Index pixel = 0; pixel < side * side; ++pixel) {
    const auto place = [](Index step) { return 2.8 * ((static_cast<double>(step) / (side - 1)) - 0.5); };
    std::complex point(place(pixel % side), place(pixel / side));
    int steps = 0;
    for (; steps < most_steps && std::abs(point) < 16; ++steps) point = point * point + std::complex(-0.12, 0.75);
    const double depth =
        steps == most_steps ? 0 : std::sqrt(std::max(steps + 1 - std::log2(std::log(std::abs(point))), 0.));
    for (const double phase : {2.2, 2.9, 3.9}) {
      colours.push_back(
          static_cast<float>(steps == most_steps ? 0.08 : 0.5 + (0.45 * std::cos((1.3 * depth) + phase))));
    }
  }
  return Tensor::from_vector(colours, {side, side, 3});
}

bool is_image(const Shape& row) {
  const Shape planes = planes_shape(row);
  return planes[0] == 1 && std::min(planes[1], planes[2]) >= 8;
}

Tensor middle_frame_if_volume(const Tensor& row) {
  return row.rank() == 4 ? row.slice(1, row.size(1) / 2, (row.size(1) / 2) + 1).squeeze(1) : row;
}

/// How many rows have each label. Empty unless the targets are labels.
std::vector<Index> count_labels(const Dataset& data) {
  if (is_floating(data.targets.dtype()) || !has_one_target(data)) return {};
  std::vector<Index> counts(data.classes.size());
  for (const Index label : data.targets.to_vector<Index>()) {
    if (label < 0 || label >= std::max(max_listed_classes, std::ssize(counts))) return {};
    counts.resize(std::max<std::size_t>(counts.size(), label + 1));
    ++counts[label];
  }
  return counts;
}

}  // namespace

DataChoice::DataChoice(const Json& json) : table(Fields(json)) {
  const Fields fields(json);
  is_picture = fields.has("kind");
  if (is_picture && fields.text("kind") != "picture") fail("there is no kind of data \"{}\"", fields.text("kind"));
  source = fields.text("source");
  target = fields.text("target", "");
  if (source.empty() && !is_picture) fail("choose the data first");
  const bool is_named = !is_picture && std::ranges::count(named_data, source, &NamedData::source) > 0;
  if (!source.empty() && !is_named) source = confined_tree(source).generic_string();
  if (!target.empty() && !is_table(source)) target = confined(target).generic_string();
}

Tensor DataChoice::picture() const {
  if (source.empty()) return computed_picture();
  const Tensor image = thinned(read_image(source), 0, max_picture_side);
  const Tensor colours = image.slice(2, 0, image.size(2) < 3 ? 1 : 3).broadcast_to({image.size(0), image.size(1), 3});
  return colours.to(DType::float32) / (image.dtype() == DType::uint16 ? 65535 : 255);
}

Dataset DataChoice::load(DataOptions options) const {
  if (!is_picture) {
    options.target = target;
    options.format = table.options.format;
    if (!options.model) {
      options.features = table.options.features;
      options.window = table.options.window;
      options.horizon = table.options.horizon;
    }
    return load_data(source, options);
  }
  const Tensor image = picture();
  return {.inputs = pixel_positions(image.size(0), image.size(1)), .targets = image.reshape({-1, 3}).contiguous()};
}

Tensor pixel_positions(Index height, Index width) {
  return create_coordinates(height, width) / std::max(height, width);
}

Json sample_of(const Dataset& data, Index row, const std::vector<std::string>& classes) {
  const auto row_of = [&](const Tensor& rows) { return rows.slice(0, row, row + 1).squeeze(0); };
  const auto first_of = [](const Tensor& values, Index count) { return values.reshape({-1}).slice(0, 0, count); };
  Json sample{{"row", row}};
  if (data.schema) {
    sample["text"] = describe_row(data, row);
  } else if (const Tensor input = middle_frame_if_volume(row_of(data.inputs)); is_image(input.shape())) {
    sample["picture"] = picture_of(thinned(plane_of(input, 0), 0, max_sample_side));
  } else {
    sample["values"] = list_of(first_of(input, 32));
  }
  const std::vector<double> target = first_of(row_of(data.targets), 8).to_vector<double>();
  const bool is_label = target.size() == 1 && target[0] >= 0 && target[0] < static_cast<double>(classes.size());
  sample["target"] =
      is_label ? classes[static_cast<std::size_t>(target[0])] : fmt::format("{:.5g}", fmt::join(target, ", "));
  return sample;
}

Json list_data(Studio& /*studio*/, const Fields& /*request*/) {
  Json list;
  for (const auto& [source, name, description] : named_data) {
    list.push_back(
        {{"data", {{"source", source}}}, {"name", name}, {"description", description}, {"problem", nullptr}});
    try {
      load_dataset(source, {}, DataPart::test);
    } catch (const Error& error) {
      list.back()["problem"] = error.what();
    }
  }
  list.push_back({{"data", {{"kind", "picture"}, {"source", ""}}},
                  {"name", "A picture"},
                  {"description", "The colour at each pixel's position, in a computed picture or one of yours"},
                  {"problem", nullptr}});
  return list;
}

Json describe_data(Studio& studio, const Fields& request) {
  const DeviceScope on_host(studio.devices.new_cpu());
  const DataChoice choice(request["data"]);
  std::vector<std::string> notes;
  DataOptions options{.on_note = [&](const std::string& note) { notes.push_back(note); }};
  if (request.has("loss")) options.loss = loss_named(request.text("loss"));
  const Dataset data = choice.load(options);
  require_targets(data);
  const std::vector<Index> counts = count_labels(data);
  std::vector<std::string> classes = data.classes;
  while (classes.size() < counts.size()) classes.push_back(std::to_string(classes.size()));
  Json answer{{"rows", data.inputs.size(0)},
              {"rowShape", json_of(data.inputs.shape().from(1))},
              {"type", weft::name_of(data.inputs.dtype())},
              {"targetShape", json_of(data.targets.shape().from(1))},
              {"classes", classes},
              {"classCounts", counts},
              {"notes", notes},
              {"samples", Json::array()}};
  if (data.schema) {
    for (const Feature& feature : data.schema->features) answer["features"].push_back(feature.name);
  }
  const Index first = request.integer("first", 0, max_exact_integer, 0);
  const Index end = std::min(first + request.integer("count", 0, 256, 24), data.inputs.size(0));
  for (Index row = first; row < end; ++row) answer["samples"].push_back(sample_of(data, row, classes));
  if (choice.is_picture) answer["picture"] = picture_of(choice.picture());
  return answer;
}

}  // namespace weft::studio
