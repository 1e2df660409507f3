#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "core/system.h"
#include "data/categories.h"
#include "data/picture_folders.h"
#include "data/picture_shape.h"
#include "data/units.h"
#include "io/image_codecs.h"
#include "io/in_parallel.h"
#include "io/levels.h"
#include "model/rows.h"
#include "tensor/state.h"
#include "weft/io/image.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

double white_of(DType type) { return type == DType::uint8 ? 255 : 65535; }

/// Folders such as "cat" and "Cat" hold one class.
void merge_classes(ClassFolders& found, const fs::path& source, const DataOptions& options) {
  std::vector<Tally> tallies;
  for (const std::string& name : found.classes) tallies.push_back({name});
  for (const Index label : found.labels) ++tallies[label].count;
  const std::vector<Tally> merged = merge_spellings(tallies);
  if (merged.size() == tallies.size()) return;
  for (const std::string& sentence : describe_spellings(merged, source.string())) {
    if (options.on_note) options.on_note(sentence);
  }
  found.classes.clear();
  std::map<std::string, Index> labels;
  for (const Tally& tally : merged) {
    for (const std::string& name : tally.retyped) labels[name] = std::ssize(found.classes);
    labels[tally.name] = std::ssize(found.classes);
    found.classes.push_back(tally.name);
  }
  for (Index& label : found.labels) label = labels.at(tallies[label].name);
}

ClassFolders list_items(const fs::path& source, const DataOptions& options, std::optional<bool> are_volumes) {
  if (!options.target.empty()) fail("the folders of {} name its classes, so it takes no --target", source.string());
  if (!options.needs_targets) {
    ClassFolders found = list_unlabelled(source, are_volumes);
    if (found.items.empty()) fail("there are no PNG or JPEG pictures in {}", source.string());
    return found;
  }
  ClassFolders found = fs::is_directory(source) ? list_classes(source, are_volumes) : ClassFolders();
  merge_classes(found, source, options);
  const bool is_too_few = found.classes.size() == 1 && options.part == DataPart::training;
  if (found.classes.empty() || is_too_few) {
    fail("{} must hold a folder of PNG or JPEG pictures, or of volumes, for each class, but it has {}", source.string(),
         is_too_few ? "only " + found.classes.front() : "none");
  }
  return found;
}

/// "0", "1", … up to the highest of the names, if all are such numbers. They are the labels of a network with no names.
std::vector<std::string> numbered_classes(const std::vector<std::string>& names) {
  std::vector<std::string> classes;
  for (const std::string& name : names) {
    std::uint16_t label = 0;
    std::from_chars(name.data(), name.data() + name.size(), label);
    if (name != std::to_string(label)) return names;
    while (classes.size() <= label) classes.push_back(std::to_string(classes.size()));
  }
  return classes;
}

/// Gives the items the model's labels. Training on other classes keeps the folder's own, for a new last layer.
void match_classes(ClassFolders& found, const fs::path& source, const DataOptions& options) {
  const bool trains = options.part == DataPart::training;
  if (found.classes.empty() || (!options.model && (trains || !options.pictures.input))) return;
  const std::vector<std::string> known =
      options.model ? options.model->task().classes : numbered_classes(found.classes);
  std::vector<Index> labels;
  for (const Categories categories(known); const std::string& name : found.classes) {
    labels.push_back(static_cast<Index>(categories.code_of(name)));
    if (labels.back() >= 0) continue;
    if (trains) return;
    fail("{} has the class \"{}\", which the model does not know: it has {}", source.string(), name,
         known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", ")));
  }
  if (trains && std::set(labels.begin(), labels.end()).size() < labels.size()) return;
  for (Index& label : found.labels) label = labels[label];
  found.classes = known;
}

/// A picture is a volume of one frame, whose shape lacks that axis.
VolumeHeader header_of(const fs::path& item, bool is_volume) {
  if (is_volume) return read_volume_header(item);
  const ImageHeader image = read_image_header(item);
  return {{image.has_colour ? 3 : 1, image.height, image.width}, image.dtype, {item}};
}

/// Pictures are bytes. Volumes keep 16 bits, of which scanners often use only the lower 12.
DType sample_type(const std::vector<VolumeHeader>& items, bool are_volumes, const std::optional<Model>& model) {
  if (!are_volumes) return DType::uint8;
  if (const Graph::Node* scaling = model ? scaling_node(model->graph()) : nullptr) {
    return scale_of(*scaling) == 1 / white_of(DType::uint16) ? DType::uint16 : DType::uint8;
  }
  return std::ranges::count(items, DType::uint16, &VolumeHeader::dtype) > 0 ? DType::uint16 : DType::uint8;
}

