#include <numbers>

#include "operators/case.h"

namespace weft {
namespace {

using enum DType;
using std::numbers::e;
using std::numbers::ln2;
using std::numbers::pi;
using std::numbers::sqrt3;

Case maps(const std::string& word, const std::vector<double>& from, const std::vector<double>& to) {
  return {word, {doubles(from)}, {doubles(to)}};
}

Case rounds(const std::string& word, const std::vector<double>& to) {
  return {.word = word,
          .inputs = {doubles({-2.5, -0.7, 0.5 - 0x1p-25, 0.5, 2.1, 3.5, 0x1p23 + 1, infinity})},
          .outputs = {doubles(to)},
          .differentiable = false};
}

const Cases functions("math", [] {
  const std::vector dividends{7.5, -7.5, 7.5, -7.5};
  const std::vector divisors{2., 2., -2., -2.};
  const std::vector whole_dividends{of(int8, {7, -7, 7, -7, -6, 5, -128}), of(int8, {3, 3, -3, -3, 3, 0, -1})};
  return std::vector<Case>{
      maps("Sqrt", {0.25, 9}, {0.5, 3}),
      maps("Exp", {0, 1, -ln2}, {1, e, 0.5}),
      maps("Expm1", {0, ln2}, {0, 1}),
      maps("Log", {1, e, 0.5}, {0, 1, -ln2}),
      maps("Log1p", {0, 1}, {0, ln2}),
      maps("Sin", {pi / 6, -pi / 3}, {0.5, -sqrt3 / 2}),
      maps("Cos", {pi / 6, -pi / 3}, {sqrt3 / 2, 0.5}),
      maps("Tan", {pi / 4, -pi / 3}, {1, -sqrt3}),
      maps("Asin", {0.5, -sqrt3 / 2}, {pi / 6, -pi / 3}),
      maps("Acos", {0.5, -0.5}, {pi / 3, 2 * pi / 3}),
      maps("Atan", {1, -sqrt3}, {pi / 4, -pi / 3}),
      // sinh(ln 2) = (2 − ½) / 2, and so on.
      maps("Sinh", {0, -ln2}, {0, -0.75}),
      maps("Cosh", {0, -ln2}, {1, 1.25}),
      maps("Asinh", {0, -0.75}, {0, -ln2}),
      maps("Acosh", {1.25, 2.125}, {ln2, 2 * ln2}),
      maps("Atanh", {0, -0.6}, {0, -ln2}),
      maps("Erf", {0, -1}, {0, -0.8427007929497149}),
      maps("Floor", {-1.5, 2.7}, {-2, 2}),
      maps("Ceil", {-1.5, 2.7}, {-1, 3}),
      {"ATanYX",
       {doubles({1, -1}, {2, 1}), doubles({1, 0, -1})},
       {doubles({pi / 4, pi / 2, 3 * pi / 4, -pi / 4, -pi / 2, -3 * pi / 4}, {2, 3})}},
      rounds("Round", {-2, -1, 0, 0, 2, 4, 0x1p23 + 1, infinity}),
      rounds("Round:mode=toward_zero", {-2, 0, 0, 0, 2, 3, 0x1p23 + 1, infinity}),
      rounds("Round:mode=toward_infinity", {-3, -1, 0, 1, 2, 4, 0x1p23 + 1, infinity}),
      {"Round:mode=toward_zero", {of(uint8, {3, 255})}, {of(uint8, {3, 255})}},
      {"Mod", whole_dividends, {of(int8, {1, 2, -2, -1, 0, 0, 0})}},
      {"Mod:fmod=1", whole_dividends, {of(int8, {1, -1, 1, -1, 0, 0, 0})}},
      {"Mod", {of(uint8, {200, 7}), of(uint8, {255})}, {of(uint8, {200, 7})}},
      {"ModulusFloor", {doubles(dividends), doubles(divisors)}, {doubles({1.5, 0.5, -0.5, -1.5})}},
      {"ModulusFloor", {of(float16, dividends), of(float16, divisors)}, {of(float16, {1.5, 0.5, -0.5, -1.5})}},
      {"ModulusTruncate", {doubles(dividends), doubles(divisors)}, {doubles({1.5, -1.5, 1.5, -1.5})}},
      // Going by way of the quotient would lose this one.
      {"ModulusTruncate", {of(float32, {0x1p40}), of(float32, {3})}, {of(float32, {1})}},

      {"Det", {doubles({0, 2, 3, 4, 1, 2, 3, 4}, {2, 2, 2})}, {doubles({-6, -2})}},
      {"Det", {doubles({0, 0, 0, 2, 0, 0, 3, 1, 5, 1, 0, 0, 1, 1, 1, 1}, {4, 4})}, {doubles({-24}, {})}},
      // These have ranks 2, 2, 1 and 0.
      {"Det",
       {doubles(
           {1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 0, 3, 5, 0, 7, 1, 1, 2, 4, 2, 4, 8, 1, 2, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0},
           {2, 2, 3, 3})},
       {doubles({0, 0, 0, 0}, {2, 2})}},
      {"Det", {of(float32, {1e30, 0, 0, 0, 1e30, 0, 0, 0, 1e-30}, {3, 3})}, {of(float32, {1e30}, {})}},
      {"Det", {doubles({-3}, {1, 1})}, {doubles({-3}, {})}},
      {"Det", {doubles({}, {2, 0, 0})}, {doubles({1, 1})}},
      {"Det", {doubles({}, {0, 2, 2})}, {doubles({})}},
      {.word = "Det", .inputs = {Tensor::ones({2, 3})}, .refusal = {"square", "[2, 3]"}},
  };
});

const Cases bits("bitwise", [] {
  const std::vector pair{of(uint8, {0b1100, 255}), of(uint8, {0b1010})};
  const std::vector shifted{of(uint8, {0b10010110}), of(uint8, {1, 7, 8, 200})};
  const Tensor six = doubles({1, 2, 3, 4, 5, 6});
  constexpr double ones = 0xffffffff;
  return std::vector<Case>{
      {"BitAnd", pair, {of(uint8, {0b1000, 0b1010})}},
      {"BitOr", pair, {of(uint8, {0b1110, 255})}},
      {"BitXor", pair, {of(uint8, {0b0110, 245})}},
      {"BitNot", {of(int16, {0, -6})}, {of(int16, {-1, 5})}},
      {"BitNot", {of(uint64, {1})}, {Tensor::from_values<std::uint64_t>({0xfffffffffffffffe}, {1})}},
      {"BitNot", {of(boolean, {0, 1})}, {of(boolean, {1, 0})}},
      {.word = "BitNot", .inputs = {six}, .refusal = {"bit_not", "integers", "float64"}},
      {.word = "BitAnd", .inputs = {six, six}, .refusal = {"bit_and", "integers", "float64"}},
      {"BitSL", shifted, {of(uint8, {0b00101100, 0, 0, 0})}},
      {"BitSR", shifted, {of(uint8, {0b01001011, 1, 0, 0})}},
      {"BitShift:direction=LEFT", shifted, {of(uint8, {0b00101100, 0, 0, 0})}},
      {"BitShift:direction=RIGHT", shifted, {of(uint8, {0b01001011, 1, 0, 0})}},
      {"BitCount", {of(int32, {0, 0b1011, -1})}, {of(uint8, {0, 3, 32})}},
      {"BitCount:dtype=uint32", {of(int8, {-128})}, {of(uint32, {1})}},

      {"BitCast:to=float32", {of(uint32, {0x3fc00000})}, {of(float32, {1.5})}},
      {"BitCast:to=int8", {of(uint8, {255})}, {of(int8, {-1})}},
      {.word = "BitCast:to=int8", .inputs = {of(float32, {1})}, .refusal = {"float32", "int8", "width"}},
      {"Reinterpret:to=uint8", {of(float32, {-1.5}, {})}, {of(uint8, {0, 0, 0xc0, 0xbf})}},
      {"Reinterpret:to=int32", {of(int8, {-2, -1, -1, -1, 1, 2, 0, 0}, {2, 4})}, {of(int32, {-2, 513}, {2, 1})}},
      {"Reinterpret:to=float64:shape=1", {of(uint16, {0, 0, 0, 0xc004}, {2, 2})}, {doubles({-2.5})}},
      {"Reinterpret:to=int16", {of(int64, {}, {0, 3})}, {of(int16, {}, {0, 12})}},
      {"Reinterpret:shape=3,2", {six}, {six.reshape({3, 2})}},
      {"Reinterpret:shape=3,2:strides=1,3", {six}, {doubles({1, 4, 2, 5, 3, 6}, {3, 2})}},
      {"Reinterpret:shape=2,2,2:strides=0,2,2", {six}, {doubles({1, 3, 3, 5, 1, 3, 3, 5}, {2, 2, 2})}},
      {.word = "Reinterpret:shape=5", .inputs = {six}, .refusal = {"48 bytes", "[5]"}},
      {.word = "Reinterpret:shape=4:strides=2", .inputs = {six}, .refusal = {"element 6", "only 6"}},
      {.word = "Reinterpret:shape=4:strides=1,1", .inputs = {six}, .refusal = {"each axis"}},
      {.word = "Reinterpret:to=int16", .inputs = {of(uint8, {1, 2}, {2, 1})}, .refusal = {"last axis", "give a shape"}},

      // The known answers of Random123, the library of Philox's authors.
      {"RandomGenerator:shape=4",
       {Tensor::zeros({1, 6}, uint32)},
       {of(uint32, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}), of(uint32, {1, 0, 0, 0, 0, 0}, {1, 6})}},
      {"RandomGenerator:shape=2,2",
       {of(uint32, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0})},
       {of(uint32, {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}, {2, 2})}},
      {"RandomGenerator:shape=3",
       {of(uint32, {ones, ones, ones, ones, ones, ones})},
       {of(uint32, {0x408f276d, 0x41c83b0e, 0xa20bc7c6}), of(uint32, {0, 0, 0, 0, ones, ones})}},
      {.word = "RandomGenerator:shape=4", .inputs = {six}, .refusal = {"six uint32", "float64"}},
  };
});

