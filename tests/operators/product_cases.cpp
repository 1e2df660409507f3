#include "operators/case.h"

namespace weft {
namespace {

using enum DType;

std::vector<Case> matrix_cases() {
  const Tensor a = doubles({1, 2, 3, 4, 5, 6}, {2, 3});
  const Tensor b = doubles({1, 0, -1, 2, 0, 1}, {3, 2});
  const Tensor square = doubles({1, 2, 3, 4}, {2, 2});
  constexpr Index large = (Index{1} << 61) + 1;
  return {
      {.word = "Dense:2",
       .inputs = {a},
       .outputs = {doubles({-1, 7, -1, 16}, {2, 2})},
       .weights = {doubles({1, 0, -1, 0, 2, 1}, {2, 3}), doubles({1, 0})}},
      {"MatMul", {a, b}, {doubles({-1, 7, -1, 16}, {2, 2})}},
      {"MatMul", {a.to(int32), b.to(int32)}, {of(int32, {-1, 7, -1, 16}, {2, 2})}},
      {"MatMul", {integers({large, -large, 7}), integers({3, 1, -1})}, {integers({2 * large - 7}, {})}},
      {"MatMul", {of(uint32, {4294967295, 2}), of(uint32, {4294967295, 3})}, {of(uint32, {7}, {})}},
      {"MatMul", {of(int32, {}, {2, 0}), of(int32, {}, {0, 1})}, {of(int32, {0, 0}, {2, 1})}},
      {.word = "MatMul", .inputs = {a.to(int32), a.to(int32)}, .refusal = {"matmul", "[2, 3]", "inner"}},
      {"Gemm", {a, b}, {doubles({-1, 7, -1, 16}, {2, 2})}},
      {"Gemm:alpha=2:beta=0.5", {a, b, doubles({2, 4})}, {doubles({-1, 16, -1, 34}, {2, 2})}},
      {"Gemm:transA=true:transB=true", {b, a}, {doubles({-1, -1, 7, 16}, {2, 2})}},
      {"Gemm:transB=true",
       {doubles({1, 2, 3, 4}, {2, 1, 1, 2}), square.reshape({1, 1, 2, 2}), doubles({10, 20}, {2, 1, 1, 1})},
       {doubles({15, 21, 31, 45}, {2, 1, 1, 2})}},
      {"Gemm:alpha=-2:beta=3",
       {a.to(int32), b.to(int32), of(int32, {-1}, {})},
       {of(int32, {-1, -17, -1, -35}, {2, 2})}},
      {"Gemm:alpha=0.5", {a.to(int64), b.to(int64)}, {integers({0, 3, 0, 8}, {2, 2})}},
      // Rounding the product first would give 2048 + 1 = 2048.
      {"Gemm",
       {of(float16, {2048, 1}, {1, 2}), of(float16, {1, 1}, {2, 1}), of(float16, {1})},
       {of(float16, {2050}, {1, 1})}},
      {.word = "Gemm", .inputs = {a, b, doubles({1, 2, 3})}, .refusal = {"gemm", "[3]", "[2, 2]"}},
      {.word = "Gemm", .inputs = {a, doubles({1, 2, 3})}, .refusal = {"gemm", "two axes"}},

      {"Einsum:ij,jk->ki", {a, b}, {doubles({-1, -1, 7, 16}, {2, 2})}},
      {"Einsum:ji", {a}, {doubles({1, 4, 2, 5, 3, 6}, {3, 2})}},
      {"Einsum:ii", {square}, {doubles({5}, {})}},
      {"Einsum:iji->ji", {doubles({1, 2, 3, 4, 5, 6, 7, 8}, {2, 2, 2})}, {doubles({1, 6, 3, 8}, {2, 2})}},
      {"Einsum:iii->i", {of(int8, {1, 2, 3, 4, 5, 6, 7, 8}, {2, 2, 2})}, {of(int8, {1, 8})}},
      {"Einsum:ij, jk, k -> i", {a, b, doubles({1, 2})}, {doubles({13, 31})}},
      {"Einsum:ij,jk,k", {a.to(int64), b.to(int64), integers({1, 2})}, {integers({13, 31})}},
      {"Einsum:...i,...i", {a.reshape({2, 1, 3}), a}, {doubles({14, 32, 32, 77}, {2, 2})}},
      {"Einsum:ij,k->k", {a, doubles({1, -1})}, {doubles({21, -21})}},
      {"Einsum:,->", {doubles({2}, {}), doubles({3}, {})}, {doubles({6}, {})}},
      {"Einsum:ii->", {doubles({}, {0, 0})}, {doubles({0}, {})}},
      {.word = "Einsum:ij,jk", .inputs = {a}, .refusal = {"einsum", "2 operands"}},
      {.word = "Einsum:ijk", .inputs = {a}, .refusal = {"ijk", "[2, 3]"}},
      {.word = "Einsum:ij,jk", .inputs = {a, a}, .refusal = {"j in", "3 and 2"}},
      {.word = "Einsum:ii", .inputs = {a}, .refusal = {"one size"}},
      {.word = "Einsum:ij->k", .inputs = {a}, .refusal = {"result", "k"}},
      {.word = "Einsum:i.j", .inputs = {a}, .refusal = {"only letters"}},
  };
}

/// 1001 terms of 255 · 255, whose sum is odd and past 2^24.
Case long_sum(const std::string& word, const Shape& factors, const Shape& result) {
  const Tensor full = Tensor::from_scalar(255, factors, uint8);
  return {word, {full, full}, {of(int32, {1001 * 255 * 255}, result)}};
}

std::vector<Case> quantization_cases() {
  const Tensor x = doubles({1, 3, 5, -1000, 1000, 8}, {2, 3});
  const Tensor bytes = of(uint8, {0, 1, 2, 3, 4, 255}, {2, 3});
  const Tensor two = doubles({2}, {});
  const Tensor one = of(uint8, {1}, {});
  const Tensor image = of(uint8, {1, 2, 3}, {1, 1, 3});
  const Tensor filters = of(int8, {1, 2, -1, 5}, {2, 1, 2});
  return {
      {"QuantizeLinear", {x, two, one}, {of(uint8, {1, 3, 3, 0, 255, 5}, {2, 3})}},
      {"QuantizeLinear:axis=0", {x, doubles({1, 4}), of(int8, {-1, 1})}, {of(int8, {0, 2, 4, -128, 127, 3}, {2, 3})}},
      {"QuantizeLinear:block_size=2:output_dtype=int16",
       {x, doubles({1, 5, 10, 2}, {2, 2})},
       {of(int16, {1, 3, 1, -100, 100, 4}, {2, 3})}},
      {"QuantizeLinear", {x, x, bytes}, {of(uint8, {1, 2, 3, 4, 5, 255}, {2, 3})}},
      {"QuantizeLinear:precision=float16:output_dtype=int16", {doubles({4098}), two}, {of(int16, {2048})}},
      {.word = "QuantizeLinear", .inputs = {x, doubles({1, 2})}, .refusal = {"[2]", "[3] for axis 1"}},
      {.word = "QuantizeLinear:block_size=2", .inputs = {x, x}, .refusal = {"must be [2, 2]"}},
      {.word = "QuantizeLinear:output_dtype=int8", .inputs = {x, two, one}, .refusal = {"is uint8", "type, int8"}},
      {"DequantizeLinear", {bytes, two, one}, {doubles({-2, 0, 2, 4, 6, 508}, {2, 3})}},
      {"DequantizeLinear", {bytes, doubles({1, 10, -1})}, {doubles({0, 10, -2, 3, 40, -255}, {2, 3})}},
      {"DequantizeLinear",
       {bytes, x, of(uint8, {1, 0, 0, 3, 5, 255}, {2, 3})},
       {doubles({-1, 3, 10, 0, -1000, 0}, {2, 3})}},
      {"DequantizeLinear:output_dtype=float16", {of(int32, {100000}), doubles({0.5})}, {of(float16, {50000})}},
      {.word = "DequantizeLinear", .inputs = {x, two}, .refusal = {"integers", "float64"}},

      {"Dequantize", {bytes}, {bytes.to(float32)}},
      {"Dequantize",
       {of(int8, {1, 2, 3, 4, 5, 6, 7, 8}, {2, 4}), doubles({1, 10}, {1, 2}), of(int8, {1, -1}, {1, 2})},
       {doubles({0, 1, 40, 50, 4, 5, 80, 90}, {2, 4})}},
      {"Dequantize:packed=true",
       {of(uint8, {0x21, 0xF8}, {1, 2}), doubles({1, 2}, {1, 2}), of(uint8, {0x80})},
       {doubles({1, 2, 0, 14}, {1, 4})}},
      // −113 is 0x8F.
      {"Dequantize:packed=true:shape=3", {of(int8, {-113, 0x07}), two}, {doubles({-2, -16, 14})}},
      {.word = "Dequantize", .inputs = {bytes, doubles({1, 2}, {1, 2})}, .refusal = {"[1, 2]", "divide"}},
      {.word = "Dequantize:packed=true:shape=3", .inputs = {bytes}, .refusal = {"takes 2 elements"}},

      {"DynamicQuantizeLinear", {doubles({-10, 7.2, 500})}, {of(uint8, {0, 9, 255}), two, of(uint8, {5}, {})}},
      {"DynamicQuantizeLinear", {of(float32, {0, 0})}, {of(uint8, {0, 0}), of(float32, {1}, {}), of(uint8, {0}, {})}},

      {"MatMulInteger", {bytes, of(int8, {1, -1, 2}), of(uint8, {1, 3}), of(int8, {1})}, {of(int32, {1, 250})}},
      long_sum("MatMulInteger", {1001}, {}),
      {.word = "MatMulInteger",
       .inputs = {bytes, bytes.transpose(), of(uint8, {1, 2, 3})},
       .refusal = {"[3]", "2 for axis 0"}},
      // The sums are 2, 252, 252 and 64529.
      {"QLinearMatMul",
       {bytes, doubles({1, 0.5}), one, bytes.transpose(), doubles({1, 0.25}), one, two, one},
       {of(uint8, {2, 33, 64, 255}, {2, 2})}},

      {"ConvolutionInteger:pads=1,0",
       {image, filters, of(uint8, {3}), of(int8, {0, 1})},
       {of(int32, {-4, -4, -1, -8, 0, 2}, {1, 2, 3})}},
      long_sum("ConvInteger", {1, 143, 7}, {1, 1, 1}),
      // With the bias, the sums are 12, 15, 1 and 5.
      {"QuantizedLinearConvolution",
       {image, two, one, filters, doubles({1, 3}, {1, 2, 1}), of(int8, {0}), doubles({4}), of(int8, {-1}),
        of(int32, {10, -4})},
       {of(int8, {5, 7, 1, 7}, {1, 2, 2})}},
  };
}

const Cases products("product", matrix_cases);
const Cases quantization("quantization", quantization_cases);

}  // namespace
}  // namespace weft
