#include "weft/ops/determinant.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/positions.h"
#include "ops/unrolling.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/cumulative.h"
#include "weft/ops/layout.h"
#include "weft/ops/math.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

/// Gaussian elimination of a batch of matrices, with pivots from their first `size` rows and columns. Each pivot is the
/// largest element left, so one is zero only when all that follow are. Masks stand in for swaps, which would differ
/// from matrix to matrix. The matrices are [batch, rows, columns, 1].
struct Elimination {
  Elimination(Tensor matrices, Index size) {
    const Tensor across = Tensor::arange(matrices.size(2)).unsqueeze(1);
    const Tensor down = across.unsqueeze(1);
    Tensor is_used = Tensor::zeros({}, DType::boolean);
    Tensors values;
    Tensors places;
    Unrolling unrolling(size);
    for (Index step = 0; step < size; ++step, unrolling.end_step()) {
      const Tensor merits = where(is_used, -1, abs(matrices)).slice(1, 0, size).slice(2, 0, size);
      const Tensor place = places.emplace_back(argmax(merits, {1, 2}, {.keep_dims = true}));
      const Tensor in_row = equal(down, quotient(place, size));
      const Tensor in_column = equal(across, fmod(place, size));
      const Tensor row = rows.emplace_back(picked(in_row, matrices, 1));
      const Tensor column = columns.emplace_back(picked(in_column, matrices, 2));
      const Tensor pivot = values.emplace_back(picked(in_column, row, 2));
      if (step + 1 == size) break;
      matrices = multiply_add(column / where(pivot, -pivot, 1), row, matrices);
      is_used = maximum(is_used, maximum(in_row, in_column));
    }
    // They descend, so in float32 their product could overflow on its way.
    pivots = concatenate(values, 1).to(widest_type(matrices.device()));
    sign = sign_of(concatenate(places, 1), size);
  }

  /// Along axis 1, and the sign of their permutation.
  Tensor pivots, sign;
  /// Each pivot's row and column, as they were when it was chosen.
  Tensors rows, columns;

 private:
  static Tensor picked(const Tensor& mask, const Tensor& x, int axis) {
    return sum(where(mask, x, 0), axis, {.keep_dims = true});
  }

  /// Counts the pairs of pivots whose rows and columns come in opposite orders.
  static Tensor sign_of(const Tensor& places, Index size) {
    const Tensor column_numbers = fmod(places, size);
    const auto turned = [](const Tensor& x) { return x.permute({0, 2, 1, 3}); };
    const Tensor is_crossed = minimum(places < turned(places), turned(column_numbers) < column_numbers);
    return 1 - 2 * fmod(sum(is_crossed, {1, 2}, {.keep_dims = true}), 2);
  }
};

/// Borders of the identity record the row operations T and the column operations S that leave only the pivots, D = TAS.
/// The adjugate of A is then S·adj(D)·T, which divides by nothing.
Tensor cofactors(const Tensor& matrices) {
  const Index size = matrices.size(2);
  const Tensor numbers = Tensor::arange(2 * size);
  const Tensor borders = equal(abs(numbers.unsqueeze(1) - numbers), size);
  const Elimination steps((pad(matrices, {0, 0}, {size, size}) + borders).unsqueeze(3), size);
  const Tensor others = steps.sign * cumulative_product(steps.pivots, 1, {.exclusive = true}) *
                        cumulative_product(steps.pivots, 1, {.exclusive = true, .reverse = true});
  const Tensor rows = concatenate(steps.rows, 1).slice(2, size, 2 * size);
  const Tensor columns = concatenate(steps.columns, 2).slice(1, size, 2 * size);
  return primitive::contract("determinant", (rows * others.to(rows.dtype())).squeeze(3), "bki", columns.squeeze(3),
                             "bjk", "bij");
}

