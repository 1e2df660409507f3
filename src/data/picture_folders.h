#pragma once

#include "weft/data/load.h"

namespace weft {

/// One picture or volume, or all that lie anywhere in a folder, with no classes. Unless told, they are pictures.
ClassFolders list_unlabelled(const std::filesystem::path& source, std::optional<bool> are_volumes);

/// The part of `load_data` for a source that `holds_pictures`.
Dataset load_pictures(const std::filesystem::path& source, const DataOptions& options);

}  // namespace weft
