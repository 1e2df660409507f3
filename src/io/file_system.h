#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

// What the standard library cannot do with files. A port to another system replaces file_system.cpp alone.

namespace weft {

/// The running program's own file, with links resolved.
std::filesystem::path program_path();

/// What `errno` means.
std::string last_system_error();

/// `std::fopen` for a path in any script. Gives null and sets `errno` on failure.
std::FILE* open_stream(const std::filesystem::path& path, const char* mode);

/// The first `bytes` of a file as memory, which the system reads as it is touched and drops as it runs short. Changes
/// never reach the file. Gives null and sets `errno` on failure.
std::shared_ptr<std::byte> map_stream(std::FILE* stream, std::size_t bytes);

/// Waits until what was written is on the disk. Gives false and sets `errno` on failure.
bool flush_to_disk(std::FILE* stream);

/// Waits until a rename inside `folder` is on the disk, where the file system can tell.
void flush_folder(const std::filesystem::path& folder);

}  // namespace weft
