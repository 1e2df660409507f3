#include "ir/shape_rules.h"
#include "ops/entry.h"
#include "ops/exact_product.h"
#include "ops/window.h"
#include "ops/zero_point.h"
#include "weft/ops/quantization.h"

namespace weft {
namespace {

/// The difference of two numbers of one type has no more bits than they have.
Factor centred(std::string_view caller, const Tensor& x, const Tensor& zero_point) {
  return {less_zero_point(caller, x, zero_point), Factor{x}.bits};
}

/// A scale or zero point that may differ along `axis` of `x`, in a shape that broadcasts to it. -1 allows no axis.
Tensor per_place(std::string_view caller, const Tensor& entries, const Shape& x, int axis) {
  if (!entries.defined()) return entries;
  if (entries.elements() == 1) return entries.reshape({});
  if (axis < 0) fail("{}: the scale and zero point of {} must have one element, not {}", caller, x, entries.shape());
  if (entries.elements() != x[axis]) {
    fail("{}: a scale or zero point {} must have one element, or {} for axis {} of {}", caller, entries.shape(),
         x[axis], axis, x);
  }
  return entries.reshape(along_axis(x.rank(), axis, x[axis]));
}

/// One side of a matrix product, with at least two axes.
struct Side {
  Side(std::string_view name, const Tensor& x, bool left)
      : caller(name), values(x.rank() == 1 ? x.unsqueeze(left ? 0 : 1) : x), is_left(left) {}

  /// Its scale or zero point, which must not differ along the sum.
  Tensor fitted(const Tensor& entries) const {
    if (!entries.defined() || entries.rank() < 2 || entries.elements() == 1) {
      return per_place(caller, entries, values.shape(), values.rank() - (is_left ? 2 : 1));
    }
    if (entries.size(is_left ? -1 : -2) != 1 || !ir::broadcasts_to(entries.shape(), values.shape())) {
      fail("{}: a scale or zero point {} must broadcast to {}, with one element for each {}", caller, entries.shape(),
           values.shape(), is_left ? "row" : "column");
    }
    return entries;
  }

