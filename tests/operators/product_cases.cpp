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

const Cases products("product", matrix_cases);

}  // namespace
}  // namespace weft