/// Gives [frames, channels, height, width].
Levels read_levels(const VolumeHeader& item, const Shape& row) {
  const Index height = row[row.rank() - 2];
  Levels levels;
  for (const fs::path& frame : item.frames) {
    const Levels plane = levels_of(read_image(frame), row[0], height, row.back());
    levels.insert(levels.end(), plane.begin(), plane.end());
  }
  return resampled(std::move(levels), std::ssize(item.frames), row.rank() == 4 ? row[1] : 1,
                   row[0] * height * row.back());
}

Tensor read_rows(const std::vector<VolumeHeader>& items, const Shape& row, DType type, const PictureOptions& options) {
  const Index row_bytes = row.elements() * static_cast<Index>(size_of(type));
  if (row_bytes > static_cast<Index>(host_memory().total / items.size())) {
    fail("{} rows of the shape {} do not fit in memory: choose a smaller --size", items.size(), row);
  }
  Shape stored = row;
  if (row.rank() == 4) std::swap(stored[0], stored[1]);
  Tensor rows = allocate_tensor(host_device(), batch_of(std::ssize(items), stored), type);
  std::byte* const samples = rows.mutable_bytes().data();
  const auto read_row = [&](Index number) {
    const auto factor = static_cast<float>(white_of(type) / white_of(items[number].dtype));
    store_levels(read_levels(items[number], row), factor, type, samples + (number * row_bytes));
  };
  in_parallel(std::ssize(items), options.threads.workers(), read_row, options.on_progress);
  return row.rank() == 4 ? rows.transpose(1, 2) : rows;
}

void report(const ClassFolders& found, const std::vector<Shape>& shapes, const Shape& row, const DataOptions& options) {
  if (!options.on_note) return;
  const auto changed = std::ranges::count_if(shapes, [&](const Shape& own) { return own.from(1) != row.from(1); });
  options.on_note(fmt::format("Reading {} {}{} as {} in {}{}", shapes.size(), found.are_volumes ? "volume" : "picture",
                              shapes.size() == 1 ? "" : "s", fmt::join(row.from(1), "x"),
                              row[0] == 1 ? "grey" : "colour",
                              changed == 0 ? "" : fmt::format(", which resizes {}", changed)));
  if (found.left_out.empty()) return;
  options.on_note(
      fmt::format("Left out, as no PNG or JPEG picture{}: {}{}", options.needs_targets ? " in a class" : "",
                  found.left_out.front().string(),
                  found.left_out.size() == 1 ? "" : fmt::format(" and {} more", found.left_out.size() - 1)));
}

}  // namespace

Dataset load_pictures(const fs::path& source, const DataOptions& options) {
  if (options.model && options.model->task().schema)
    fail("the model was made for a table, which {} is not", source.string());
  const PictureShape wanted(options.model ? options.model->graph().inputs.front().shape : options.pictures.input,
                            options.pictures.size);
  ClassFolders found = list_items(source, options, wanted.takes_volumes());
  match_classes(found, source, options);

  std::vector<VolumeHeader> items(found.items.size());
  std::vector<Shape> shapes(items.size());
  in_parallel(std::ssize(items), options.pictures.threads.workers(), [&](Index number) {
    items[number] = header_of(found.items[number], found.are_volumes);
    shapes[number] = items[number].shape;
  });
  const Shape row = wanted.row_for(shapes);
  const DType type = sample_type(items, found.are_volumes, options.model);
  report(found, shapes, row, options);

  const DeviceScope on_host(host_device());
  Tensor inputs = read_rows(items, row, type, options.pictures);
  if (wanted.channels_last()) inputs = inputs.permute(row.rank() == 3 ? Shape{0, 2, 3, 1} : Shape{0, 2, 3, 4, 1});
  Dataset data{.inputs = inputs.contiguous(),
               .targets = found.labels.empty() ? Tensor() : Tensor::from_values(found.labels, {found.labels.size()}),
               .classes = found.classes,
               .scale = 1 / white_of(type),
               .inputs_name = source.string(),
               .targets_name = fmt::format("the classes of {}", source.string())};
  for (const fs::path& item : found.items) data.files.push_back(item.string());
  return data;
}

}  // namespace weft
