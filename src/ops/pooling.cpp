#include "weft/ops/pooling.h"

#include <limits>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/noted_call.h"
#include "ops/operands.h"
#include "ops/window.h"
#include "tensor/primitives.h"
#include "tensor/window_primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/math.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

constexpr double lowest = -std::numeric_limits<double>::infinity();

/// Whether a float that the window kernels take on every device holds all values of this type.
bool fits_in_floats(DType type) { return is_floating(type) || size_of(type) <= 2; }

/// A window over one shape, whose last place may reach past the padding.
class Pooling {
 public:
  Pooling(std::string_view caller, const Shape& input, const Shape& size, const MaxPoolOptions& options)
      : caller_(caller),
        input_(input),
        asked_(caller, input, size, options.stride.empty() ? size : options.stride, options.padding, options.dilation),
        window_(asked_) {
    for (int axis = 0; axis < window_.axes(); ++axis) {
      if (options.padding.kind() == Padding::Kind::even && window_.before[axis] > window_.size[axis] / 2) {
        fail("{}: padding {} may be at most half of the window {}", caller, window_.before, window_.size);
      }
      const Index stride = window_.stride[axis];
      const Index end = window_.before[axis] + input[axis + 2];
      const Index room = end + window_.after[axis] - window_.reach(axis);
      if (!options.round_up || room <= -stride || end == 0) continue;
      const Index last_start = std::min(round_up(room, stride), round_up(end, stride) - stride);
      window_.after[axis] = std::max<Index>(last_start + window_.reach(axis) - end, 0);
    }
  }

  Tensor sums(const Tensor& x) const { return pool(Reduction::sum, padded(x, 0)); }

  Tensor means(const Tensor& x, bool count_padding) const {
    const bool overhangs = !std::ranges::equal(window_.after, asked_.after, std::less_equal{});
    const Tensor totals = sums(x);
    if (count_padding && !overhangs) return totals * (1 / static_cast<double>(window_.size.elements()));
    const Tensor ones = primitive::scalar(1, x).broadcast_to(with_leading(1, 1, input_.from(2)));
    if (!count_padding) return totals / maximum(sums(ones), 1);
    Shape counted = asked_.after;
    Shape past = window_.after;
    for (int axis = 0; axis < window_.axes(); ++axis) {
      counted[axis] = std::min(counted[axis], past[axis]);
      past[axis] -= counted[axis];
    }
    const Tensor cells = pad(pad(ones, window_.before, counted, 1), Shape::filled(window_.axes(), 0), past, 0);
    return totals / pool(Reduction::sum, cells);
  }

  Tensor maxima(const Tensor& x) const {
    if (!fits_in_floats(x.dtype())) return max(unfolded(x), -1);
    return pool(Reduction::maximum, padded(x.to(floating_type(x.dtype())), lowest)).to(x.dtype());
  }

  Tensor indices(const Tensor& x, bool column_major) const {
    Tensor choice = fits_in_floats(x.dtype())
                        ? primitive::pool_choice(caller_, padded(x.detached().to(working_type(x.dtype())), lowest),
                                                 window_.size, window_.stride, window_.dilation)
                        : argmax(unfolded(x), -1);
    const Shape plane = input_.from(2);
    Tensor index = (Tensor::arange(input_[0] * input_[1]) * plane.elements())
                       .reshape(with_leading(input_[0], input_[1], Shape::filled(plane.rank(), 1)));
    for (int axis = plane.rank() - 1; axis >= 0; --axis) {
      const Tensor cells = real_cells(axis);
      const Tensor rest = quotient(choice, window_.size[axis]);
      const Index count = cells.size(1);
      const Tensor entry = (choice - rest * window_.size[axis]) * count +
                           Tensor::arange(count).reshape(along_axis(x.rank(), axis + 2, count));
      const Index step =
          column_major ? plane.elements() / plane.from(axis).elements() : plane.from(axis + 1).elements();
      index = index + gather(cells.reshape({-1}), entry) * step;
      choice = rest;
    }
    return index;
  }

 private:
  Tensor padded(const Tensor& x, double outside) const { return pad(x, window_.before, window_.after, outside); }

  Tensor pool(Reduction reduction, const Tensor& x) const {
    return primitive::pool(caller_, reduction, x, window_.size, window_.stride, window_.dilation);
  }

