#include "weft/ops/pooling.h"

#include <limits>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/window.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

/// Checked settings, with an entry for each spatial axis.
class Pooling {
 public:
  Pooling(std::string_view caller, const Shape& input, const Shape& size, const MaxPoolOptions& options)
      : caller_(caller),
        size_(per_spatial_axis(caller, "window", size, 1, input)),
        stride_(options.stride.empty() ? size_ : per_spatial_axis(caller, "stride", options.stride, 1, input)),
        padding_(per_spatial_axis(caller, "padding", options.padding, 0, input)),
        dilation_(per_spatial_axis(caller, "dilation", options.dilation, 1, input)) {
    for (int axis = 0; axis < size_.rank(); ++axis) {
      if (padding_[axis] > size_[axis] / 2) {
        fail("{}: padding {} may be at most half of the window {}", caller, padding_, size_);
      }
    }
  }

  Tensor operator()(Reduction reduction, const Tensor& x, double outside) const {
    return primitive::pool(caller_, reduction, pad(x, padding_, padding_, outside), size_, stride_, dilation_);
  }

  Index cells() const { return size_.elements(); }

 private:
  std::string_view caller_;
  Shape size_;
  Shape stride_;
  Shape padding_;
  Shape dilation_;
};

Tensors apply_max_pool(const Call& call) {
  return {max_pool(
      call.inputs[0], list_of(call, "kernel"),
      {.stride = list_of(call, "stride"), .padding = list_of(call, "padding"), .dilation = list_of(call, "dilation")})};
}

Tensors apply_average_pool(const Call& call) {
  return {average_pool(call.inputs[0], list_of(call, "kernel"),
                       {.stride = list_of(call, "stride"),
                        .padding = list_of(call, "padding"),
                        .count_padding = attribute<bool>(call.attributes, "count_include_pad")})};
}

}  // namespace

Tensor max_pool(const Tensor& x, const Integers& size, const MaxPoolOptions& options) {
  const Pooling pooling("max_pool", x.shape(), size, options);
  return pooling(Reduction::maximum, x.to(floating_type(x.dtype())), -std::numeric_limits<double>::infinity());
}

Tensor average_pool(const Tensor& x, const Integers& size, const AveragePoolOptions& options) {
  const Pooling pooling("average_pool", x.shape(), size, {.stride = options.stride, .padding = options.padding});
  return in_working_type(x, [&](const Tensor& wide) {
    const Tensor sums = pooling(Reduction::sum, wide, 0);
    if (options.count_padding) return sums * (1 / static_cast<double>(pooling.cells()));
    Shape plane = x.shape();
    plane[0] = plane[1] = 1;
    return sums / pooling(Reduction::sum, primitive::scalar(1, wide).broadcast_to(plane), 0);
  });
}

std::vector<Operator> pooling_entries() {
  const Attribute stride = stride_attribute("The distance between windows; the window's size if empty", {});
  return {
      {.name = "MaxPool",
       .aliases = {"MaxPooling"},
       .category = Category::pooling,
       .help = "The largest element of each window",
       .attributes = {kernel_attribute(), stride, padding_attribute(), dilation_attribute()},
       .apply = apply_max_pool},
      {.name = "AveragePool",
       .aliases = {"AvgPool", "AveragePooling"},
       .category = Category::pooling,
       .help = "The mean of each window",
       .attributes = {kernel_attribute(), stride, padding_attribute(),
                      flag_attribute("count_include_pad", "Whether padded cells count in the divisor",
                                     AveragePoolOptions{}.count_padding)},
       .apply = apply_average_pool},
  };
}

}  // namespace weft
