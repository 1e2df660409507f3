#pragma once

#include <cmath>
#include <span>
#include <string_view>
#include <vector>

#include "weft/model/model.h"

// The rules for a model's raw numbers, whether a file or a program supplies them.
namespace weft {

/// Squares and sums of cells must stay finite too.
constexpr double largest_cell(DType type) { return type == DType::float64 ? 1e150 : 1e37; }

/// Whether an empty cell in the column of this name means "unchanged", as a tick's bid or ask does.
bool repeats_when_empty(std::string_view column);

/// Gives each missing cell in one column of `cells` [rows, width] the value before it.
template <class Number>
void carry_forward(std::span<Number> cells, Index width, Index column) {
  for (Index at = column + width; at < std::ssize(cells); at += width) {
    if (std::isnan(cells[at])) cells[at] = cells[at - width];
  }
}

/// Checks consecutive rows [rows, features] of a model's table, and fills the gaps that earlier rows can.
template <class Number>
void complete_rows(const Model& model, std::span<Number> cells);

/// Whole inputs for the model, as it should get them: `inputs` itself, or a completed copy in `spare`.
/// Throws on a number that the model cannot take.
template <class Number>
std::span<const Number> screened_inputs(const Model& model, std::span<const Number> inputs, std::vector<Number>& spare);

/// Throws `NonFiniteError` on a number that is not finite. `what` is as in "the answer".
template <class Number>
void require_finite(std::span<const Number> numbers, Index per_row, std::string_view what);

}  // namespace weft
