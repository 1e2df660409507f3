#include "weft/ops/product.h"

#include <string>

#include "core/fail.h"
#include "ops/entry.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"

namespace weft {
namespace {

// Letters for batch axes: those that reach the result, and those of size 1 that broadcast.
constexpr std::string_view batch_letters = "abcdefghij";
constexpr std::string_view stretched_letters = "ABCDEFGHIJ";
static_assert(batch_letters.size() >= max_rank && stretched_letters.size() >= max_rank);

/// The letters of the axes of `shape` before its last two, aligned on the right with those of `other`.
std::string batch_axes(const Shape& shape, const Shape& other) {
  const int rank = std::max(shape.rank(), other.rank());
  std::string letters;
  for (int axis = 0; axis < shape.rank() - 2; ++axis) {
    const int twin = axis + other.rank() - shape.rank();
    const bool stretched = shape[axis] == 1 && twin >= 0 && other[twin] != 1;
    letters += (stretched ? stretched_letters : batch_letters)[static_cast<std::size_t>(axis + rank - shape.rank())];
  }
  return letters;
}

std::string leading_letters(int count) {
  return std::string(batch_letters.substr(0, static_cast<std::size_t>(std::max(count, 0))));
}

std::vector<Weight> declare_dense(const Shape& input, const Attributes& attributes) {
  if (input.rank() < 2) fail("Dense: input {} needs a batch axis and an axis of features", input);
  return weight_and_bias({attribute<Index>(attributes, "outputs"), input.back()}, attributes);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) {
    fail("matmul: cannot multiply {} by {}: each needs at least one axis", a.shape(), b.shape());
  }
  const std::string row = a.rank() > 1 ? "r" : "";
  const std::string column = b.rank() > 1 ? "s" : "";
  return primitive::contract("matmul", a, batch_axes(a.shape(), b.shape()) + row + 'k', b,
                             batch_axes(b.shape(), a.shape()) + 'k' + column,
                             leading_letters(std::max(a.rank(), b.rank()) - 2) + row + column);
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (x.rank() == 0 || weight.rank() != 2 || x.shape().back() != weight.size(1)) {
    fail("linear: input {} does not fit weight {}: they must be [..., in] and [out, in]", x.shape(), weight.shape());
  }
  if (bias.defined() && bias.shape() != Shape{weight.size(0)}) {
    fail("linear: bias {} does not fit weight {}: it must be [{}]", bias.shape(), weight.shape(), weight.size(0));
  }
  const std::string rows = leading_letters(x.rank() - 1);
  const Tensor product = primitive::contract("linear", x, rows + 'k', weight, "ok", rows + 'o');
  return bias.defined() ? product + bias : product;
}

std::vector<Operator> product_entries() {
  return {
      {.name = "Dense",
       .aliases = {"FullyConnected"},
       .category = Category::layer,
       .help = "A fully connected layer over the last axis",
       .attributes = {count_attribute("outputs", "The number of output features"), bias_attribute()},
       .declare = declare_dense,
       .apply =
           [](const Call& call) {
             return Tensors{linear(call.inputs[0], optional_at(call.weights, 0), optional_at(call.weights, 1))};
           }},
      {.name = "MatMul",
       .category = Category::arithmetic,
       .help = "The matrix product over the last two axes; the others broadcast",
       .inputs = {{"a"}, {"b"}},
       .apply = [](const Call& call) { return Tensors{matmul(call.inputs[0], call.inputs[1])}; }},
  };
}

}  // namespace weft