/// Of matrices [groups, size, size, batch], as [groups, 1, 1, batch]. The value needs only a pivot from each column, so
/// each step can leave a smaller matrix.
Tensor product_of_pivots(Tensor matrices) {
  const Index size = matrices.size(1);
  const Tensor numbers = positions_from(matrices, 0, size).to(matrices.dtype()).reshape({size, 1, 1});
  // In float32 the product could overflow on its way.
  const DType wide = widest_type(matrices.device());
  Tensor product = primitive::scalar(1, matrices).to(wide);
  Unrolling unrolling(size);
  for (Index left = size; left > 1; --left, unrolling.end_step()) {
    const auto first = [](const Tensor& x, int axis) { return x.slice(axis, 0, 1); };
    const auto rest = [&](const Tensor& x, int axis) { return x.slice(axis, 1, left); };
    const Tensor down = numbers.slice(0, 0, left);
    const Tensor merits = abs(first(matrices, 2));
    const Tensor best = max(merits, 1, {.keep_dims = true});
    const Tensor place = min(where(merits < best, left, down), 1, {.keep_dims = true});
    const Tensor row = sum(where(equal(down, place), matrices, 0), 1, {.keep_dims = true});
    const Tensor pivot = first(row, 2);
    product = product * where(place, -pivot, pivot).to(wide);
    // The first row takes the chosen one's place.
    const Tensor is_chosen = equal(rest(down, 0), place);
    const auto swapped = [&](const Tensor& x) { return where(is_chosen, first(x, 1), rest(x, 1)); };
    const Tensor divisor = where(pivot, -pivot, 1);
    const Tensor factors = swapped(first(matrices, 2)) / divisor;
    matrices = multiply_add(factors, rest(row, 2), swapped(rest(matrices, 2)));
  }
  return (product * matrices.to(wide)).to(matrices.dtype());
}

/// Vectors run along the last axis, so the batch goes there if it is longer than the rows. Workers divide the first.
Tensor determinants_of(const Tensor& matrices) {
  const Index count = matrices.size(0);
  const Index size = matrices.size(1);
  if (count <= size) return product_of_pivots(matrices.unsqueeze(3)).squeeze(3);
  constexpr Index most_in_group = 512;
  const Index groups = count < most_in_group ? 1 : round_up(divide_up(count, most_in_group), 2);
  const Index each = divide_up(count, groups);
  const Tensor grouped =
      primitive::pad(matrices, {0, 0, 0}, {groups * each - count, 0, 0}).reshape({groups, each, size, size});
  // A capture lays out a concatenation in row-major order, but leaves `contiguous` to its own choice.
  return product_of_pivots(concatenate({grouped.permute({0, 2, 3, 1})})).reshape({-1, 1, 1}).slice(0, 0, count);
}

}  // namespace

Tensor determinant(const Tensor& x) {
  if (x.rank() < 2 || x.size(-1) != x.size(-2)) {
    fail("determinant: needs square matrices on the last two axes, not {}", x.shape());
  }
  const Index size = x.size(-1);
  Shape batch = x.shape();
  batch.erase(batch.rank() - 1);
  batch.erase(batch.rank() - 1);
  return in_working_type(x, [&](const Tensor& wide) {
    if (size == 0)
      return primitive::reduce(Reduction::product, wide, axis_bit(x.rank() - 1) | axis_bit(x.rank() - 2))
          .reshape(batch);
    const Tensor matrices = wide.reshape({batch.elements(), size, size});
    const Tensor value = without_gradients([&] { return determinants_of(matrices); });
    const auto rule = [](const Tensor& upstream, const Tensors& saved) {
      return Tensors{upstream * cofactors(saved[0])};
    };
    return with_gradient(value, {matrices}, {matrices}, rule).reshape(batch);
  });
}

std::vector<Operator> determinant_entries() {
  return {in_onnx(unary_entry(Category::math, "Det", {"Determinant"}, determinant,
                              "The determinant of each square matrix on the last two axes"))};
}

}  // namespace weft
