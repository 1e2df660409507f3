#include "operators/case.h"
#include "weft/compile.h"
#include "weft/ops/indexing.h"
#include "weft/ops/sampling.h"
#include "weft/random.h"

namespace weft {
namespace {

using enum DType;

Tensor one_to_six(const Shape& shape = {2, 3}) { return doubles({1, 2, 3, 4, 5, 6}, shape); }

const Cases gathers("indexing", [] {
  const Tensor x = one_to_six();
  return std::vector<Case>{
      {"Gather:1", {x, of(int32, {-1, 0, 2, -3}, {2, 2})}, {doubles({3, 1, 3, 1, 6, 4, 6, 4}, {2, 2, 2})}},
      {"Gather", {x, integers({1}, {})}, {doubles({4, 5, 6})}},
      {"Gather:1:index_dimensions=1", {x, of(uint32, {2, 0}, {1, 2})}, {doubles({3, 1, 6, 4}, {2, 2})}},
      {"Gather:1:index_dimensions=0", {x, integers({2}, {1, 1})}, {doubles({3, 6}, {1, 2})}},
      {"Gather:1:index_dimensions=2", {one_to_six({1, 6}), integers({5, 0}, {2, 1})}, {doubles({6, 1}, {2, 1})}},
      {"Gather:index_dimensions=1", {x, integers({0, 1}, {2, 1})}, {}, {"[2, 1]", "size 1"}},
      {"Gather", {x, integers({-3})}, {}, {"an index is outside"}},
      {"Gather", {x, integers({-1}).to(uint64)}, {}, {"an index is outside"}},
      {"Gather", {x, doubles({0})}, {}, {"integers", "float64"}},
      {"GatherElements:1", {x, integers({2, 2, -3, 1}, {2, 2})}, {doubles({3, 3, 4, 5}, {2, 2})}},
      {"GatherElemends", {x, integers({1, 0, 1, 1, 0, 0}, {3, 2})}, {doubles({4, 2, 4, 5, 1, 2}, {3, 2})}},
      {"GatherElements", {x, integers({}, {0, 3})}, {doubles({}, {0, 3})}},
      {"GatherElements:1", {x, integers({3}, {1, 1})}, {}, {"outside axis 1 of [2, 3]"}},
      {"GatherElements", {x, integers({0, 0, 0, 0}, {1, 4})}, {}, {"[1, 4]", "no larger"}},
      {"GatherND", {x, integers({1, 0, -2, -1}, {2, 2})}, {doubles({4, 3})}},
      {"GatherND", {x, integers({1})}, {doubles({4, 5, 6})}},
      {"GatherND:batch_dims=1", {x, integers({2, 0, 1, 1}, {2, 2, 1})}, {doubles({3, 1, 5, 5}, {2, 2})}},
      {"GatherND:input_dimensions=2:index_dimensions=2",
       {one_to_six({1, 2, 3}), integers({1, 2, 0, 1}, {1, 2, 2})},
       {doubles({6, 2}, {1, 1, 2})}},
      {"GatherND", {x, integers({0, 3})}, {}, {"outside the sizes [2, 3]"}},
      {"GatherND", {x, integers({0, 0, 0})}, {}, {"gather_nd", "[3]"}},
      {"OneHot:3", {integers({2, 0})}, {of(float32, {0, 0, 1, 1, 0, 0}, {2, 3})}},
      {"OneHot:classes=3", {integers({-1})}, {}, {"0 to 2"}},
      {"OneHot:2:0", {of(float32, {1.9, -2, 2}), doubles({5, 7})}, {doubles({5, 7, 5, 7, 5, 5}, {2, 3})}},
      {"OneHot:3:1:keep_rank=1",
       {integers({-1, -4}, {2, 1}), of(uint8, {1, 9}, {1, 2})},
       {of(uint8, {1, 1, 9, 1, 1, 1}, {2, 3})}},
      {"OneHot:3", {integers({0}), doubles({1})}, {}, {"off and on"}},
      {"ReverseSequence", {one_to_six({3, 2}), integers({3, 2})}, {doubles({5, 4, 3, 2, 1, 6}, {3, 2})}},
      {"ReverseSequence:batch_axis=0:time_axis=1",
       {one_to_six({1, 3, 2}), integers({2})},
       {doubles({3, 4, 1, 2, 5, 6}, {1, 3, 2})}},
      {"ReverseSequence", {x, integers({0, 1, 3})}, {}, {"outside 0 to 2"}},
      {"ReverseSequence:batch_axis=0", {x, integers({1, 1})}, {}, {"the other 1"}},
      {"ReverseSubsequences:1", {x, of(uint32, {2, 9}, {2, 1})}, {doubles({2, 1, 3, 6, 5, 4}, {2, 3})}},
      {"ReverseSubsequences", {x, integers({0, 2, 1}, {1, 3})}, {doubles({1, 5, 3, 4, 2, 6}, {2, 3})}},
      {"ReverseSubsequences", {x, integers({-1})}, {}, {"negative"}},
      {"ReverseSubsequences", {x, integers({1, 1}, {2, 1})}, {}, {"[2, 1]", "[1, 3]"}},
  };
});

const Cases scatters("scatter", [] {
  const Tensor x = one_to_six();
  const Tensor twice = integers({2, -1, 0, 1}, {2, 2});
  const Tensor updates = doubles({10, 20, -1, 7}, {2, 2});
  return std::vector<Case>{
      {"ScatterElements:1", {x, twice, updates}, {doubles({1, 2, 20, -1, 7, 6}, {2, 3})}},
      {"ScatterElements:1:reduction=add", {x, twice, updates}, {doubles({1, 2, 33, 3, 12, 6}, {2, 3})}},
      {"ScatterElements:1:reduction=mul", {x, twice, updates}, {doubles({1, 2, 600, -4, 35, 6}, {2, 3})}},
      {"ScatterElements:1:reduction=max", {x, twice, updates}, {doubles({1, 2, 20, 4, 7, 6}, {2, 3})}},
      {"ScatterElements:1:reduction=min", {x, twice, updates}, {doubles({1, 2, 3, -1, 5, 6}, {2, 3})}},
      {"ScatterElements:reduction=max",
       {of(float32, {-infinity, 0}), integers({1}), of(float32, {2})},
       {of(float32, {-infinity, 2})}},
      {"ScatterElements", {x, integers({}, {0, 3}), doubles({}, {0, 3})}, {x}},
      {"ScatterElements", {x, twice, updates}, {}, {"outside axis 0"}},
      {"ScatterElements:1", {x, twice, x}, {}, {"same shape"}},
      {"ScatterND", {x, integers({1, -1}, {2, 1}), x}, {x}},
      {"ScatterND", {of(boolean, {1, 0}), integers({0}), of(boolean, {0}, {})}, {of(boolean, {0, 0})}},
      {"ScatterND:reduction=add",
       {x, integers({1, 0, 1, 0}, {2, 2}), doubles({10, 20})},
       {doubles({1, 2, 3, 34, 5, 6}, {2, 3})}},
      {"ScatterND", {x, integers({0, 3}), doubles({1}, {})}, {}, {"outside the sizes"}},
      {"ScatterND", {x, integers({0}), doubles({1, 2})}, {}, {"need updates [3]"}},
      {"TensorScatter:1", {x, updates}, {doubles({10, 20, 3, -1, 7, 6}, {2, 3})}},
      {"TensorScatter:1", {x, updates, integers({1, 0})}, {doubles({1, 10, 20, -1, 7, 6}, {2, 3})}},
      {"TensorScatter:mode=circular",
       {one_to_six({1, 3, 2}), updates.unsqueeze(0), integers({5})},
       {doubles({-1, 7, 3, 4, 10, 20}, {1, 3, 2})}},
      {"TensorScatter:1", {x, updates, integers({2, 0})}, {}, {"outside 0 to 1"}},
      {"TensorScatter", {x, x}, {}, {"is the batch"}},
  };
});

const Cases selections("selection", [] {
  const Tensor x = one_to_six();
  const Tensor sparse = of(float32, {0, 3, -0.0, not_a_number, 0, -1}, {2, 3});
  return std::vector<Case>{
      {"Compress:-1", {x, of(boolean, {1, 0, 1})}, {doubles({1, 3, 4, 6}, {2, 2})}},
      {"Compress", {x, of(boolean, {0, 1, 0, 1})}, {doubles({2, 4})}},
      {"Compress:0", {x, of(boolean, {0})}, {doubles({}, {0, 3})}},
      {"Compress:0", {x, of(boolean, {0, 0, 1})}, {}, {"position 2"}},
      {"NonZero", {sparse}, {integers({0, 1, 1, 1, 0, 2}, {2, 3})}},
      {"NonZero", {integers({5}, {})}, {integers({}, {0, 1})}},
      {"NonZeroCoordinates", {sparse}, {of(uint32, {3}), of(uint32, {0, 1, 1, 0, 1, 2, 0, 0, 0, 0, 0, 0}, {6, 2})}},
      {"NonZeroCoordinates", {integers({}, {0, 2})}, {of(uint32, {0}), of(uint32, {}, {0, 2})}},
  };
});

/// These leave nothing to chance. The distributions have tests of their own.
const Cases draws("sampling", [] {
  const Tensor pair = of(float32, {0, 1});
  return std::vector<Case>{
      {"RandomUniform:2:3:3", {}, {of(float32, {3, 3})}},
      {"RandomUniform:2:3:1", {}, {}, {"3 to 1"}},
      {"RandomNormal:2:4:0:seed=0.5:dtype=float16", {}, {of(float16, {4, 4})}},
      {"RandomUniformLike:3:3", {pair}, {of(float32, {3, 3})}},
      {"RandomUniformLike", {integers({1})}, {}, {"int64"}},
      {"RandomNormalLike:4:0:dtype=float32", {integers({1})}, {of(float32, {4})}},
      {"Bernoulli:dtype=int8", {pair}, {of(int8, {0, 1})}},
      {"Multinomial:sample_size=2",
       {doubles({-infinity, 900, -infinity, -infinity, -infinity, -900}, {2, 3})},
       {of(int32, {1, 1, 2, 2}, {2, 2})}},
      {"Multinomial", {doubles({-infinity}, {1, 1})}, {}, {"finite logit"}},
  };
});

Tensor drawn(const std::string& word, const std::vector<Tensor>& inputs = {}) {
  const Case example{word, inputs};
  return entry_of(example)({.inputs = inputs, .attributes = attributes_of(example)}).front();
}

/// The mean of `function` of the elements.
double expectation(const Tensor& x, const std::function<double(double)>& function) {
  double total = 0;
  for (const double value : x.to_vector<double>()) total += function(value);
  return total / static_cast<double>(x.elements());
}

TEST(Sampling, DrawsFollowTheirDistributions) {
  // Of 40,000 draws, a share has a deviation of at most 0.0025.
  const auto expect_share_below = [](const Tensor& x, double bound, double share) {
    EXPECT_NEAR(expectation(x, [&](double value) { return value < bound; }), share, 0.01) << "below " << bound;
  };
  seed(0);
  expect_share_below(drawn("RandomUniform:40000:2:6"), 3, 0.25);
  expect_share_below(drawn("RandomNormal:40000:2:3"), 5, 0.8413);
  expect_share_below(bernoulli(Tensor::from_scalar(0.3, {40000})), 1, 0.7);
  const Tensor logits = doubles({std::log(1), std::log(2), -infinity, std::log(3), std::log(4)}, {1, 5});
  const Tensor classes = multinomial(logits, 40000);
  for (const auto& [bound, share] : {std::pair{1, 0.1}, {2, 0.3}, {3, 0.3}, {4, 0.6}, {5, 1}}) {
    expect_share_below(classes, bound, share);
  }
}

TEST(Sampling, ASeedRepeatsItsDrawsAndLeavesTheGeneratorAlone) {
  seed(7);
  const Tensor expected = Tensor::random_normal(0, 1, {5});
  seed(1);
  const Tensor first = Tensor::random_uniform(0, 1, {3});
  const Tensor second = Tensor::random_uniform(0, 1, {3});

  seed(1);
  expect_close(drawn("RandomNormal:5:seed=7"), expected);
  EXPECT_THROW(drawn("RandomNormal:5:0:-1:seed=7"), Error);
  const auto both = compile([] { return std::vector{drawn("RandomNormal:5:seed=7"), drawn("RandomUniform:3")}; });
  for (const Tensor& unseeded : {first, second}) {
    const std::vector<Tensor> results = both();
    expect_close(results[0], expected);
    expect_close(results[1], unseeded);
  }
}

TEST(Indexing, ACompiledFunctionRefusesAnIndexThatWouldLandInAnotherRow) {
  const auto pick = compile([](const Tensor& indices) { return gather_elements(one_to_six(), indices, 1); });
  expect_close(pick(integers({2, -3}, {2, 1})), doubles({3, 4}, {2, 1}));
  expect_error([&] { pick(integers({3, 0}, {2, 1})); }, {"gather_elements", "outside"});
  expect_error([&] { pick(integers({0, -4}, {2, 1})); }, {"gather_elements", "outside"});
}

}  // namespace
}  // namespace weft