  /// `Sliding::cells`, with the window's nearest real cell in the place of padding, which changes no maximum.
  Tensor real_cells(int axis) const {
    const Index length = input_[axis + 2];
    const Index dilation = window_.dilation[axis];
    const Tensor cells = window_.cells(axis, window_.counts(caller_, input_)[axis]);
    const auto whole_steps = [&](const Tensor& gap) {
      return quotient(maximum(gap, 0) + (dilation - 1), dilation) * dilation;
    };
    const Tensor real = cells + whole_steps(-cells) - whole_steps(cells - (length - 1));
    const Tensor is_in_window = (real >= cells.slice(0, 0, 1)) * (real <= cells.slice(0, -1, cells.size(0)));
    const std::string fault =
        fmt::format("{}: a window of {} holds only padding of input {}: use less padding or dilation", caller_,
                    window_.size, input_);
    if (length == 0) fail("{}", fault);
    primitive::require(is_in_window * (real >= 0) * (real < length), fault);
    return clamp(real, 0, length - 1);
  }

  /// x with each window's cells along a new last axis.
  Tensor unfolded(Tensor x) const {
    Shape order{0, 1};
    for (int axis = window_.axes() - 1; axis >= 0; --axis) {
      x = gather(x, real_cells(axis), axis + 2);
      order.insert(2, 2 * axis + 3);
    }
    for (int axis = 0; axis < window_.axes(); ++axis) order.push_back(2 * axis + 2);
    Shape shape = with_leading(input_[0], input_[1], window_.counts(caller_, input_));
    shape.push_back(window_.size.elements());
    return x.permute(order).reshape(shape);
  }

  std::string_view caller_;
  Shape input_;
  Sliding asked_;
  Sliding window_;
};

/// The p-norms of the groups that `add_up` sums.
template <class Sum>
Tensor norms(std::string_view caller, const Tensor& x, Index p, const Sum& add_up) {
  if (p < 1) fail("{}: p must be at least 1, not {}", caller, p);
  return in_working_type(x, [&](const Tensor& wide) {
    if (p == 1) return add_up(abs(wide));
    const Tensor total = add_up(p == 2 ? square(wide) : pow(abs(wide), p));
    // A root is infinitely steep at zero.
    const Tensor is_zero = equal(total, 0);
    const Tensor safe = where(is_zero, 1, total);
    return where(is_zero, 0, p == 2 ? sqrt(safe) : pow(safe, 1 / static_cast<double>(p)));
  });
}

MaxPoolOptions options_of(std::string_view name, const Call& call) {
  return {list_of(call, "stride"), padding_of(name, call), list_of(call, "dilation"), flag_of(call, "ceil_mode")};
}

/// `more`, and the attributes that `options_of` reads.
Attributes attributes_of(const Shape& size, const MaxPoolOptions& options, Attributes more = {}) {
  more.insert({{"kernel", list_value(size)},
               {"stride", list_value(options.stride)},
               {"dilation", list_value(options.dilation)},
               {"ceil_mode", options.round_up}});
  return with_padding(std::move(more), options.padding);
}

Tensors apply_max_pool(const Call& call) {
  const MaxPoolOptions options = options_of("MaxPool", call);
  const Shape size = list_of(call, "kernel");
  Tensors results{max_pool(call.inputs[0], size, options)};
  if (call.wanted > 1)
    results.push_back(max_pool_indices(call.inputs[0], size, options, flag_of(call, "storage_order")));
  return results;
}

Tensors apply_average_pool(const Call& call) {
  const auto [stride, padding, dilation, rounds_up] = options_of("AveragePool", call);
  return {average_pool(call.inputs[0], list_of(call, "kernel"),
                       {stride, padding, flag_of(call, "count_include_pad"), dilation, rounds_up})};
}

Tensors apply_lp_pool(const Call& call) {
  return {lp_pool(call.inputs[0], integer_of(call, "p"), list_of(call, "kernel"), options_of("LpPool", call))};
}

