#include "core/fail.h"
#include "ops/normalizing.h"
#include "ops/operands.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/normalization.h"
#include "weft/ops/reduction.h"

// The normalizations that divide by a norm of an element's neighbours, and learn nothing.
namespace weft {
namespace {

/// The sum of the `size` elements around each one along `axis`.
Tensor window_sums(const Tensor& x, int axis, Index size) {
  const Index length = x.size(axis);
  // Further out there are only zeros.
  const Index before = std::min((size - 1) / 2, length - 1);
  const Index after = std::min(size / 2, length - 1);
  const Index inner = x.shape().from(axis + 1).elements();
  const Tensor lines = x.reshape({x.size(0), -1, length, inner});
  const Tensor padded = primitive::pad(lines, {0, 0, before, 0}, {0, 0, after, 0});
  return primitive::pool("local_response_norm", Reduction::sum, padded, {before + 1 + after, 1}, {1, 1}, {1, 1})
      .reshape(x.shape());
}

Tensors apply_local_response(const Call& call) {
  return {local_response_norm(call.inputs[0], integer_of(call, "size"),
                              {.alpha = number_of(call, "alpha"),
                               .beta = number_of(call, "beta"),
                               .bias = number_of(call, "bias"),
                               .across_channels = flag_of(call, "cross_channel")})};
}

}  // namespace

Tensor lp_normalize(const Tensor& x, Index order, int axis) {
  if (order != 1 && order != 2) fail("lp_normalize: the order p must be 1 or 2, not {}", order);
  axis = resolve_axis("lp_normalize", axis, x.shape());
  return in_working_type(x, [&](const Tensor& wide) {
    const Tensor norm = (order == 1 ? l1_norm : l2_norm)(wide, axis, {.keep_dims = true});
    return wide / where(equal(norm, 0), 1, norm);
  });
}

Tensor local_response_norm(const Tensor& x, Index size, const LocalResponseOptions& options) {
  (options.across_channels ? check_channels : check_spatial)("local_response_norm", x.shape());
  if (size < 1) fail("local_response_norm: the size must be at least 1, not {}", size);
  return in_working_type(x, [&](const Tensor& wide) {
    if (wide.elements() == 0) return wide;
    Tensor sums = square(wide);
    double share = options.alpha;
    const auto [first, end] = options.across_channels ? std::pair(1, 2) : std::pair(2, x.rank());
    for (int axis = first; axis < end; ++axis) {
      sums = window_sums(sums, axis, size);
      share /= static_cast<double>(size);
    }
    return wide * pow(affine(sums, share, options.bias), -options.beta);
  });
}

std::vector<Operator> rescaling_entries() {
  constexpr LocalResponseOptions defaults;
  return {
      {.name = "LpNormalization",
       .category = Category::normalization,
       .help = "Divides each line along an axis by its norm; a line of zeros stays as it is",
       .attributes = {axis_attribute("The axis that the lines run along", -1),
                      integer_attribute("p", "The norm's order, 1 or 2", 2)},
       .onnx = OnnxForm{.attributes = {"axis", "p"}},
       .apply =
           [](const Call& call) {
             return Tensors{lp_normalize(call.inputs[0], integer_of(call, "p"), axis_of(call))};
           }},
      {.name = "LRN",
       .aliases = {"LocalResponseNormalization"},
       .category = Category::normalization,
       .help = "x / (bias + alpha m)^beta, where m is the mean square of a window, with zeros past the ends",
       .attributes = {count_attribute("size", "The window's length; an even one reaches further forwards"),
                      number_attribute("alpha", "The weight of the mean square", defaults.alpha),
                      number_attribute("beta", "The exponent", defaults.beta),
                      number_attribute("bias", "What is added before the power", defaults.bias),
                      flag_attribute("cross_channel",
                                     "Whether the window runs across channels, or along each spatial axis", true)},
       .onnx = OnnxForm{.attributes = {"alpha", "beta", "bias", "size"}},
       .apply = apply_local_response},
  };
}

}  // namespace weft
