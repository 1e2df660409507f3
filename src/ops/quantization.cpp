#include "weft/ops/quantization.h"

#include "core/axes.h"
#include "ir/shape_rules.h"
#include "ops/entry.h"
#include "ops/zero_point.h"
#include "tensor/primitives.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

/// Each entry along `axis` `block` times over, up to `size` in all.
Tensor repeat_blocks(const Tensor& entries, int axis, Index block, Index size) {
  if (block == 1 || entries.size(axis) <= 1) return entries;
  Shape repeated = entries.shape();
  repeated.insert(axis + 1, block);
  Shape merged = entries.shape();
  merged[axis] *= block;
  return entries.unsqueeze(axis + 1).broadcast_to(repeated).reshape(merged).slice(axis, 0, size);
}

/// A scale or a zero point in a shape that broadcasts to `x`. An undefined one stays so.
Tensor spread_over(std::string_view caller, const Tensor& entries, const Shape& x, const QuantizeOptions& options) {
  if (!entries.defined()) return entries;
  if (options.block_size < 0) fail("{}: the block size must be at least 0, not {}", caller, options.block_size);
  if (entries.elements() == 1) return entries.reshape({});
  if (options.block_size == 0 && entries.rank() == x.rank() && ir::broadcasts_to(entries.shape(), x)) return entries;
  const int axis = resolve_axis(caller, x.rank() == 1 ? 0 : options.axis, x);
  if (options.block_size == 0) {
    if (entries.shape() == Shape{x[axis]}) return entries.reshape(along_axis(x.rank(), axis, x[axis]));
    fail(
        "{}: scale {} does not fit {}: it must have one element, be [{}] for axis {}, or have the same rank and "
        "broadcast",
        caller, entries.shape(), x, x[axis], axis);
  }
  const Index block = std::clamp<Index>(x[axis], 1, options.block_size);
  Shape blocks = x;
  blocks[axis] = divide_up(x[axis], block);
  if (entries.shape() != blocks) {
    fail("{}: scale {} must be {} for blocks of {} along axis {} of {}", caller, entries.shape(), blocks, block, axis,
         x);
  }
  return repeat_blocks(entries, axis, block, x[axis]);
}

void check_zero_point(std::string_view caller, const Tensor& scale, const Tensor& zero_point) {
  if (!zero_point.defined() || zero_point.shape() == scale.shape()) return;
  if (zero_point.elements() == 1 && scale.elements() == 1) return;
  fail("{}: zero point {} must have the shape of its scale, {}", caller, zero_point.shape(), scale.shape());
}

Tensor rescaled(const Tensor& multiples, const Tensor& scale, DType type) {
  const DType working = working_type(promote(type, scale.dtype()));
  return (multiples.to(working) * scale.to(working)).to(type);
}

QuantizeOptions options_of(const Call& call) {
  const auto type_if_given = [&](std::string_view name) {
    return has(call, name) ? std::optional(type_of(call, name)) : std::nullopt;
  };
  return {axis_of(call), integer_of(call, "block_size"), type_if_given("output_dtype"), type_if_given("precision")};
}

Tensors apply_dequantize(const Call& call) {
  Tensor x = call.inputs[0];
  const Tensor scale = optional_at(call.inputs, 1);
  Tensor zero_point = optional_at(call.inputs, 2);
  if (flag_of(call, "packed")) {
    Shape shape = x.rank() == 0 ? Shape{1} : x.shape();
    shape[shape.rank() - 1] *= 2;
    x = unpack_nibbles(x, has(call, "shape") ? list_of(call, "shape") : shape);
    if (zero_point.defined() && scale.defined()) zero_point = unpack_nibbles(zero_point, scale.shape());
  } else if (has(call, "shape")) {
    fail("Dequantize: shape is for packed data: set packed too, or leave it out");
  }
  return {dequantize(x, scale, zero_point)};
}

}  // namespace

Tensor quantize_linear(const Tensor& x, const Tensor& scale, const Tensor& zero_point, const QuantizeOptions& options) {
  constexpr std::string_view caller = "quantize_linear";
  check_zero_point(caller, scale, zero_point);
  const DType type = options.type.value_or(zero_point.defined() ? zero_point.dtype() : DType::uint8);
  if (zero_point.defined() && zero_point.dtype() != type) {
    fail("{}: the zero point is {}, but must have the result's type, {}", caller, zero_point.dtype(), type);
  }
  DType precision = options.precision.value_or(scale.dtype());
  if (!is_floating(precision) || precision == DType::float64) precision = widest_type(x.device());
  const Tensor multiples = x.to(precision) / spread_over(caller, scale, x.shape(), options).to(precision);
  return at_zero_point(caller, multiples, spread_over(caller, zero_point, x.shape(), options), type);
}

Tensor dequantize_linear(const Tensor& x, const Tensor& scale, const Tensor& zero_point,
                         const QuantizeOptions& options) {
  constexpr std::string_view caller = "dequantize_linear";
  check_zero_point(caller, scale, zero_point);
  const DType type = options.type.value_or(floating_type(scale.dtype()));
  if (!is_floating(type)) fail("{}: the result must have a floating-point type, not {}", caller, type);
  const Tensor scales = spread_over(caller, scale, x.shape(), options);
  return rescaled(less_zero_point(caller, x, spread_over(caller, zero_point, x.shape(), options)), scales, type);
}