  std::string_view caller;
  Tensor values;
  bool is_left;
};

Tensor matrix_sums(const Side& a, const Side& b, const Tensor& a_zero_point, const Tensor& b_zero_point) {
  return matmul_exactly(a.caller, centred(a.caller, a.values, a.fitted(a_zero_point)),
                        centred(b.caller, b.values, b.fitted(b_zero_point)))
      .to(DType::int32);
}

/// Drops the axes that `Side` gave to vectors.
Tensor without_added_axes(Tensor product, const Tensor& a, const Tensor& b) {
  if (a.rank() == 1) product = product.squeeze(-2);
  return b.rank() == 1 ? product.squeeze(-1) : product;
}

Tensor requantized(std::string_view caller, const Tensor& sums, const Tensor& first_scale, const Tensor& second_scale,
                   const Tensor& scale, const Tensor& zero_point) {
  const DType type = working_type(scale.dtype());
  const Tensor factor =
      first_scale.to(type) * second_scale.to(type) / per_place(caller, scale, sums.shape(), -1).to(type);
  return at_zero_point(caller, sums.to(type) * factor, per_place(caller, zero_point, sums.shape(), -1),
                       zero_point.defined() ? zero_point.dtype() : DType::uint8);
}

/// Into how many runs of channels to cut a convolution of bytes, so that each is exact in float32, which is twice as
/// fast as float64. None, if they would be too many.
Index float32_parts(const Shape& filters) {
  constexpr Index most_terms = (Index{1} << 24) / (Index{255} * 255);
  constexpr Index most_parts = 32;
  const Index channels_each = most_terms / std::max<Index>(filters.from(2).elements(), 1);
  const Index parts = channels_each > 0 ? divide_up(filters[1], channels_each) : 0;
  return parts <= most_parts ? parts : 0;
}

Tensor window_sums(std::string_view caller, const Tensor& x, const Tensor& filters, const Tensor& x_zero_point,
                   const Tensor& filter_zero_point, const ConvolutionOptions& options) {
  if (x.rank() < 3 || filters.rank() != x.rank()) {
    fail("{}: input {} and filters {} need the same number of axes, at least three", caller, x.shape(),
         filters.shape());
  }
  const auto factor = [&](const Tensor& values, const Tensor& zero_point, int axis) {
    return centred(caller, values, per_place(caller, zero_point, values.shape(), axis));
  };
  const Index channels = filters.size(1);
  const bool has_bytes = size_of(x.dtype()) == 1 && size_of(filters.dtype()) == 1;
  const bool may_cut = x.device().is_host() && has_bytes && options.groups == 1 && x.size(1) == channels;
  const Index parts = may_cut ? float32_parts(filters.shape()) : 0;
  Tensor total;
  for (Index part = 0; part < parts; ++part) {
    const auto own = [&](const Tensor& values, const Tensor& zero_point, int axis) {
      const Tensor run = values.slice(1, channels * part / parts, channels * (part + 1) / parts);
      return factor(run, zero_point, axis).values.to(DType::float32);
    };
    const Tensor cells = own(x, x_zero_point, -1);
    // Rounding changes nothing here, but tells the compiler that the sums must stay exact.
    const Tensor sums = round(convolution(cells, own(filters, filter_zero_point, 0), options)).to(DType::int32);
    total = part == 0 ? sums : total + sums;
  }
  if (parts > 0) return total;
  // A GPU's library may convolve by a transform that rounds along the way, which float64 leaves room for.
  const DType least = x.device().is_host() ? DType::float32 : widest_type(x.device());
  return exact_product(caller, factor(x, x_zero_point, -1), factor(filters, filter_zero_point, 0),
                       filters.shape().from(1).elements(), [&](const Tensor& cells, const Tensor& weights) {
                         return round(convolution(cells.to(promote(cells.dtype(), least)), weights, options));
                       });
}

Quantized quantized_at(const Call& call, std::size_t first) {
  return {call.inputs[first], call.inputs[first + 1], optional_at(call.inputs, first + 2)};
}

ConvolutionOptions options_of(std::string_view caller, const Call& call, const Tensor& filters) {
  check_kernel(caller, call, filters.shape());
  return {list_of(call, "stride"), padding_of(caller, call), list_of(call, "dilation"), integer_of(call, "groups")};
}

}  // namespace

Tensor matmul_integer(const Tensor& a, const Tensor& b, const Tensor& a_zero_point, const Tensor& b_zero_point) {
  constexpr std::string_view caller = "matmul_integer";
  return without_added_axes(matrix_sums({caller, a, true}, {caller, b, false}, a_zero_point, b_zero_point), a, b);
}

Tensor quantized_matmul(const Quantized& a, const Quantized& b, const Tensor& scale, const Tensor& zero_point) {
  constexpr std::string_view caller = "quantized_matmul";
  const Side left(caller, a.values, true);
  const Side right(caller, b.values, false);
  const Tensor sums = matrix_sums(left, right, a.zero_point, b.zero_point);
  return without_added_axes(requantized(caller, sums, left.fitted(a.scale), right.fitted(b.scale), scale, zero_point),
                            a.values, b.values);
}

Tensor convolution_integer(const Tensor& x, const Tensor& filters, const Tensor& x_zero_point,
                           const Tensor& filter_zero_point, const ConvolutionOptions& options) {
  return window_sums("convolution_integer", x, filters, x_zero_point, filter_zero_point, options).to(DType::int32);
}

Tensor quantized_convolution(const Quantized& x, const Quantized& filters, const Tensor& bias, const Tensor& scale,
                             const Tensor& zero_point, const ConvolutionOptions& options) {
  constexpr std::string_view caller = "quantized_convolution";
  if (bias.defined() && !is_integer(bias.dtype())) fail("{}: the bias must be integers, not {}", caller, bias.dtype());
  const Tensor sums = window_sums(caller, x.values, filters.values, x.zero_point, filters.zero_point, options);
  return requantized(caller, with_channel_bias(caller, sums, bias, filters.values.shape()).to(DType::int32),
                     per_place(caller, x.scale, x.values.shape(), -1),
                     per_place(caller, filters.scale, sums.shape(), 1), scale, zero_point);
}

std::vector<Operator> quantized_product_entries() {
  constexpr Category category = Category::quantization;
  constexpr Port::Count may_lack = Port::Count::optional;
  const std::vector<Attribute> window{optional(kernel_attribute()), stride_attribute(), dilation_attribute(),
                                      groups_attribute(),           pads_attribute(),   auto_pad_attribute()};
  const OnnxForm window_form{.attributes = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}};
  return {
      in_onnx({.name = "MatMulInteger",
               .category = category,
               .help = "The exact matrix product of integers less their zero points, in int32",
               .inputs = {{"a"}, {"b"}, {"a_zero_point", may_lack}, {"b_zero_point", may_lack}},
               .apply =
                   [](const Call& call) {
                     return Tensors{matmul_integer(call.inputs[0], call.inputs[1], optional_at(call.inputs, 2),
                                                   optional_at(call.inputs, 3))};
                   }}),
      in_onnx({.name = "QLinearMatMul",
               .category = category,
               .help = "The matrix product of quantized matrices, quantized again",
               .inputs = {{"a"},
                          {"a_scale"},
                          {"a_zero_point"},
                          {"b"},
                          {"b_scale"},
                          {"b_zero_point"},
                          {"y_scale"},
                          {"y_zero_point"}},
               .apply =
                   [](const Call& call) {
                     return Tensors{quantized_matmul(quantized_at(call, 0), quantized_at(call, 3), call.inputs[6],
                                                     call.inputs[7])};
                   }}),
      {.name = "ConvInteger",
       .aliases = {"ConvolutionInteger"},
       .category = category,
       .help = "The exact convolution of integers less their zero points, in int32; padding adds nothing",
       .inputs = {{"x"}, {"w"}, {"x_zero_point", may_lack}, {"w_zero_point", may_lack}},
       .attributes = window,
       .onnx = window_form,
       .apply =
           [](const Call& call) {
             return Tensors{convolution_integer(call.inputs[0], call.inputs[1], optional_at(call.inputs, 2),
                                                optional_at(call.inputs, 3),
                                                options_of("ConvInteger", call, call.inputs[1]))};
           }},
      {.name = "QLinearConv",
       .aliases = {"QuantizedLinearConvolution"},
       .category = category,
       .help = "The convolution of quantized tensors, quantized again; the bias is in units of x_scale times w_scale",
       .inputs = {{"x"},
                  {"x_scale"},
                  {"x_zero_point"},
                  {"w"},
                  {"w_scale"},
                  {"w_zero_point"},
                  {"y_scale"},
                  {"y_zero_point"},
                  {"bias", may_lack}},
       .attributes = window,
       .onnx = window_form,
       .apply =
           [](const Call& call) {
             return Tensors{quantized_convolution(quantized_at(call, 0), quantized_at(call, 3),
                                                  optional_at(call.inputs, 8), call.inputs[6], call.inputs[7],
                                                  options_of("QLinearConv", call, call.inputs[3]))};
           }},
  };
}

}  // namespace weft
