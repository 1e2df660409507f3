#include "tensor/primitives.h"

#include "core/fail.h"
#include "ir/shape_rules.h"
#include "tensor/apply.h"
#include "weft/autograd.h"

namespace weft::primitive {
namespace {

/// The type that arithmetic on `type` is done in.
DType working_type(DType type) {
  if (type == DType::float16) return DType::float32;
  return type == DType::boolean ? DType::uint8 : type;
}

DType floating_type(std::string_view caller, const Tensor& a, const Tensor& b) {
  const DType type = promote(a.dtype(), b.dtype());
  if (!is_floating(type))
    fail("{}: needs floating-point tensors, not {}: convert them with to(DType::float32)", caller, type);
  return type;
}

/// As `to`, with no copy of a handle that has the type already.
Tensor in_type(Tensor x, DType type) {
  if (x.dtype() != type) return x.to(type);
  return x;
}

Tensor wide_indices(std::string_view caller, const Tensor& indices) {
  if (!is_integer(indices.dtype())) fail("{}: the indices must be integers, not {}", caller, indices.dtype());
  return indices.to(DType::int64);
}

bool accumulates(Reduction reduction) { return reduction == Reduction::sum || reduction == Reduction::product; }

Shape labels_of(std::string_view letters) {
  Shape labels;
  for (const char letter : letters) labels.push_back(letter);
  return labels;
}

}  // namespace

Tensor scalar(double value, const Tensor& like) { return constant(like.device(), value, {}, like.dtype()); }

Tensor map(Function function, const Tensor& a, const Tensor& b, const Tensor& c) {
  std::array operands{a, b, c};
  const auto used = std::span(operands).first(arity_of(function));
  const bool selects = function == Function::select;
  DType type = used.back().dtype();
  Shape shape = a.shape();
  for (const Tensor& operand : used.subspan(1)) shape = broadcast_shapes(name_of(function), shape, operand.shape());
  for (const Tensor& operand : used.subspan(selects ? 1 : 0)) type = promote(type, operand.dtype());
  if (needs_floating(function) && !is_floating(type)) type = DType::float32;
  if (needs_integers(function) && is_floating(type)) fail("{}: needs integers, not {}", name_of(function), type);

  const DType working = working_type(type);
  if (selects && a.dtype() != working) operands[0] = a.to(DType::boolean);
  for (Tensor& operand : used) {
    if (operand.dtype() != working) operand = operand.to(working);
  }
  if (!is_predicate(function)) return in_type(apply(ir::Map{function}, used, shape, working), type);
  const NoGradients scope;
  return apply(ir::Map{function}, used, shape, working).to(DType::boolean);
}

Tensor bit_cast(const Tensor& x, DType type) {
  if (size_of(type) != size_of(x.dtype())) fail("bit_cast: {} and {} must have the same width", x.dtype(), type);
  // Between integers of one width, a conversion keeps the bits.
  if (is_floating(type) == is_floating(x.dtype())) return x.detached().to(type);
  return apply(ir::BitCast{}, {x}, x.shape(), type);
}

Tensor reduce(Reduction reduction, const Tensor& x, AxisSet axes) {
  const ir::Reduce reduce{reduction, axes};
  const DType type = accumulates(reduction) && !is_floating(x.dtype()) ? DType::int64 : x.dtype();
  const DType working = working_type(type);
  return in_type(apply(reduce, {x.to(working)}, ir::reduced_shape(reduce, x.shape()), working), type);
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (!ir::broadcasts_to(shape, x.shape())) fail("sum_to: cannot sum {} down to {}", x.shape(), shape);
  const int lead = x.rank() - shape.rank();
  AxisSet axes = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] != 1 && (axis < lead || shape[axis - lead] == 1)) axes |= axis_bit(axis);
  }
  return (axes == 0 ? x : reduce(Reduction::sum, x, axes)).reshape(shape);
}

Tensor scan(Reduction reduction, const Tensor& x, int axis, bool reverse) {
  if (!accumulates(reduction)) fail("scan: takes sums and products, not a {}", name_of(folding(reduction)));
  axis = resolve_axis("scan", axis, x.shape());
  const DType type = x.dtype() == DType::boolean ? DType::int64 : x.dtype();
  const DType working = working_type(type);
  return apply(ir::Scan{reduction, axis, reverse}, {x.to(working)}, x.shape(), working).to(type);
}

Tensor sort_order(const Tensor& x, int axis, bool descending) {
  const ir::SortOrder order{resolve_axis("sort", axis, x.shape()), descending};
  return apply(order, {x.to(working_type(x.dtype()))}, x.shape(), DType::int64);
}

