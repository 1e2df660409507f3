#pragma once

#include "weft/model/profile.h"

namespace weft::cli {

/// As a table, or as a record for each node and then one for the whole call.
void print_profile(const Profile& profile, bool json);

}  // namespace weft::cli
