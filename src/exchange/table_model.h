#pragma once

#include <optional>
#include <string_view>

#include "weft/model/model.h"
#include "weft/model/weighted_design.h"

// What the metadata of `answering_design` tells of a table's model.
namespace weft {

/// In the metadata of an ONNX file with an input for each column: the value that holds the matrix of raw rows.
constexpr std::string_view rows_key = "weft.rows";

/// The columns, if the graph still takes their raw rows.
std::optional<Schema> columns_taken(const Graph& graph, const TextMap& metadata);

/// The model of a table that a design or an imported file was exported from, if there was one.
std::optional<Model> exported_table_model(const WeightedDesign& imported);

/// The names in "weft.classes", if that is there.
std::vector<std::string> classes_in(const TextMap& metadata);

}  // namespace weft
