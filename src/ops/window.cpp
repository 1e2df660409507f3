#include "ops/window.h"

#include "core/fail.h"
#include "ir/shape_rules.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "weft/ops/arithmetic.h"

namespace weft {
namespace {

// Keeps products of sizes, strides and dilations far from overflow.
constexpr Index most_cells = Index{1} << 20;

Attribute cells_attribute(std::string_view name, std::string_view help, Index least) {
  return {.name = name,
          .type = AttributeType::integers,
          .help = help,
          .default_value = std::vector<Index>{least},
          .low = static_cast<double>(least),
          .high = most_cells};
}

}  // namespace

Shape per_spatial_axis(std::string_view caller, std::string_view what, const Shape& values, Index least,
                       const Shape& input) {
  const int axes = input.rank() - 2;
  if (axes < 1 || axes > 3) {
    fail("{}: input {} needs a batch axis, a channel axis and 1 to 3 spatial axes", caller, input);
  }
  if (values.rank() != 1 && values.rank() != axes) {
    fail("{}: {} {} has {} entries, but input {} has {} spatial axes", caller, what, values, values.rank(), input,
         axes);
  }
  if (std::ranges::any_of(values, [&](Index value) { return value < least || value > most_cells; })) {
    fail("{}: {} {} must be from {} to {}", caller, what, values, least, most_cells);
  }
  return values.rank() == 1 ? Shape::filled(axes, values[0]) : values;
}

Sliding::Sliding(std::string_view caller, const Shape& input, const Shape& sizes, const Shape& strides,
                 const Padding& padding, const Shape& dilations)
    : size(per_spatial_axis(caller, "window", sizes, 1, input)),
      stride(per_spatial_axis(caller, "stride", strides, 1, input)),
      dilation(per_spatial_axis(caller, "dilation", dilations, 1, input)) {
  if (padding.is_same()) {
    for (int axis = 0; axis < axes(); ++axis) {
      const Index length = input[axis + 2];
      const Index total =
          std::max<Index>((divide_up(length, stride[axis]) - 1) * stride[axis] + reach(axis) - length, 0);
      before.push_back(padding.kind() == Padding::Kind::same ? total / 2 : total - total / 2);
      after.push_back(total - before.back());
    }
  } else if (padding.kind() == Padding::Kind::uneven) {
    if (padding.rank() != 2 * axes()) {
      fail("{}: pads {} needs {} entries for input {}: the start of each spatial axis, then the end of each", caller,
           Shape(padding), 2 * axes(), input);
    }
    for (int axis = 0; axis < axes(); ++axis) before.push_back(padding[axis]);
    before = per_spatial_axis(caller, "padding", before, 0, input);
    after = per_spatial_axis(caller, "padding", padding.from(axes()), 0, input);
  } else {
    before = after = per_spatial_axis(caller, "padding", padding, 0, input);
  }
}

Shape Sliding::padded(const Shape& input) const {
  return ir::padded_shape(input, with_leading(0, 0, before), with_leading(0, 0, after));
}

Shape Sliding::counts(std::string_view caller, const Shape& input) const {
  return ir::pooled_shape(caller, {size, stride, dilation}, padded(input)).from(2);
}

Tensor Sliding::cells(int axis, Index count) const {
  return (Tensor::arange(size[axis]) * dilation[axis] - before[axis]).unsqueeze(1) +
         Tensor::arange(count) * stride[axis];
}

Tensor Sliding::cells_of_all(int axis, const Shape& counts) const {
  Shape all = size;
  for (const Index count : counts) all.push_back(count);
  Shape own = along_axis(all.rank(), axis, size[axis]);
  own[axes() + axis] = counts[axis];
  return cells(axis, counts[axis]).reshape(own).broadcast_to(all).reshape({size.elements(), counts.elements()});
}

Shape spatial_axes(std::string_view caller, const Shape& input) {
  if (input.rank() < 3) fail("{}: input {} needs a batch axis, a channel axis and spatial axes", caller, input);
  Shape axes;
  for (int axis = 2; axis < input.rank(); ++axis) axes.push_back(axis);
  return axes;
}

Shape with_leading(Index first, Index second, Shape spatial) {
  spatial.insert(0, second);
  spatial.insert(0, first);
  return spatial;
}

Tensor with_channel_bias(std::string_view caller, const Tensor& result, const Tensor& bias, const Shape& filters) {
  if (!bias.defined()) return result;
  const Shape spread = along_axis(result.rank(), 1, result.size(1));
  if (bias.shape() != Shape{spread[1]} && bias.shape() != spread) {
    fail("{}: bias {} does not fit filters {}: it must be [{}] or {}", caller, bias.shape(), filters, spread[1],
         spread);
  }
  return result + bias.reshape(spread);
}

Attribute kernel_attribute() {
  Attribute kernel = cells_attribute("kernel", "The window's size, for all spatial axes or for each", 1);
  kernel.default_value.reset();
  kernel.positional = true;
  kernel.aliases = {"kernel_size", "kernel_shape", "size"};
  return kernel;
}

Attribute stride_attribute(std::string_view help, const std::vector<Index>& default_value) {
  Attribute stride = cells_attribute("stride", help, 1);
  stride.default_value = default_value;
  stride.aliases = {"strides"};
  return stride;
}

Attribute padding_attribute() {
  Attribute padding = cells_attribute("padding", "The cells added on both sides of each spatial axis", 0);
  padding.words = {"same"};
  padding.aliases = {"pad"};
  return padding;
}

Attribute dilation_attribute() {
  Attribute dilation = cells_attribute("dilation", "The distance between a window's cells", 1);
  dilation.aliases = {"dilations"};
  return dilation;
}

Attribute groups_attribute() {
  Attribute groups =
      integer_attribute("groups", "The number of independent sets that the channels are split into", 1, 1);
  groups.aliases = {"group"};
  return groups;
}

Attribute pads_attribute() {
  return optional(
      cells_attribute("pads", "Uneven padding: the cells before each spatial axis, then those after each", 0));
}

Attribute auto_pad_attribute() {
  return word_attribute("auto_pad",
                        "Overrides the padding: SAME puts an odd cell at the UPPER or LOWER end; VALID is none",
                        {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
}

Padding padding_of(std::string_view caller, const Call& call) {
  if (has(call, "auto_pad") && word_of(call, "auto_pad") != "NOTSET") {
    if (word_of(call, "auto_pad") == "VALID") return 0;
    return word_of(call, "auto_pad") == "SAME_UPPER" ? Padding::same() : Padding::same_lower();
  }
  Padding even = 0;
  if (has(call, "padding")) {
    const bool same = std::holds_alternative<std::string>(value_of(call.attributes, "padding"));
    even = same ? Padding::same() : Padding(list_of(call, "padding"));
  }
  if (!has(call, "pads") || integers_of(call, "pads").empty()) return even;
  if (even.is_same() || std::ranges::any_of(even, [](Index cells) { return cells != 0; })) {
    fail("{}: both padding and pads are given: keep one", caller);
  }
  return Padding::uneven(list_of(call, "pads"));
}

Attributes with_padding(Attributes attributes, const Padding& padding) {
  const std::vector<Index> cells(padding.begin(), padding.end());
  switch (padding.kind()) {
    case Padding::Kind::even: attributes.emplace("padding", cells); break;
    case Padding::Kind::uneven: attributes.emplace("pads", cells); break;
    case Padding::Kind::same: attributes.emplace("padding", "same"); break;
    case Padding::Kind::same_lower: attributes.emplace("auto_pad", "SAME_LOWER"); break;
  }
  return attributes;
}

void check_filter_rank(std::string_view caller, const Shape& input, const Shape& filters) {
  if (filters.rank() != input.rank() || input.rank() < 3) {
    fail("{}: input {} and filters {} need the same number of axes: two, and then 1 to 3 spatial ones", caller, input,
         filters);
  }
}

void check_kernel(std::string_view caller, const Call& call, const Shape& filters) {
  if (has(call, "kernel") &&
      per_spatial_axis(caller, "kernel", list_of(call, "kernel"), 1, filters) != filters.from(2)) {
    fail("{}: kernel {} is not the size of the weight {}: correct it or leave it out", caller, list_of(call, "kernel"),
         filters);
  }
}

}  // namespace weft