Tensor dequantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point) {
  constexpr std::string_view caller = "dequantize";
  if (!scale.defined()) {
    if (zero_point.defined()) fail("dequantize: a zero point needs a scale");
    return less_zero_point(caller, x, {}).to(DType::float32);
  }
  check_zero_point(caller, scale, zero_point);
  const auto spread = [&](Tensor entries) {
    if (!entries.defined()) return entries;
    if (entries.elements() == 1) return entries.reshape({});
    for (int axis = 0; axis < std::max(x.rank(), 1); ++axis) {
      const Index blocks = scale.rank() == x.rank() ? scale.size(axis) : -1;
      if (blocks >= 0 && blocks == x.size(axis)) continue;
      if (blocks < 1 || x.size(axis) % blocks != 0) {
        fail("dequantize: scale {} must have the rank of {}, and sizes that divide its sizes", scale.shape(),
             x.shape());
      }
      entries = repeat_blocks(entries, axis, x.size(axis) / blocks, x.size(axis));
    }
    return entries;
  };
  const Tensor scales = spread(scale);
  return rescaled(less_zero_point(caller, x, spread(zero_point)), scales, floating_type(scale.dtype()));
}

Tensor unpack_nibbles(const Tensor& bytes, const Shape& shape) {
  const DType type = bytes.dtype();
  if ((type != DType::int8 && type != DType::uint8) || bytes.elements() != divide_up(shape.elements(), 2)) {
    fail("unpack_nibbles: shape {} takes {} elements of int8 or uint8, not {} of {}", shape,
         divide_up(shape.elements(), 2), bytes.elements(), type);
  }
  const Tensor pairs = bytes.to(DType::uint8).reshape({bytes.elements()});
  const Tensor high = quotient(pairs, 16);
  const Tensor nibbles =
      stack({pairs - high * 16, high}, 1).reshape({-1}).slice(0, 0, shape.elements()).reshape(shape).to(type);
  return type == DType::uint8 ? nibbles : where(nibbles < 8, nibbles, nibbles - 16);
}

Quantized dynamic_quantize_linear(const Tensor& x) {
  constexpr std::string_view caller = "dynamic_quantize_linear";
  const Tensor values = x.to(working_type(x.dtype()));
  // The range always includes zero.
  const Tensor some = x.elements() > 0 ? values : primitive::scalar(0, values);
  const Tensor lowest = minimum(min(some), 0);
  const Tensor range = maximum(max(some), 0) - lowest;
  const Tensor scale = where(equal(range, 0), 1, range / 255);
  const Tensor zero_point = at_zero_point(caller, -lowest / scale, {}, DType::uint8);
  return {at_zero_point(caller, values / scale, zero_point, DType::uint8), scale, zero_point};
}

std::vector<Operator> quantization_entries() {
  constexpr Category category = Category::quantization;
  constexpr Port::Count may_lack = Port::Count::optional;
  const std::vector<Port> ports{{"x"}, {"scale"}, {"zero_point", may_lack}};
  const Attribute axis = axis_attribute("The axis along which the scales or the blocks lie", QuantizeOptions{}.axis);
  const Attribute block = integer_attribute("block_size", "How many neighbours share a scale; 0 means no blocks", 0, 0);
  return {
      {.name = "QuantizeLinear",
       .category = category,
       .help = "round(x / scale) + zero_point within the type's range; halves go to even, NaN gives 0, and the scale "
               "may be x's size",
       .inputs = ports,
       .attributes = {axis, block,
                      optional(type_attribute("output_dtype", "By default the zero point's, or uint8", DType::uint8)),
                      optional(type_attribute("precision", "The type of the division; by default the scale's",
                                              DType::float32)),
                      flag_attribute("saturate", "For ONNX's 8-bit floats; integers always saturate", true)},
       .onnx = OnnxForm{.attributes = {"axis", "block_size", "output_dtype", "precision", "saturate"}},
       .apply =
           [](const Call& call) {
             return Tensors{
                 quantize_linear(call.inputs[0], call.inputs[1], optional_at(call.inputs, 2), options_of(call))};
           }},
      {.name = "DequantizeLinear",
       .category = category,
       .help = "(x - zero_point) times the scale, which is one number, one for each place or block along an axis, or "
               "x's size",
       .inputs = ports,
       .attributes = {axis, block, optional(type_attribute("output_dtype", "By default the scale's", DType::float32))},
       .onnx = OnnxForm{.attributes = {"axis", "block_size", "output_dtype"}},
       .apply =
           [](const Call& call) {
             return Tensors{
                 dequantize_linear(call.inputs[0], call.inputs[1], optional_at(call.inputs, 2), options_of(call))};
           }},
      {.name = "Dequantize",
       .category = category,
       .help = "(x - zero_point) times the scale, in blocks of x's size over the scale's along each axis",
       .inputs = {{"x"}, {"scale", may_lack}, {"zero_point", may_lack}},
       .attributes = {flag_attribute("packed",
                                     "Whether each byte of x and zero_point holds two 4-bit numbers, low half first",
                                     false),
                      optional(integers_attribute(
                          "shape", "The shape of packed data; by default x's, with the last size doubled", 0))},
       .apply = apply_dequantize},
      in_onnx(
          {.name = "DynamicQuantizeLinear",
           .category = category,
           .help =
               "Quantizes to uint8 with the scale and zero point that cover x and zero; all zeros give a scale of 1",
           .outputs = {{"y"}, {"scale"}, {"zero_point"}},
           .apply =
               [](const Call& call) {
                 const auto [values, scale, zero_point] = dynamic_quantize_linear(call.inputs[0]);
                 return Tensors{values, scale, zero_point};
               }}),
  };
}

}  // namespace weft