const Cases orders("orders", [] {
  const Tensor grid = doubles({1, 2, 3, 4, 0, 6}, {2, 3});
  const Tensor repeats = of(float32, {2, 1, 1, 3, 4, 3});
  // The first two overlap by 0.9 / 1.1, and the third, whose corners are the other way round, is apart.
  const Tensor boxes = of(float32, {0, 0, 1, 1, 0, 0.1, 1, 1.1, 6, 6, 5, 5}, {1, 3, 4});
  const Tensor scores = of(float32, {0.9, 0.8, 0.3, 0.1, 0.7, 0.7}, {1, 2, 3});
  const std::string suppress = "NonMaxSuppression:max_output_boxes_per_class=";
  return std::vector<Case>{
      {"TopK:2", {grid}, {doubles({3, 2, 6, 4}, {2, 2}), integers({2, 1, 2, 0}, {2, 2})}},
      {"TopK:1:axis=0:largest=0", {grid}, {doubles({1, 0, 3}, {1, 3}), integers({0, 1, 0}, {1, 3})}},
      {"TopK:4",
       {of(float32, {3, 1, not_a_number, 3, 4})},
       {of(float32, {not_a_number, 4, 3, 3}), integers({2, 4, 0, 3})}},
      {"TopK:0", {grid}, {doubles({}, {2, 0}), integers({}, {2, 0})}},
      {.word = "TopK:4", .inputs = {grid}, .refusal = {"top_k", "from 0 to 3", "not 4"}},
      {"Unique",
       {repeats},
       {of(float32, {1, 2, 3, 4}), integers({1, 0, 3, 4}), integers({1, 0, 0, 2, 3, 2}), integers({2, 1, 2, 1})}},
      {"Unique:sorted=0",
       {repeats},
       {of(float32, {2, 1, 3, 4}), integers({0, 1, 3, 4}), integers({0, 1, 1, 2, 3, 2}), integers({1, 2, 2, 1})}},
      {"Unique:axis=-1",
       {of(int8, {1, 1, 1, 5, -2, 5}, {2, 3})},
       {of(int8, {1, 1, -2, 5}, {2, 2}), integers({1, 0}), integers({1, 0, 1}), integers({1, 2})}},
      {"Unique", {of(float32, {not_a_number, 1, not_a_number})}, {of(float32, {1, not_a_number})}},
      {"Unique", {of(uint64, {0x1p63, 1})}, {of(uint64, {1, 0x1p63})}},
      {"Unique", {grid}, {doubles({0, 1, 2, 3, 4, 6})}},
      {"Unique", {doubles({})}, {doubles({}), integers({})}},

      {suppress + "3:iou_threshold=0.5", {boxes, scores}, {integers({0, 0, 0, 0, 0, 2, 0, 1, 1, 0, 1, 2}, {4, 3})}},
      {suppress + "2:iou_threshold=0.9:score_threshold=0.7", {boxes, scores}, {integers({0, 0, 0, 0, 0, 1}, {2, 3})}},
      // About their centres, the boxes overlap by a third. As corners they would by a half.
      {suppress + "2:iou_threshold=0.4:center_point_box=1",
       {of(float32, {0, 0, 2, 2, 1, 0, 2, 2}, {1, 2, 4}), of(float32, {1, 2}, {1, 1, 2})},
       {integers({0, 0, 1, 0, 0, 0}, {2, 3})}},
      {"NonMaxSuppression", {boxes, scores}, {integers({}, {0, 3})}},
      {.word = "NonMaxSuppression", .inputs = {scores, scores}, .refusal = {"[images, boxes, 4]", "[1, 2, 3]"}},
      {.word = "NonMaxSuppression:iou_threshold=2", .inputs = {boxes, scores}, .refusal = {"from 0 to 1"}},
  };
});

}  // namespace
}  // namespace weft
