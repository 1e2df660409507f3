#pragma once

#include <filesystem>

namespace weft {

/// Removes the temporary files of `AtomicFile`s for this path, which a killed process leaves. No one may be writing it.
void remove_leftovers(const std::filesystem::path& path);

}  // namespace weft
