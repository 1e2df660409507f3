#include "weft/ops/unpooling.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/window.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

/// The position along `axis` of the elements with these row-major numbers. Along the first, it may be past the end.
Tensor position_in(const Shape& shape, int axis, const Tensor& numbers) {
  const Tensor steps = quotient(numbers, shape.from(axis + 1).elements());
  return axis == 0 ? steps : map_operands(Function::remainder, steps, shape[axis]);
}

/// `indices` as numbers in `shape`, whether they count in it or in `least`, which fits in its corner.
Tensor renumbered(const Tensor& indices, const Shape& least, const Shape& shape, const Sliding& window) {
  Tensor moved = primitive::scalar(0, indices);
  Tensor is_in_window = primitive::scalar(1, indices).to(DType::boolean);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    moved = moved * shape[axis] + position_in(least, axis, indices);
    const Index count = indices.size(axis);
    const Tensor first = axis < 2 ? Tensor::arange(count) : window.cells(axis - 2, count).slice(0, 0, 1);
    const Tensor depth = position_in(shape, axis, indices) - first.reshape(along_axis(shape.rank(), axis, count));
    is_in_window = is_in_window * (depth >= 0) * (depth < (axis < 2 ? 1 : window.size[axis - 2]));
  }
  return where(min(is_in_window), indices, moved);
}

Tensors apply_max_unpool(const Call& call) {
  return {max_unpool(call.inputs[0], call.inputs[1], list_of(call, "kernel"),
                     {list_of(call, "stride"), padding_of("MaxUnpool", call), list_of(call, "output_shape")})};
}

Tensors apply_fold(const Call& call) {
  return {fold_columns(call.inputs[0], list_of(call, "image_shape"), list_of(call, "block_shape"),
                       {list_of(call, "stride"), padding_of("Col2Im", call), list_of(call, "dilation")})};
}

}  // namespace

Tensor max_unpool(const Tensor& x, const Tensor& indices, const Integers& size, const MaxUnpoolOptions& options) {
  constexpr std::string_view caller = "max_unpool";
  if (indices.shape() != x.shape() || !is_integer(indices.dtype())) {
    fail("{}: {} indices {} must be integers in the shape of input {}", caller, indices.dtype(), indices.shape(),
         x.shape());
  }
  if (options.padding.is_same()) fail("{}: the padding must be given in cells", caller);
  const Sliding window(caller, x.shape(), size, options.stride.empty() ? size : options.stride, options.padding, {1});
  Shape least = x.shape();
  for (int axis = 0; axis < window.axes(); ++axis) {
    least[axis + 2] =
        (least[axis + 2] - 1) * window.stride[axis] + window.size[axis] - window.before[axis] - window.after[axis];
  }
  const Shape shape = options.output_shape.empty() ? least : options.output_shape;
  if (shape.rank() != x.rank() || shape[0] != x.size(0) || shape[1] != x.size(1) || std::ranges::min(shape) < 0) {
    fail("{}: a result of {} does not suit input {}: it needs the same rank, batch and channels, and no negative size",
         caller, shape, x.shape());
  }
  Tensor places = indices.to(DType::int64);
  if (least != shape && x.elements() > 0 && std::ranges::min(least) > 0 &&
      std::ranges::equal(least, shape, std::less_equal{})) {
    places = renumbered(places, least, shape, window);
  }
  // As unsigned numbers, the negative ones are too large as well.
  primitive::require(places.to(DType::uint64) < shape.elements(),
                     fmt::format("{}: an index lies outside the result {}", caller, shape));
  return primitive::put(x, places, shape.elements()).reshape(shape);
}

Tensor fold_columns(const Tensor& columns, const Shape& image, const Integers& size, const FoldOptions& options) {
  constexpr std::string_view caller = "fold_columns";
  if (columns.rank() != 3 || image.empty() || image.rank() > 3 || std::ranges::min(image) < 0 ||
      std::ranges::max(image) > max_elements) {
    fail("{}: needs columns [N, C * cells, windows] and 1 to 3 sizes for the image, not {} and {}", caller,
         columns.shape(), image);
  }
  const Shape plane = with_leading(1, 1, image);
  const Sliding window(caller, plane, size, options.stride, options.padding, options.dilation);
  const Shape counts = window.counts(caller, plane);
  const Index cells = window.size.elements();
  if (columns.size(1) % cells != 0 || columns.size(2) != counts.elements()) {
    fail("{}: columns {} must be [N, C * {}, {}] for windows of {} in an image of {}", caller, columns.shape(), cells,
         counts.elements(), window.size, image);
  }
  const Shape padded = window.padded(plane).from(2);
  Tensor places;
  for (int axis = 0; axis < window.axes(); ++axis) {
    const Tensor along = window.cells_of_all(axis, counts) + window.before[axis];
    places = axis == 0 ? along : places * padded[axis] + along;
  }
  const Index channels = columns.size(1) / cells;
  const Tensor windows = columns.reshape({columns.size(0), channels, cells, counts.elements()});
  Tensor result = primitive::scatter(Reduction::sum, windows, places, 2, padded.elements())
                      .reshape(with_leading(columns.size(0), channels, padded));
  for (int axis = 0; axis < window.axes(); ++axis) {
    result = result.slice(axis + 2, window.before[axis], window.before[axis] + image[axis]);
  }
  return result;
}

std::vector<Operator> unpooling_entries() {
  return {
      {.name = "MaxUnpool",
       .category = Category::pooling,
       .help = "Puts MaxPool's results back at their indices, among zeros; where several meet, the last stays",
       .inputs = {{"x"}, {"indices"}},
       .attributes = {kernel_attribute(),
                      stride_attribute("The distance between windows; the window's size if empty", {}),
                      pads_attribute(),
                      integers_attribute("output_shape",
                                         "The result's shape; indices count in it if all then lie in their windows",
                                         0)},
       .onnx = OnnxForm{.inputs = {"x", "indices", "output_shape"},
                        .attributes = {"kernel_shape", "pads", "strides"},
                        .defaults = {{"stride", std::vector<Index>{1}}}},
       .apply = apply_max_unpool},
      {.name = "Col2Im",
       .category = Category::image,
       .help = "Adds up the windows in columns [N, C * cells, windows] in an image of 1 to 3 axes",
       .attributes = {required(integers_attribute("image_shape", "The image's spatial sizes", 0)),
                      required(integers_attribute("block_shape", "The window's size", 1)), stride_attribute(),
                      pads_attribute(), dilation_attribute()},
       .onnx = OnnxForm{.inputs = {"x", "image_shape", "block_shape"}, .attributes = {"dilations", "pads", "strides"}},
       .apply = apply_fold},
  };
}

}  // namespace weft
