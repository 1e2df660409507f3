#pragma once

#include <cstdint>
#include <filesystem>

// What long work does for its files before it starts, beside `require_writable`.
namespace weft {

/// Throws if the disk that would hold `path` has fewer bytes free.
void require_room(const std::filesystem::path& path, std::uintmax_t bytes);

/// Removes the temporary files of `AtomicFile`s for this path, which a killed process leaves where a file cannot be
/// without a name. No one may be writing it.
void remove_leftovers(const std::filesystem::path& path);

}  // namespace weft
