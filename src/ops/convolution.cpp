#include "weft/ops/convolution.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/noted_call.h"
#include "ops/operands.h"
#include "ops/window.h"
#include "tensor/primitives.h"
#include "tensor/window_primitives.h"
#include "weft/ops/layout.h"
#include "weft/ops/slicing.h"

namespace weft {
namespace {

enum class Direction : std::uint8_t { forward, backward };

/// `formula` of x, rounded to float16 only after the bias is added. Other types are left as they are.
template <class Formula>
Tensor rounding_once(const Tensor& x, const Tensor& filters, const Formula& formula) {
  const bool is_half = x.dtype() == DType::float16 && filters.dtype() == DType::float16;
  return is_half ? in_working_type(x, formula) : formula(x);
}

/// The part of a transposed convolution's whole reach that it keeps, along one axis.
struct Kept {
  Index start;
  Index size;
};

Kept kept_part(const Sliding& window, int axis, Index input, Index whole, const Padding& padding, const Shape& sizes) {
  if (sizes.empty() && !padding.is_same()) {
    return {window.before[axis], whole - window.before[axis] - window.after[axis]};
  }
  const Index size = sizes.empty() ? input * window.stride[axis] : sizes[axis];
  const Index cut = std::max<Index>(whole - size, 0);
  return {padding.kind() == Padding::Kind::same ? cut / 2 : cut - cut / 2, size};
}

Direction direction_of(const Attributes& attributes) {
  return attribute<std::string>(attributes, "direction") == "forward" ? Direction::forward : Direction::backward;
}

std::vector<Weight> declare_filters(std::string_view name, Direction direction, const Shape& input,
                                    const Attributes& attributes) {
  for (const std::string_view needed : {"channels", "kernel"}) {
    if (!attributes.contains(needed))
      fail("{}: {} is missing: give it, or else a weight as the second input", name, needed);
  }
  const Shape kernel = per_spatial_axis(name, "kernel", attribute<std::vector<Index>>(attributes, "kernel"), 1, input);
  const Index channels = attribute<Index>(attributes, "channels");
  const Index groups = attribute<Index>(attributes, "groups");
  if (input[1] % groups != 0 || channels % groups != 0) {
    fail("{}: {} groups must divide both the {} input channels and the {} output channels", name, groups, input[1],
         channels);
  }
  if (direction == Direction::forward) {
    return weight_and_bias(with_leading(channels, input[1] / groups, kernel), attributes);
  }
  if (input[1] == 0) fail("{}: input {} needs at least one channel", name, input);
  std::vector<Weight> weights = weight_and_bias(with_leading(input[1], channels / groups, kernel), attributes);
  if (weights.size() > 1) weights[1].shape = {channels};
  return weights;
}

Tensors apply_filters(std::string_view name, Direction direction, const Call& call) {
  const Tensor& x = call.inputs[0];
  const bool is_wired = optional_at(call.inputs, 1).defined();
  if (!is_wired && (call.weights.empty() || optional_at(call.inputs, 2).defined())) {
    fail("{}: input \"weight\" is missing: give it, or else only x with channels and kernel", name);
  }
  const std::span<const Tensor> weights = is_wired ? call.inputs.subspan(1) : call.weights;
  Tensor filters = weights[0];
  const Tensor bias = optional_at(weights, 1);
  check_filter_rank(name, x.shape(), filters.shape());
  check_kernel(name, call, filters.shape());
  if (has(call, "mode") && word_of(call, "mode") == "convolution")
    filters = flip(filters, spatial_axes(name, filters.shape()));

  const ConvolutionOptions options{list_of(call, "stride"), padding_of(name, call), list_of(call, "dilation"),
                                   integer_of(call, "groups")};
  const Shape output_padding = has(call, "output_padding") ? list_of(call, "output_padding") : Shape{0};
  Tensor result;
  if (direction == Direction::forward) {
    if (std::ranges::any_of(output_padding, [](Index cells) { return cells != 0; })) {
      fail("{}: output_padding {} needs direction=backward", name, output_padding);
    }
    result = convolution(x, filters, bias, options);
  } else {
    Shape sizes = has(call, "output_shape") ? list_of(call, "output_shape") : Shape{};
    if (sizes.rank() == x.rank()) sizes = sizes.from(2);
    result = transposed_convolution(
        x, filters, bias, {options.stride, options.padding, options.dilation, options.groups, output_padding, sizes});
  }
  if (has(call, "channels") && integer_of(call, "channels") != result.size(1)) {
    fail("{}: channels is {}, but the weight {} gives {}: correct it or leave it out", name,
         integer_of(call, "channels"), filters.shape(), result.size(1));
  }
  return {result};
}

Attributes attributes_of(const ConvolutionOptions& options) {
  return with_padding(
      {{"stride", list_value(options.stride)}, {"dilation", list_value(options.dilation)}, {"groups", options.groups}},
      options.padding);
}

std::vector<Attribute> filter_attributes(std::initializer_list<Attribute> more) {
  std::vector<Attribute> attributes{
      optional(count_attribute("channels", "The number of output channels; needed unless the weight is an input")),
      optional(kernel_attribute()),
      stride_attribute(),
      padding_attribute(),
      dilation_attribute(),
      groups_attribute(),
      bias_attribute(),
      pads_attribute(),
      auto_pad_attribute(),
      optional(
          integers_attribute("output_padding", "The cells added at the end of each axis of a transposed result", 0))};
  attributes.insert(attributes.end(), more);
  return attributes;
}

}  // namespace

Tensor convolution(const Tensor& x, const Tensor& filters, const Tensor& bias, const ConvolutionOptions& options) {
  if (is_noting()) return noted("Conv", {x, filters, bias}, attributes_of(options)).front();
  constexpr std::string_view caller = "convolution";
  check_filter_rank(caller, x.shape(), filters.shape());
  const Sliding window(caller, x.shape(), filters.shape().from(2), options.stride, options.padding, options.dilation);
  return rounding_once(x, filters, [&](const Tensor& wide) {
    const Tensor product = primitive::convolve(caller, pad(wide, window.before, window.after, 0), filters,
                                               window.stride, window.dilation, options.groups);
    return with_channel_bias(caller, product, bias, filters.shape());
  });
}

Tensor convolution(const Tensor& x, const Tensor& filters, const ConvolutionOptions& options) {
  return convolution(x, filters, Tensor{}, options);
}

Tensor transposed_convolution(const Tensor& x, const Tensor& filters, const Tensor& bias,
                              const TransposedConvolutionOptions& options) {
  constexpr std::string_view caller = "transposed_convolution";
  check_filter_rank(caller, x.shape(), filters.shape());
  const Sliding window(caller, x.shape(), filters.shape().from(2), options.stride, options.padding, options.dilation);
  const Shape extra = per_spatial_axis(caller, "output_padding", options.output_padding, 0, x.shape());
  const Shape sizes = options.output_size.empty()
                          ? Shape{}
                          : per_spatial_axis(caller, "output size", options.output_size, 1, x.shape());
  Shape reached;
  Shape beyond;
  std::vector<Kept> kept;
  for (int axis = 0; axis < window.axes(); ++axis) {
    const Index input = x.size(axis + 2);
    reached.push_back((input - 1) * window.stride[axis] + window.reach(axis));
    kept.push_back(kept_part(window, axis, input, reached.back() + extra[axis], options.padding, sizes));
    if (input == 0 || kept.back().size < 1) {
      fail("{}: input {} and filters {} leave nothing after padding of {} and {}", caller, x.shape(), filters.shape(),
           window.before, window.after);
    }
    beyond.push_back(std::max<Index>(kept.back().start + kept.back().size - reached.back(), 0));
  }
  return rounding_once(x, filters, [&](const Tensor& wide) {
    Tensor result =
        pad(primitive::spread(caller, wide, filters, reached, window.stride, window.dilation, options.groups),
            Shape::filled(window.axes(), 0), beyond);
    for (int axis = 2; const auto [start, size] : kept) result = result.slice(axis++, start, start + size);
    return with_channel_bias(caller, result, bias, filters.shape());
  });
}

std::vector<Operator> convolution_entries() {
  const std::vector<Port> ports{{"x"}, {"weight", Port::Count::optional}, {"bias", Port::Count::optional}};
  return {
      {.name = "Conv",
       .aliases = {"Convolution"},
       .category = Category::layer,
       .help = "Slides filters over 1 to 3 spatial axes; it owns them unless they are inputs",
       .inputs = ports,
       .attributes = filter_attributes(
           {word_attribute("mode", "A true convolution flips the kernel", {"cross_correlation", "convolution"}),
            word_attribute("direction", "Backward is ConvTranspose, with its layout of the weight",
                           {"forward", "backward"})}),
       .onnx = OnnxForm{.attributes = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}},
       .declare =
           [](const Shape& input, const Attributes& attributes) {
             return declare_filters("Conv", direction_of(attributes), input, attributes);
           },
       .apply = [](const Call& call) { return apply_filters("Conv", direction_of(call.attributes), call); }},
      {.name = "ConvTranspose",
       .aliases = {"TransposedConvolution"},
       .category = Category::layer,
       .help =
           "Spreads each element over a window through filters [C, O / groups, ...]; padding is taken off the result",
       .inputs = ports,
       .attributes = filter_attributes(
           {optional(integers_attribute("output_shape", "The result's spatial sizes, which then set the padding", 0))}),
       .onnx = OnnxForm{.attributes = {"auto_pad", "dilations", "group", "kernel_shape", "output_padding",
                                       "output_shape", "pads", "strides"}},
       .declare =
           [](const Shape& input, const Attributes& attributes) {
             return declare_filters("ConvTranspose", Direction::backward, input, attributes);
           },
       .apply = [](const Call& call) { return apply_filters("ConvTranspose", Direction::backward, call); }},
  };
}

}  // namespace weft
