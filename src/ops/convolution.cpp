#include "weft/ops/convolution.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/window.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

constexpr std::string_view caller = "convolution";

Tensor pad_to_keep_size(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& dilation) {
  Shape before;
  Shape after;
  for (int axis = 0; axis < kernel.rank(); ++axis) {
    const Index size = x.size(axis + 2);
    const Index reach = (divide_up(size, stride[axis]) - 1) * stride[axis] + (kernel[axis] - 1) * dilation[axis] + 1;
    const Index cells = std::max<Index>(reach - size, 0);
    before.push_back(cells / 2);
    after.push_back(cells - cells / 2);
  }
  return pad(x, before, after, 0);
}

std::vector<Weight> declare_convolution(const Shape& input, const Attributes& attributes) {
  Shape filters = per_spatial_axis("Conv", "kernel", attribute<std::vector<Index>>(attributes, "kernel"), 1, input);
  const Index channels = attribute<Index>(attributes, "channels");
  const Index groups = attribute<Index>(attributes, "groups");
  if (input[1] % groups != 0 || channels % groups != 0) {
    fail("Conv: {} groups must divide both the {} input channels and the {} output channels", groups, input[1],
         channels);
  }
  filters.insert(0, input[1] / groups);
  filters.insert(0, channels);
  return weight_and_bias(filters, attributes);
}

Tensors apply_convolution(const Call& call) {
  const bool same = std::holds_alternative<std::string>(value_of(call.attributes, "padding"));
  return {convolution(call.inputs[0], optional_at(call.weights, 0), optional_at(call.weights, 1),
                      {.stride = list_of(call, "stride"),
                       .padding = same ? Padding::same() : Padding(list_of(call, "padding")),
                       .dilation = list_of(call, "dilation"),
                       .groups = attribute<Index>(call.attributes, "groups")})};
}

}  // namespace

Tensor convolution(const Tensor& x, const Tensor& filters, const Tensor& bias, const ConvolutionOptions& options) {
  if (filters.rank() != x.rank()) {
    fail("convolution: input {} and filters {} need the same number of axes", x.shape(), filters.shape());
  }
  const Shape stride = per_spatial_axis(caller, "stride", options.stride, 1, x.shape());
  const Shape dilation = per_spatial_axis(caller, "dilation", options.dilation, 1, x.shape());
  const Index channels = filters.size(0);
  if (bias.defined() && bias.shape() != Shape{channels}) {
    fail("convolution: bias {} does not fit filters {}: it must be [{}]", bias.shape(), filters.shape(), channels);
  }
  Tensor padded;
  if (options.padding.is_same()) {
    padded = pad_to_keep_size(x, filters.shape().from(2), stride, dilation);
  } else {
    const Shape cells = per_spatial_axis(caller, "padding", options.padding, 0, x.shape());
    padded = pad(x, cells, cells, 0);
  }
  const Tensor product = primitive::convolve(caller, padded, filters, stride, dilation, options.groups);
  return bias.defined() ? product + bias.reshape(along_axis(x.rank(), 1, channels)) : product;
}

Tensor convolution(const Tensor& x, const Tensor& filters, const ConvolutionOptions& options) {
  return convolution(x, filters, Tensor{}, options);
}

std::vector<Operator> convolution_entries() {
  return {{.name = "Conv",
           .aliases = {"Convolution"},
           .category = Category::layer,
           .help = "Slides learnt filters over 1 to 3 spatial axes",
           .attributes = {count_attribute("channels", "The number of output channels"),
                          kernel_attribute(),
                          stride_attribute("The distance between windows", {1}),
                          padding_attribute({"same"}),
                          dilation_attribute(),
                          {.name = "groups",
                           .type = AttributeType::integer,
                           .help = "The number of independent sets that the channels are split into",
                           .default_value = Index{1},
                           .low = 1,
                           .aliases = {"group"}},
                          bias_attribute()},
           .declare = declare_convolution,
           .apply = apply_convolution}};
}

}  // namespace weft
