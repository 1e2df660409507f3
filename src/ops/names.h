#pragma once

#include <string>
#include <string_view>

namespace weft {

/// In lower case and without spaces or underscores: the form in which names are compared.
std::string folded_name(std::string_view name);

}  // namespace weft
