#include "weft/ops/diagonal.h"

#include "core/fail.h"
#include "ops/positions.h"
#include "ops/settings.h"
#include "tensor/primitives.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

/// For the last two axes of `shape`: each column's number, and in each row the column that the diagonal crosses.
struct Crossing {
  Crossing(std::string_view caller, const Shape& shape, Index offset, const Tensor& like) {
    if (shape.rank() < 2) fail("{}: needs at least 2 axes, not the shape {}", caller, shape);
    const Index rows = shape[shape.rank() - 2];
    static_cast<void>(shape.elements());  // refuses a negative or absurd size
    // Floats compare and choose in one pass, and hold positions exactly up to 2^24.
    const DType type =
        like.dtype() == DType::float32 && rows + shape.back() <= Index{1} << 24 ? DType::float32 : DType::int64;
    columns = positions_from(like, 0, shape.back()).to(type);
    diagonal = positions_from(like, std::clamp(offset, -rows, shape.back()), rows).to(type).unsqueeze(1);
  }

  Tensor columns, diagonal;
};

Tensor only_where(const Tensor& kept, const Tensor& x) { return where(kept, x, primitive::scalar(0, x)); }

Tensor on_diagonal(std::string_view caller, const Shape& shape, Index offset, const Tensor& value) {
  const Crossing crossing(caller, shape, offset, value);
  return only_where(equal(crossing.columns, crossing.diagonal), value).broadcast_to(shape).contiguous();
}

Tensors apply_diagonal_matrix(const Call& call) {
  const Tensor value = tensor_of("DiagonalMatrix", value_of(call.attributes, "value"), {}, type_of(call, "type"));
  return {on_diagonal("DiagonalMatrix", list_of(call, "shape"), integer_of(call, "offset"), value)};
}

Tensors apply_eye_like(const Call& call) {
  const Tensor& x = call.inputs[0];
  if (x.rank() != 2) fail("EyeLike: needs a matrix, not the shape {}", x.shape());
  const DeviceScope scope(x.device());
  return {diagonal_matrix(x.shape(), {.offset = integer_of(call, "k"), .type = type_or(call, "dtype", x.dtype())})};
}

Tensors apply_triangle(const Call& call) {
  return {(flag_of(call, "upper") ? upper_triangle : lower_triangle)(call.inputs[0], integer_of(call, "k"))};
}

}  // namespace

Tensor diagonal_matrix(const Shape& shape, const DiagonalOptions& options) {
  return on_diagonal("diagonal_matrix", shape, options.offset, Tensor::from_scalar(options.value, {}, options.type));
}

Tensor upper_triangle(const Tensor& x, Index offset) {
  const Crossing crossing("upper_triangle", x.shape(), offset, x);
  return only_where(crossing.diagonal <= crossing.columns, x);
}

Tensor lower_triangle(const Tensor& x, Index offset) {
  const Crossing crossing("lower_triangle", x.shape(), offset, x);
  return only_where(crossing.columns <= crossing.diagonal, x);
}

std::vector<Operator> diagonal_entries() {
  constexpr std::string_view offset_help = "How far the diagonal lies above the main one";
  return {
      {.name = "DiagonalMatrix",
       .category = Category::source,
       .help = "Zeros but for a value on one diagonal of the last two axes",
       .inputs = {},
       .attributes = {shape_attribute(), integer_attribute("offset", offset_help, 0),
                      elements_attribute("value", "What the diagonal holds; an integer type truncates it", 1),
                      type_attribute("type", "The type of the elements", DType::float32)},
       .apply = apply_diagonal_matrix},
      {.name = "EyeLike",
       .category = Category::source,
       .help = "A matrix of the input's shape, with ones on one diagonal and zeros elsewhere",
       .attributes = {integer_attribute("k", offset_help, 0),
                      optional(type_attribute("dtype", "The result's type; by default the input's", DType::float32))},
       .onnx = OnnxForm{.attributes = {"dtype", "k"}},
       .apply = apply_eye_like},
      {.name = "Trilu",
       .category = Category::layout,
       .help = "Keeps a triangle of the last two axes, its diagonal included, and zeroes the rest",
       .attributes = {integer_attribute("k", offset_help, 0),
                      flag_attribute("upper", "Whether the triangle above the diagonal is kept", true)},
       .onnx = OnnxForm{.inputs = {"x", "k"}, .attributes = {"upper"}},
       .apply = apply_triangle},
  };
}

}  // namespace weft
