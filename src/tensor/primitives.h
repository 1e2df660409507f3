#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/axes.h"
#include "ir/function.h"
#include "weft/tensor.h"

/// The primitives on tensors, which every operator is written in. Each runs at once or records into the current
/// capture, has a gradient, and throws in the name of `caller` or of its function when shapes do not fit.
/// Operands of mixed types are promoted, and float16 computes in float32. Views and casts are members of `Tensor`.
namespace weft::primitive {

/// A rank-0 constant on `like`'s device, of `like`'s type.
Tensor scalar(double value, const Tensor& like);

/// An element-wise function of broadcast operands. Integers become float32 where the function needs floats.
/// Predicates give booleans, and `select` takes a condition of any type. The functions of bits refuse floats.
Tensor map(Function function, const Tensor& a, const Tensor& b = {}, const Tensor& c = {});

/// The same bits as another type of the same width. No gradient flows through it. Any byte but 0 becomes true.
Tensor bit_cast(const Tensor& x, DType type);

/// Reduces `axes` to size 1, keeping them. Sums and products of integers and booleans are int64. Tied extremes share a
/// gradient.
Tensor reduce(Reduction reduction, const Tensor& x, AxisSet axes);
/// Sums `x` down to a shape that broadcasts to its own.
Tensor sum_to(const Tensor& x, const Shape& shape);

/// The running sum or product along `axis`, each element included, from the start or else from the end. It has x's
/// type, but booleans are counted in int64.
Tensor scan(Reduction reduction, const Tensor& x, int axis, bool reverse = false);

/// The int64 positions along `axis` that put each line of `x` in order. Ties keep theirs, and NaN counts as largest.
Tensor sort_order(const Tensor& x, int axis, bool descending);

/// A product in Einstein's notation: `contract("linear", x, "bi", w, "oi", "bo")` is x·wᵀ. A letter names one axis of
/// one size, at most once in each place. A letter found in one place alone must have size 1, which is how an axis
/// broadcasts. Floats only. `is_whole` promises what `ir::Contract` says of it.
Tensor contract(std::string_view caller, const Tensor& a, std::string_view a_axes, const Tensor& b,
                std::string_view b_axes, std::string_view result_axes, bool is_whole = false);

/// Cross-correlates x [N, C, …] with filters [O, C / groups, …] over 1 to 3 axes, with no padding: `pad` first.
/// `stride` and `dilation` have an entry for each of those axes. Floats only.
Tensor convolve(std::string_view caller, const Tensor& x, const Tensor& filters, const Shape& stride,
                const Shape& dilation, Index groups);

/// The maximum or sum of each window over the axes of x [N, C, …] after the second, with no padding.
/// The first of tied maxima takes the gradient. Floats only.
Tensor pool(std::string_view caller, Reduction reduction, const Tensor& x, const Shape& size, const Shape& stride,
            const Shape& dilation);

/// Surrounds `x` with `value`. `before` and `after` have an entry for every axis.
Tensor pad(const Tensor& x, const Shape& before, const Shape& after, double value = 0);
Tensor concatenate(std::span<const Tensor> parts, int axis);

/// The slices of `x` along `axis` at the integers `indices`, whose axes take its place. Throws on one out of range.
Tensor gather(const Tensor& x, const Tensor& indices, int axis);

/// The transpose of `gather`. From `axis` on, `slices` has the axes of `indices`, and one of `size` takes their place.
/// Each place holds the reduction of the slices sent to it, in their type: with none, 0, 1, or the type's lowest or
/// highest value. Tied extremes share a gradient. Throws on an index out of range.
Tensor scatter(Reduction reduction, const Tensor& slices, const Tensor& indices, int axis, Index size);

/// A vector of `size` zeros, with each element of `x` at its index. Where several meet, the last stays, and takes the
/// gradient. `indices` has the shape of `x`. Throws on one out of range.
Tensor put(const Tensor& x, const Tensor& indices, Index size);

/// Uniform numbers in [0, 1) from the calling thread's generator.
Tensor random(const Shape& shape, DType type);

/// The int64 numbers from 0 to `count` − 1, which is below 2³², in the order that one uint32 `key` gives them.
Tensor shuffled(Index count, const Tensor& key);

/// Throws `Error(message)` if any element of `condition` is zero. In a compiled function it throws on replay,
/// and that call changes nothing.
void require(const Tensor& condition, const std::string& message);
/// The same with a `NonFiniteError`, if any element of `x` is infinite or NaN.
void require_finite(const Tensor& x, const std::string& message);

/// Marks `result` as made by the operator with this static name, for the operator that takes it next. Returns it.
Tensor noted(const Tensor& result, std::string_view operator_name);
/// The name that `noted` gave this tensor, or nothing.
std::string_view note_of(const Tensor& x);

}  // namespace weft::primitive