Tensor contract(std::string_view caller, const Tensor& a, std::string_view a_axes, const Tensor& b,
                std::string_view b_axes, std::string_view result_axes, bool is_whole) {
  const ir::Contract contract{labels_of(a_axes), labels_of(b_axes), labels_of(result_axes), is_whole};
  const Shape shape = ir::contracted_shape(caller, contract, a.shape(), b.shape());
  const DType type = floating_type(caller, a, b);
  const DType working = working_type(type);
  return in_type(apply(contract, {a.to(working), b.to(working)}, shape, working), type);
}

Tensor convolve(std::string_view caller, const Tensor& x, const Tensor& filters, const Shape& stride,
                const Shape& dilation, Index groups) {
  const ir::Convolve convolve{ir::Convolve::Finds::y, {filters.shape().from(2), stride, dilation}, groups};
  const Shape shape = ir::convolved_shape(caller, convolve, x.shape(), filters.shape());
  const DType type = floating_type(caller, x, filters);
  const DType working = working_type(type);
  return apply(convolve, {x.to(working), filters.to(working)}, shape, working).to(type);
}

Tensor pool(std::string_view caller, Reduction reduction, const Tensor& x, const Shape& size, const Shape& stride,
            const Shape& dilation) {
  if (reduction != Reduction::sum && reduction != Reduction::maximum)
    fail("{}: pooling takes only sums and maxima", caller);
  const ir::Pool pool{reduction, {size, stride, dilation}};
  const Shape shape = ir::pooled_shape(caller, pool.window, x.shape());
  // A maximum's place in its window is counted in floats.
  if (size.elements() > Index{1} << 24) fail("{}: a window of {} has more than 2^24 cells", caller, size);
  const DType working = working_type(floating_type(caller, x, x));
  return apply(pool, {x.to(working)}, shape, working).to(x.dtype());
}

Tensor pad(const Tensor& x, const Shape& before, const Shape& after, double value) {
  const Shape shape = ir::padded_shape(x.shape(), before, after);
  if (shape == x.shape()) return x;
  return apply(ir::Pad{before, Shape::filled(x.rank(), 1), value}, {x}, shape, x.dtype());
}

Tensor concatenate(std::span<const Tensor> parts, int axis) {
  if (parts.empty()) fail("concatenate: needs at least one tensor");
  axis = resolve_axis("concatenate", axis, parts[0].shape());
  DType type = parts[0].dtype();
  std::vector<Shape> shapes;
  for (const Tensor& part : parts) {
    type = promote(type, part.dtype());
    shapes.push_back(part.shape());
  }
  const Shape shape = ir::concatenated_shape(shapes, axis);
  std::vector<Tensor> converted;
  for (const Tensor& part : parts) converted.push_back(part.to(type));
  return apply(ir::Concatenate{axis}, converted, shape, type);
}

Tensor gather(const Tensor& x, const Tensor& indices, int axis) {
  axis = resolve_axis("gather", axis, x.shape());
  return apply(ir::Gather{axis}, {x, wide_indices("gather", indices)},
               ir::gathered_shape(x.shape(), indices.shape(), axis), x.dtype());
}

Tensor scatter(Reduction reduction, const Tensor& slices, const Tensor& indices, int axis, Index size) {
  if (axis < 0) axis += slices.rank() - indices.rank() + 1;
  const Shape shape = ir::scattered_shape(slices.shape(), indices.shape(), axis, size);
  const DType type = slices.dtype();
  // A count of truths could wrap round to zero.
  if (type == DType::boolean && reduction == Reduction::sum) reduction = Reduction::maximum;
  const DType working = working_type(type);
  return apply(ir::Scatter{axis, reduction}, {slices.to(working), wide_indices("scatter", indices)}, shape, working)
      .to(type);
}

Tensor put(const Tensor& x, const Tensor& indices, Index size) {
  const Shape flat{x.elements()};
  const DType working = working_type(x.dtype());
  return apply(ir::Scatter{.axis = 0, .overwrites = true},
               {x.to(working).reshape(flat), wide_indices("put", indices).reshape(flat)}, {size}, working)
      .to(x.dtype());
}

void require(const Tensor& condition, const std::string& message) {
  const Tensor truth = condition.to(DType::boolean);
  apply(ir::Require{{message}}, {truth}, truth.shape(), truth.dtype());
}

void require_finite(const Tensor& x, const std::string& message) {
  const Tensor truth = map(Function::is_finite, x);
  apply(ir::Require{{message, true}}, {truth}, truth.shape(), truth.dtype());
}

Tensor noted(const Tensor& result, std::string_view operator_name) {
  result.state().note = operator_name;
  return result;
}

std::string_view note_of(const Tensor& x) { return x.state().note; }

}  // namespace weft::primitive
