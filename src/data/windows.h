#pragma once

#include <span>

#include "weft/data/series.h"
#include "weft/tensor.h"

namespace weft {

/// The first `count` runs of `window` rows of a contiguous [rows, features], as a view [count, window, features].
Tensor windows_of(const Tensor& rows, Index window, Index count);

/// The rows that `windows_of` made this view of. Undefined for any other tensor.
Tensor rows_behind(const Tensor& windows);

/// `change` applied to the rows behind a view of windows, which stays a view, or to any other tensor itself.
template <class Change>
Tensor keeping_windows(const Tensor& inputs, const Change& change) {
  const Tensor rows = rows_behind(inputs);
  return rows.defined() ? windows_of(change(rows), inputs.size(1), inputs.size(0)) : change(inputs);
}

/// Whether values wander, as a price or a trend does, so that their past range says little about their future.
/// NaN is skipped.
bool wanders(std::span<const double> values);

}  // namespace weft
