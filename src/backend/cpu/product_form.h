#pragma once

#include <optional>
#include <vector>

#include "backend/cpu/nest.h"
#include "backend/cpu/simd.h"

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

/// The outer form whose vectors lie side by side in the result, if there is one.
std::optional<ProductForm> form_along_result(const Kernel& kernel);

Index positions_in(const std::vector<Axis>& axes);

/// The offsets of all positions of some axes, in row-major order. `operand` is `a` or `b`.
std::vector<Line> lines_of(const std::vector<Axis>& axes, int operand);

/// An axis that steps a vector at a time.
Axis by_vectors(Axis axis, Index vectors, Index lanes);

/// The lines of the vectors along `across`, at all positions of the other axes.
std::vector<Line> vectors_of(std::vector<Axis> axes, const Axis& across, int operand, Index lanes);

}  // namespace weft::cpu
