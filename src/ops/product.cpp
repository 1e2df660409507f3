#include "weft/ops/product.h"

#include <cmath>
#include <string>

#include "core/fail.h"
#include "ir/shape_rules.h"
#include "ops/entry.h"
#include "ops/exact_product.h"
#include "ops/noted_call.h"
#include "ops/operands.h"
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

/// A matrix product in Einstein's notation.
struct MatrixAxes {
  MatrixAxes(std::string_view caller, const Shape& first, const Shape& second, const GemmOptions& options = {}) {
    if (first.empty() || second.empty()) {
      fail("{}: cannot multiply {} by {}: each needs at least one axis", caller, first, second);
    }
    const std::string row = first.rank() > 1 ? "r" : "";
    const std::string column = second.rank() > 1 ? "s" : "";
    a = batch_axes(first, second) + (options.transpose_a ? 'k' + row : row + 'k');
    b = batch_axes(second, first) + (options.transpose_b ? column + 'k' : 'k' + column);
    result = leading_letters(std::max(first.rank(), second.rank()) - 2) + row + column;
  }

  std::string a;
  std::string b;
  std::string result;
};

bool is_whole(double number) { return number == std::trunc(number) && std::abs(number) < 0x1p63; }

/// A negative factor wraps in an unsigned type.
Tensor scaled(const Tensor& x, double factor) {
  if (factor == 1) return x;
  const Tensor product = x * primitive::scalar(is_floating(x.dtype()) ? factor : std::abs(factor), x);
  return factor < 0 && !is_floating(x.dtype()) ? -product : product;
}

Tensors apply_gemm(const Call& call) {
  return {gemm(call.inputs[0], call.inputs[1], optional_at(call.inputs, 2),
               {.alpha = number_of(call, "alpha"),
                .beta = number_of(call, "beta"),
                .transpose_a = flag_of(call, "transA"),
                .transpose_b = flag_of(call, "transB")})};
}

Tensors apply_einsum(const Call& call) {
  return {einsum(word_of(call, "equation"), {call.inputs.begin(), call.inputs.end()})};
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  const MatrixAxes axes("matmul", a.shape(), b.shape());
  return contract_any("matmul", a, axes.a, b, axes.b, axes.result);
}

Tensor matmul_exactly(std::string_view caller, const Factor& a, const Factor& b) {
  const MatrixAxes axes(caller, a.values.shape(), b.values.shape());
  return contract_exactly(caller, a, axes.a, b, axes.b, axes.result);
}

Tensor gemm(const Tensor& a, const Tensor& b, const Tensor& c, const GemmOptions& options) {
  if (a.rank() < 2 || b.rank() < 2) {
    fail("gemm: cannot multiply {} by {}: each needs at least two axes", a.shape(), b.shape());
  }
  const MatrixAxes axes("gemm", a.shape(), b.shape(), options);
  DType type = promote(a.dtype(), b.dtype());
  if (c.defined()) type = promote(type, c.dtype());
  Tensor product;
  if (is_floating(type)) {
    const DType working = working_type(type);
    product = primitive::contract("gemm", a.to(working), axes.a, b.to(working), axes.b, axes.result);
  } else {
    const bool stays_whole = is_whole(options.alpha) && (!c.defined() || is_whole(options.beta));
    product = contract_exactly("gemm", {a}, axes.a, {b}, axes.b, axes.result);
    product = stays_whole ? product.to(DType::uint64) : product.to(type).to(widest_type(a.device()));
  }
  if (c.defined() && !ir::broadcasts_to(c.shape(), product.shape())) {
    fail("gemm: c {} must broadcast to the product's shape, {}", c.shape(), product.shape());
  }
  product = scaled(product, options.alpha);
  // As in BLAS, a zero beta hides whatever c holds.
  if (c.defined() && options.beta != 0) product = product + scaled(c.to(product.dtype()), options.beta);
  return product.to(type);
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (is_noting() && x.rank() == 2) return noted("Gemm", {x, weight, bias}, {{"transB", true}}).front();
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
      in_onnx({.name = "MatMul",
               .category = Category::arithmetic,
               .help = "The matrix product over the last two axes; the others broadcast",
               .inputs = {{"a"}, {"b"}},
               .apply = [](const Call& call) { return Tensors{matmul(call.inputs[0], call.inputs[1])}; }}),
      {.name = "Gemm",
       .category = Category::arithmetic,
       .help = "alpha times the matrix product of a and b, plus beta times c; axes before the last two broadcast",
       .inputs = {{"a"}, {"b"}, {"c", Port::Count::optional}},
       .attributes = {number_attribute("alpha", "The factor of the product", 1),
                      number_attribute("beta", "The factor of c", 1),
                      flag_attribute("transA", "Whether a's last two axes are swapped first", false),
                      flag_attribute("transB", "Whether b's last two axes are swapped first", false)},
       .onnx = OnnxForm{.attributes = {"alpha", "beta", "transA", "transB"}},
       .apply = apply_gemm},
      {.name = "Einsum",
       .category = Category::arithmetic,
       .help = "Sums of products in Einstein's notation",
       .inputs = {{"operands", Port::Count::one_or_more}},
       .attributes = {{.name = "equation",
                       .type = AttributeType::text,
                       .help = "A letter for each axis of each operand and of the result, as in ij,jk->ik",
                       .positional = true}},
       .onnx = OnnxForm{.attributes = {"equation"}},
       .apply = apply_einsum},
  };
}

}  // namespace weft