/// `entry`, with the window's attributes before its own one, and its form in ONNX.
Operator windowed(Operator entry, Attributes onnx_defaults = {}) {
  onnx_defaults["stride"] = std::vector<Index>{1};
  entry.onnx = {
      .attributes = {"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "strides", entry.attributes[0].name},
      .defaults = std::move(onnx_defaults)};
  entry.attributes.insert(
      entry.attributes.begin(),
      {kernel_attribute(), stride_attribute("The distance between windows; the window's size if empty", {}),
       padding_attribute(), dilation_attribute(), pads_attribute(), auto_pad_attribute(),
       flag_attribute("ceil_mode", "Whether a last window may overhang, if it starts before the input's end", false)});
  return entry;
}

}  // namespace

Tensor max_pool(const Tensor& x, const Integers& size, const MaxPoolOptions& options) {
  if (is_noting()) return noted("MaxPool", {x}, attributes_of(size, options)).front();
  return Pooling("max_pool", x.shape(), size, options).maxima(x);
}

Tensor max_pool_indices(const Tensor& x, const Integers& size, const MaxPoolOptions& options, bool column_major) {
  return Pooling("max_pool", x.shape(), size, options).indices(x, column_major);
}

Tensor average_pool(const Tensor& x, const Integers& size, const AveragePoolOptions& options) {
  const MaxPoolOptions window{options.stride, options.padding, options.dilation, options.round_up};
  if (is_noting()) {
    return noted("AveragePool", {x}, attributes_of(size, window, {{"count_include_pad", options.count_padding}}))
        .front();
  }
  const Pooling pooling("average_pool", x.shape(), size, window);
  return in_working_type(x, [&](const Tensor& wide) { return pooling.means(wide, options.count_padding); });
}

Tensor lp_pool(const Tensor& x, Index p, const Integers& size, const LpPoolOptions& options) {
  const Pooling pooling("lp_pool", x.shape(), size, options);
  return norms("lp_pool", x, p, [&](const Tensor& powers) { return pooling.sums(powers); });
}

Tensor global_max_pool(const Tensor& x) {
  return max(x, spatial_axes("global_max_pool", x.shape()), {.keep_dims = true});
}

Tensor global_average_pool(const Tensor& x) {
  if (is_noting()) return noted("GlobalAveragePool", {x}).front();
  return mean(x, spatial_axes("global_average_pool", x.shape()), {.keep_dims = true});
}

Tensor global_lp_pool(const Tensor& x, Index p) {
  const Shape axes = spatial_axes("global_lp_pool", x.shape());
  return norms("global_lp_pool", x, p, [&](const Tensor& powers) { return sum(powers, axes, {.keep_dims = true}); });
}

std::vector<Operator> pooling_entries() {
  constexpr Category category = Category::pooling;
  const Attribute order = integer_attribute("p", "The order of the norm", 2, 1);
  return {
      windowed({.name = "MaxPool",
                .aliases = {"MaxPooling"},
                .category = category,
                .help = "The largest element of each window, and the first one's place in the whole flattened input",
                .outputs = {{"y"}, {"indices", Port::Count::optional}},
                .attributes = {flag_attribute("storage_order", "Whether indices count the spatial axes column-major",
                                              false)},
                .apply = apply_max_pool}),
      windowed({.name = "AveragePool",
                .aliases = {"AvgPool", "AveragePooling"},
                .category = category,
                .help = "The mean of each window",
                .attributes = {flag_attribute("count_include_pad", "Whether padded cells count in the divisor",
                                              AveragePoolOptions{}.count_padding)},
                .apply = apply_average_pool},
               {{"count_include_pad", false}}),
      windowed({.name = "LpPool",
                .aliases = {"LpPooling"},
                .category = category,
                .help = "The p-norm of each window",
                .attributes = {order},
                .apply = apply_lp_pool}),
      in_onnx(unary_entry(category, "GlobalMaxPool", {}, global_max_pool, "The largest element of each channel")),
      in_onnx(unary_entry(category, "GlobalAveragePool", {"GlobalAvgPool"}, global_average_pool,
                          "The mean of each channel")),
      {.name = "GlobalLpPool",
       .category = category,
       .help = "The p-norm of each channel",
       .attributes = {order},
       .onnx = OnnxForm{.attributes = {"p"}},
       .apply = [](const Call& call) { return Tensors{global_lp_pool(call.inputs[0], integer_of(call, "p"))}; }},
  };
}

}  // namespace weft
