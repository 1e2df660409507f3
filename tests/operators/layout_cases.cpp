#include <numeric>

#include "operators/case.h"
#include "tensor/known_values.h"
#include "weft/compile.h"
#include "weft/ops/source.h"

namespace weft {
namespace {

using enum DType;

constexpr Index highest = std::numeric_limits<Index>::max();
/// The first integer that a double rounds.
constexpr Index inexact = (Index{1} << 53) + 1;

/// 1, 2, 3, … in row-major order.
Tensor counting(const Shape& shape) {
  std::vector<double> values(shape.elements());
  std::iota(values.begin(), values.end(), 1);
  return doubles(values, shape);
}

const Cases sources("source", [] {
  const Tensor x = counting({2, 3});
  const auto whole = [](Index value) { return integers({value}, {}); };
  const auto number = [](double value) { return doubles({value}, {}); };
  return std::vector<Case>{
      {"Constant:2.5", {}, {of(float32, {2.5}, {})}},
      {"Constant:1,-inf,nan", {}, {of(float32, {1, -infinity, not_a_number})}},
      {"Constant:-2.7:2,1:type=int8", {}, {of(int8, {-2, -2}, {2, 1})}},
      {"Constant:0,3:type=bool", {}, {of(boolean, {0, 1})}},
      {"Constant:9007199254740993:2:type=int64", {}, {integers({inexact, inexact})}},
      {"Constant:9223372036854775807,1:type=int64", {}, {integers({highest, 1})}},
      {"Constant:value=:type=int64", {}, {integers({}, {0})}},
      {"Constant:1,2,3:2,2", {}, {}, {"Constant", "3 values", "[2, 2]"}},
      {.word = "Parameter:2,3", .inputs = {}, .outputs = {x}, .weights = {x}},
      {"ConstantOfShape:1,2", {}, {of(float32, {0, 0}, {1, 2})}},
      {"ConstantOfShape:shape=:value=7:type=int32", {}, {of(int32, {7}, {})}},
      {"ConstantOfShape:2:1,2", {}, {}, {"one number"}},
      {"Shape", {x}, {integers({2, 3})}},
      {"Shape:start=-2:end=-1", {counting({2, 3, 4})}, {integers({3})}},
      {"Shape:start=5:end=1", {x}, {integers({}, {0})}},
      {"Size", {x}, {whole(6)}},
      {"Range", {whole(10), whole(3), whole(-3)}, {integers({10, 7, 4})}},
      {"Range", {whole(inexact), whole(inexact + 2), whole(1)}, {integers({inexact, inexact + 1})}},
      {"Range", {whole(-highest), whole(highest), whole(highest)}, {integers({-highest, 0})}},
      {"Range", {whole(3), whole(1), whole(1)}, {integers({}, {0})}},
      {"Range", {number(1), number(2.2), number(0.5)}, {doubles({1, 1.5, 2})}},
      {"Range", {of(int16, {1}), of(int16, {4}), of(int16, {2})}, {of(int16, {1, 3})}},
      {"Range", {whole(0), whole(1), whole(0)}, {}, {"delta cannot be 0"}},
      {"Range", {number(0), number(infinity), number(1)}, {}, {"range", "2^40"}},
      {"EyeLike:k=1", {x}, {doubles({0, 1, 0, 0, 0, 1}, {2, 3})}},
      {"EyeLike:k=-1:dtype=bool", {x}, {of(boolean, {0, 0, 0, 1, 0, 0}, {2, 3})}},
      {"EyeLike", {counting({2})}, {}, {"a matrix", "[2]"}},
      {"DiagonalMatrix:2,3,2:-2.9:offset=-1:type=int32",
       {},
       {of(int32, {0, 0, -2, 0, 0, -2, 0, 0, -2, 0, 0, -2}, {2, 3, 2})}},
      {"DiagonalMatrix:1,2:offset=9223372036854775807", {}, {of(float32, {0, 0}, {1, 2})}},
      {"DiagonalMatrix:3", {}, {}, {"2 axes"}},
      {"Cast:int8", {of(float32, {-1.9, 1.9, 300, not_a_number})}, {of(int8, {-1, 1, 127, 0})}},
      {"Cast:uint8:saturate=0:round_mode=down", {integers({257, -1})}, {of(uint8, {1, 255})}},
      {"CastLike", {integers({0, -4}), of(boolean, {0})}, {of(boolean, {0, 1})}},
  };
});

const Cases shapes("layout", [] {
  const Tensor x = counting({2, 3});
  const Tensor depth = counting({1, 8, 1, 1});
  const Tensor by_cell = doubles({1, 3, 5, 7, 2, 4, 6, 8}, {1, 2, 2, 2});
  const Tensor wide = doubles({1, 3, 2, 4, 5, 7, 6, 8}, {1, 1, 2, 4});
  return std::vector<Case>{
      {"Flatten", {counting({2, 3, 2})}, {counting({2, 6})}},
      {"Flatten:0", {x}, {counting({1, 6})}},
      {"Flatten:2", {x}, {counting({6, 1})}},
      {"Flatten:-1", {counting({2, 3, 2})}, {counting({6, 2})}},
      {"Flatten:3", {x}, {}, {"no axis 3"}},
      {"Reshape:0,-1,1", {x}, {counting({2, 3, 1})}},
      {"Reshape:0,-1", {counting({0, 2, 3})}, {counting({0, 6})}},
      {"Reshape:3,0:allowzero=1", {counting({0, 2})}, {counting({3, 0})}},
      {"Reshape:shape=", {counting({1})}, {counting({})}},
      {"Reshape:0,-1:allowzero=1", {counting({0, 2})}, {}, {"both 0 and -1"}},
      {"Reshape:2,3,0", {x}, {}, {"no axis 2"}},
      {"Reshape:4,-1", {x}, {}, {"[2, 3]", "6 elements"}},
      {"Squeeze", {counting({1, 2, 1})}, {counting({2})}},
      {"Squeeze:-1", {counting({1, 2, 1})}, {counting({1, 2})}},
      {"Squeeze:0", {x}, {}, {"size 1"}},
      {"Unsqueeze:-1,0", {x}, {counting({1, 2, 3, 1})}},
      {"Unsqueeze:1,-3", {x}, {}, {"twice"}},
      {"Expand:2,1,2", {counting({2, 1})}, {doubles({1, 1, 2, 2, 1, 1, 2, 2}, {2, 2, 2})}},
      {"Expand:2", {x}, {}, {"expand", "[2, 3]"}},
      {"Tile:2,2", {counting({1, 2})}, {doubles({1, 2, 1, 2, 1, 2, 1, 2}, {2, 4})}},
      {"Tile:0,1", {x}, {counting({0, 3})}},
      {"Tile:2", {x}, {}, {"tile", "each axis"}},
      {"Tile:1,9223372036854775807", {x}, {}, {"too large"}},
      {"Transpose", {x}, {doubles({1, 4, 2, 5, 3, 6}, {3, 2})}},
      {"Transpose:2,0,1", {counting({1, 2, 2})}, {doubles({1, 3, 2, 4}, {2, 1, 2})}},
      {"Join:-1", {x, counting({2, 0}), counting({2, 1})}, {doubles({1, 2, 3, 1, 4, 5, 6, 2}, {2, 4})}},
      {"Stack:1", {doubles({1, 2}), doubles({3, 4})}, {doubles({1, 3, 2, 4}, {2, 2})}},
      {"DepthToSpace:2", {depth}, {by_cell}},
      {"DepthToSpace:2:mode=CRD", {depth}, {counting({1, 2, 2, 2})}},
      {"DepthToSpace:2", {counting({1, 4, 1, 2})}, {wide}},
      {"DepthToSpace:3", {depth}, {}, {"multiple of 9"}},
      {"DepthToSpace:4294967296", {depth}, {}, {"block size"}},
      {"SpaceToDepth:2", {by_cell}, {depth}},
      {"SpaceToDepth:2:mode=CRD", {counting({1, 2, 2, 2})}, {depth}},
      {"SpaceToDepth:2:mode=CRD", {wide}, {counting({1, 4, 1, 2})}},
      {"SpaceToDepth:2", {depth}, {}, {"multiples of the block size 2"}},
      {"Trilu", {x}, {doubles({1, 2, 3, 0, 5, 6}, {2, 3})}},
      {"Trilu:k=1:upper=0", {x}, {doubles({1, 2, 0, 4, 5, 6}, {2, 3})}},
      {"Trilu:k=1", {of(boolean, {1, 1, 1, 0}, {2, 1, 2})}, {of(boolean, {0, 1, 0, 0}, {2, 1, 2})}},
  };
});

const Cases slices("slicing", [] {
  const Tensor x = counting({2, 3});
  const Tensor line = counting({5});
  return std::vector<Case>{
      {"Slice:1,-2:2,1000", {x}, {doubles({5, 6}, {1, 2})}},
      {"Slice:0:9223372036854775807:-1:2", {x}, {doubles({1, 3, 4, 6}, {2, 2})}},
      {"Slice:9:-9223372036854775808:0:-2", {line}, {doubles({5, 3, 1})}},
      {"Slice:3:0:0:-9223372036854775808", {line}, {doubles({4})}},
      {"Slice:1:3:0:-1", {line}, {counting({0})}},
      {"Slice:-1:-9:0:-1", {counting({0})}, {counting({0})}},
      {"Slice:offsets=0,1:sizes=2,2:strides=-1,1", {x}, {doubles({5, 6, 2, 3}, {2, 2})}},
      {"Slice:offset=1:size=4:stride=-2", {line}, {doubles({5, 3})}},
      {"Slice:offset=2:size=4", {line}, {}, {"does not lie inside [5]"}},
      {"Slice:0:1:0:0", {line}, {}, {"no step can be 0"}},
      {"Slice:0,0:1,1:1,-1", {x}, {}, {"twice"}},
      {"Slice:0:1:size=1", {line}, {}, {"either"}},
      {"SliceGrad:2,4:offsets=1,0:sizes=1,4:strides=1,-2",
       {counting({1, 2})},
       {doubles({0, 0, 0, 0, 0, 2, 0, 1}, {2, 4})}},
      {"SliceGrad:5:1:5:0:3", {counting({2})}, {doubles({0, 1, 0, 0, 2})}},
      {"SliceGrad:5:1:5", {counting({2})}, {}, {"[2]", "[4]"}},
      {"Flip:0,-1", {x}, {doubles({6, 5, 4, 3, 2, 1}, {2, 3})}},
      {"Split:1:split=1,0,2", {x}, {doubles({1, 4}, {2, 1}), counting({2, 0}), doubles({2, 3, 5, 6}, {2, 2})}},
      {"Split:num_outputs=2", {line}, {doubles({1, 2, 3}), doubles({4, 5})}},
      {"Split", {line}, {}, {"either split or num_outputs"}},
      {"Split:split=2,2", {line}, {}, {"add up to 5"}},
  };
});

const Cases paddings("padding", [] {
  const Tensor x = counting({2, 3});
  const Tensor line = counting({3});
  return std::vector<Case>{
      {"Pad:1:0:9", {x}, {doubles({9, 1, 2, 3, 9, 4, 5, 6}, {2, 4})}},
      {"Pad:pads=0,-1,1,-1:value=7", {x}, {doubles({2, 5, 7}, {3, 1})}},
      {"Pad:pads=-2,1:axes=-1", {x}, {doubles({3, 0, 6, 0}, {2, 2})}},
      {"Pad:-5:3:8", {line}, {doubles({8})}},
      {"Pad:1:0:9007199254740993", {integers({4})}, {integers({inexact, 4})}},
      {"Padding:2:1:mode=edge", {line}, {doubles({1, 1, 1, 2, 3, 3})}},
      {"Pad:5:3:mode=reflect", {line}, {doubles({2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2})}},
      {"Pad:4:4:mode=symmetric", {line}, {doubles({3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1})}},
      {"Pad:4:1:mode=wrap", {line}, {doubles({3, 1, 2, 3, 1, 2, 3, 1})}},
      {"Pad:-1:2:mode=wrap", {line}, {doubles({2, 3, 2, 3})}},
      {"Pad:1,0:0,1:mode=reflect", {counting({1, 2})}, {doubles({1, 2, 1, 1, 2, 1}, {2, 3})}},
      {"Pad:1:0:mode=edge", {counting({0})}, {}, {"no cells left"}},
      {"Pad:-2:-2", {line}, {}, {"must leave"}},
      {"Pad:pads=1,1", {x}, {}, {"2 entries", "[2, 3]"}},
      {"Pad", {x}, {}, {"either"}},
      {"CenterCropPad:5,2", {x}, {doubles({0, 0, 1, 2, 4, 5, 0, 0, 0, 0}, {5, 2})}},
      {"CenterCropPad:1:axes=-1", {x}, {doubles({2, 5}, {2, 1})}},
      {"CenterCropPad:1", {x}, {}, {"each axis"}},
  };
});

TEST(Sources, ARangeOfShapesAndConstantsCompiles) {
  const auto positions = compile(
      [](const Tensor& x) { return range(Tensor::zeros({}, int64), shape_of(x, -1), Tensor::ones({}, int64)); });
  expect_close(positions(Tensor::zeros({2, 3})), integers({0, 1, 2}));
  expect_close(positions(Tensor::zeros({2})), integers({0, 1}));
  const auto of_data = compile([](const Tensor& x) { return range(x, x, x); });
  EXPECT_THROW(of_data(integers({1})), UnknownValuesError);
}

TEST(Sources, AParameterDeclaresItsWeight) {
  const Operator& entry = operator_named("Parameter");
  const auto declared = [&](Attributes given) {
    given.emplace("shape", std::vector<Index>{2, 3});
    return entry.weights({}, entry.complete(given)).at(0);
  };
  const Tensor trained = declared({{"centre", 5.0}, {"spread", 1.0}}).initial_value();
  EXPECT_TRUE(trained.tracks_gradients());
  EXPECT_EQ(trained.shape(), (Shape{2, 3}));
  EXPECT_THAT(trained.to_vector(), testing::Each(testing::FloatNear(5, 1)));
  EXPECT_EQ(declared({{"trainable", false}}).role, Weight::Role::buffer);
  EXPECT_EQ(declared({{"type", std::string("int32")}}).initial_value().dtype(), int32);
}

}  // namespace
}  // namespace weft
