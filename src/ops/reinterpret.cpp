#include "weft/ops/reinterpret.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/bitwise.h"

namespace weft {
namespace {

Index bytes_of(DType type) { return static_cast<Index>(size_of(type)); }

DType unsigned_like(DType type) {
  if (bytes_of(type) <= 2) return bytes_of(type) == 1 ? DType::uint8 : DType::uint16;
  return bytes_of(type) == 4 ? DType::uint32 : DType::uint64;
}

/// The bytes of `x` as one row of `type`, which they fill.
Tensor row_of(const Tensor& x, DType type) {
  const Index from = bytes_of(x.dtype());
  const Index to = bytes_of(type);
  if (from == to) return bit_cast(x, type).reshape({-1});
  const Tensor bits = bit_cast(x, unsigned_like(x.dtype())).to(DType::int64);
  const Index pieces = std::max(from, to) / std::min(from, to);
  const Tensor places = Tensor::arange(pieces) * (8 * std::min(from, to));
  const Tensor regrouped =
      from > to ? shift_right(bits.reshape({-1, 1}), places)
                : primitive::reduce(Reduction::sum, shift_left(bits.reshape({-1, pieces}), places), axis_bit(1));
  return bit_cast(regrouped.to(unsigned_like(type)), type).reshape({-1});
}

Shape default_shape(const Tensor& x, DType type) {
  if (bytes_of(type) == bytes_of(x.dtype())) return x.shape();
  Shape shape = x.rank() == 0 ? Shape{1} : x.shape();
  Index& last = shape[shape.rank() - 1];
  if (last * bytes_of(x.dtype()) % bytes_of(type) != 0) {
    fail("reinterpret: the last axis of {} {} does not hold whole elements of {}: give a shape", x.dtype(), x.shape(),
         type);
  }
  last = last * bytes_of(x.dtype()) / bytes_of(type);
  return shape;
}

Tensor strided(const Tensor& row, const Shape& shape, const Shape& strides) {
  if (strides.rank() != shape.rank() || std::ranges::any_of(strides, [](Index stride) { return stride < 0; })) {
    fail("reinterpret: the strides {} need an entry of at least 0 for each axis of {}", strides, shape);
  }
  if (shape.elements() == 0) return row.slice(0, 0, 0).reshape(shape);
  double last = 0;
  for (int axis = 0; axis < shape.rank(); ++axis)
    last += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
  if (last >= static_cast<double>(row.elements())) {
    fail("reinterpret: shape {} with strides {} reaches element {}, but there are only {} of {}", shape, strides, last,
         row.elements(), row.dtype());
  }
  Tensor offsets = Tensor::zeros(Shape::filled(shape.rank(), 1), DType::int64);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (strides[axis] == 0) continue;
    offsets =
        offsets + Tensor::arange(shape[axis]).reshape(along_axis(shape.rank(), axis, shape[axis])) * strides[axis];
  }
  return primitive::gather(row, offsets, 0).broadcast_to(shape);
}

Tensors apply_reinterpret(const Call& call) {
  ReinterpretOptions options;
  if (has(call, "to")) options.type = type_of(call, "to");
  if (has(call, "shape")) options.shape = list_of(call, "shape");
  if (has(call, "strides")) options.strides = list_of(call, "strides");
  return {reinterpret(call.inputs[0], options)};
}

}  // namespace

Tensor bit_cast(const Tensor& x, DType type) { return type == x.dtype() ? x : primitive::bit_cast(x, type); }

Tensor reinterpret(const Tensor& x, const ReinterpretOptions& options) {
  const DType type = options.type.value_or(x.dtype());
  const Shape shape = options.shape ? *options.shape : default_shape(x, type);
  const Index bytes = x.elements() * bytes_of(x.dtype());
  if (bytes % bytes_of(type) != 0 || (!options.strides && shape.elements() * bytes_of(type) != bytes)) {
    fail("reinterpret: the {} bytes of {} {} do not make {} {}", bytes, x.dtype(), x.shape(), type, shape);
  }
  const Tensor row = row_of(x, type);
  return options.strides ? strided(row, shape, *options.strides) : row.reshape(shape);
}

std::vector<Operator> reinterpret_entries() {
  return {
      {.name = "BitCast",
       .category = Category::bitwise,
       .help = "The bits of each element, as another type of the same width",
       .attributes = {required(type_attribute("to", "The result's type", DType::uint32))},
       .onnx = OnnxForm{.attributes = {"to"}},
       .apply = [](const Call& call) { return Tensors{bit_cast(call.inputs[0], type_of(call, "to"))}; }},
      {.name = "Reinterpret",
       .aliases = {"Reintrerpret"},
       .category = Category::layout,
       .help = "The same row-major, little-endian bytes under another type, shape or strides",
       .attributes = {optional(type_attribute("to", "The result's type; by default the input's", DType::uint32)),
                      optional(integers_attribute(
                          "shape", "By default the input's, with the last size changed to suit the type", 0)),
                      optional(integers_attribute("strides",
                                                  "The step along each axis, in elements of the result's type", 0))},
       .apply = apply_reinterpret},
  };
}

}  // namespace weft
