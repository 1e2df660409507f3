#pragma once

#include <span>
#include <string>
#include <string_view>

#include "weft/dtype.h"
#include "weft/model/schema.h"

// The Python functions that a generated module may need beside its class.
namespace weft::pytorch {

struct Helper {
  std::string_view name;
  std::string_view source;
};

std::span<const Helper> helpers();

/// Defines `rows`, which makes a model's input from a table's named columns.
std::string table_reader(const Schema& schema, DType type);

}  // namespace weft::pytorch
