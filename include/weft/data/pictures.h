#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/io/volume.h"
#include "weft/model/graph.h"

namespace weft {

struct PictureOptions {
  /// One side for all axes, {height, width}, or {frames, height, width}. By default the network's, or else the data's
  /// median, shrunk to at most 64 a side, or 32 for volumes.
  Shape size{};
  /// The input of the design that the pictures are for, with its batch. A `DataOptions::model` brings its own.
  std::optional<Dimensions> input{};
  Threads threads{};
  ReadingProgress on_progress{};
};

/// "64", "48x64" or "16x48x64".
Shape parse_picture_size(std::string_view text);

/// Whether `source` is a folder, or is named as a PNG or JPEG file.
bool holds_pictures(const std::filesystem::path& source);

/// A folder that has a folder for each class, as its names alone tell.
struct ClassFolders {
  /// In natural order. A folder with no pictures is no class.
  std::vector<std::string> classes{};
  /// Pictures, or volumes' folders, class by class.
  std::vector<std::filesystem::path> items{};
  std::vector<Index> labels{};
  bool are_volumes = false;
  /// Files of other kinds, pictures outside any class, and folders with no pictures.
  std::vector<std::filesystem::path> left_out{};
};

/// Unless told, the items are volumes if no class holds a picture directly.
ClassFolders list_classes(const std::filesystem::path& folder, std::optional<bool> are_volumes = {});

}  // namespace weft
