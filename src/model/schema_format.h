#pragma once

#include <string>
#include <string_view>

#include "weft/model/schema.h"

namespace weft {

/// JSON, as a model file holds it.
std::string text_of(const Schema& schema);
Schema parse_schema(std::string_view text);

/// The shape of one raw row.
Shape row_of(const Schema& schema);

}  // namespace weft
