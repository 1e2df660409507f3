#pragma once

#include <vector>

#include "backend/cpu/nest.h"

namespace weft::cpu {

/// A product's loops, sorted by what they do for the inner loop that suits it best.
struct ProductForm {
  /// The order of each axis's strides.
  enum : std::uint8_t { a, b, extra, result, operand_count };

  /// Whether `a` is the kernel's second read.
  bool swapped = false;
  /// What the vector lanes hold: columns, terms or batches.
  enum class Kind : std::uint8_t { outer, dot, lanewise } kind = Kind::outer;
  /// The axis in the vector lanes. It is in no list below.
  Axis across;
  /// Rows move through `a` alone, columns through `b` alone and batches through both. Terms are summed.
  std::vector<Axis> batches, rows, columns, terms;

  bool is_outer() const { return kind == Kind::outer; }
  bool is_dot() const { return kind == Kind::dot; }
  bool has_adjacent_columns() const { return columns.size() == 1 && columns[0].strides[result] == 1; }
};

/// Weighs each axis that could fill the lanes by a rough count of cycles.
ProductForm choose_product_form(const Kernel& kernel, Index lanes);

Index positions_in(const std::vector<Axis>& axes);

}  // namespace weft::cpu
