#pragma once

#include "cli/output.h"
#include "weft/ops/catalogue.h"

namespace weft::cli {

/// As `weft ops --json` prints them.
Record record_of(const Attribute& attribute);
Record record_of(const Operator& entry);

}  // namespace weft::cli
