#pragma once

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

struct gzFile_s;

// What the standard library cannot do with files, or does not do on every system. Each system has a file of its own
// behind these. A path that is made from a string, or made into one, is in UTF-8 on all of them.

namespace weft {

/// The running program's own file, with links resolved.
std::filesystem::path program_path();

/// Where the data that ships with the running program is, such as MNIST.
std::filesystem::path shipped_folder();

/// What `errno` means.
inline std::string last_system_error() { return std::generic_category().message(errno); }

/// `std::fopen` for a path in any script. Gives null and sets `errno` on failure.
std::FILE* open_stream(const std::filesystem::path& path, const char* mode);

/// Makes a file to write, as the mode "wbx" does, with `permissions` unless they are `unknown`. Where the file system
/// can, it takes the name only at `reveal_draft`, so that a killed process leaves nothing behind.
std::FILE* open_draft(const std::filesystem::path& path, std::filesystem::perms permissions);
/// Gives false and sets `errno` on failure.
bool reveal_draft(std::FILE* stream, const std::filesystem::path& path);

/// Whether the system would let a rename replace this file, given that its folder can be written.
bool may_replace(const std::filesystem::path& file);

/// `open_stream` for `gzopen`, to read.
gzFile_s* open_gzip(const std::filesystem::path& path);

/// The first `bytes` of a file as memory, which the system reads as it is touched and drops as it runs short. Changes
/// never reach the file. Gives null and sets `errno` on failure.
std::shared_ptr<std::byte> map_stream(std::FILE* stream, std::size_t bytes);

/// Waits until what was written is on the disk. Gives false and sets `errno` on failure.
bool flush_to_disk(std::FILE* stream);

/// Renames a file or folder in one step, replacing any file that has the new name.
void rename_over(const std::filesystem::path& from, const std::filesystem::path& to, std::error_code& error);

/// Waits until a rename inside `folder` is on the disk, where the file system can tell.
void flush_folder(const std::filesystem::path& folder);

/// The one absolute name of what `path` leads to: links are followed, and on Windows, letter case and short names are
/// settled. It need not exist.
std::filesystem::path real_path(const std::filesystem::path& path, std::error_code& error);

/// Whether it is itself a symbolic link, or a junction on Windows.
bool is_link(const std::filesystem::path& path);
bool is_pipe_or_device(const std::filesystem::path& path);

/// Why the system would take this path for something other than the file that it spells. Empty if it would not.
std::string_view hazard_in_name(const std::filesystem::path& path);

/// When it was last changed, as finely as the file system knows. Throws if it does not exist.
std::chrono::system_clock::time_point time_of_change(const std::filesystem::path& path);

}  // namespace weft
