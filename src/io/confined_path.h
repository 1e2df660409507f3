#pragma once

#include <filesystem>

namespace weft {

/// Throws if a name that a file gave is absolute or has a parent step.
void require_plain_steps(const std::filesystem::path& name);

/// `folder / name`, for a name that a file gave. Throws if it is absolute, or leads out by a parent step or a link.
/// The file need not exist. An empty `folder` is the current one.
std::filesystem::path path_inside(const std::filesystem::path& folder, const std::filesystem::path& name);

}  // namespace weft
