#pragma once

#include <string_view>

namespace weft::studio {

/// Computes the data that a template trains on into `weft-samples`, if it has any that is not there yet.
void provide_sample_data(std::string_view template_id);

}  // namespace weft::studio
