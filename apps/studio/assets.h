#pragma once

#include <string_view>

namespace weft::studio {

/// A file of the page's bundle or a template, by its name alone. Empty if there is none.
/// cmake/embed-files.cmake writes this function.
std::string_view embedded_file(std::string_view name);

}  // namespace weft::studio
