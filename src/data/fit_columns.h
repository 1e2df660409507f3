#pragma once

#include <span>

#include "data/examples.h"

namespace weft {

/// Fits the model's `Changes`, `EncodeColumns` and `LastValue` nodes to `rows`, and with the last of them, the
/// `Unstandardize` that it is added to. A model that was fitted before stays as it is.
void fit_columns(const Model& model, const Examples& examples, std::span<const std::uint32_t> rows);

/// Sentences on what fitting found: which columns are constant, and which are learnt by their changes.
std::vector<std::string> describe_fit(const Model& model);

/// For each feature, how many of its values in `rows` [rows, features] the model brings within its bounds.
std::vector<Index> count_bounded(const Model& model, const Tensor& rows);

}  // namespace weft
