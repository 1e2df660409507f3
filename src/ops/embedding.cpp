#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/sequence_layers.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/math.h"
#include "weft/ops/reduction.h"

// The ways into and out of [batch, steps, features].
namespace weft {
namespace {

std::vector<Weight> declare_embedding(const Shape& /*input*/, const Attributes& attributes) {
  // A deviation of 1, as PyTorch's normal values have.
  return {{.name = "weight",
           .shape = {attribute<Index>(attributes, "count"), attribute<Index>(attributes, "features")},
           .spread = std::numbers::sqrt3}};
}

Tensors apply_embedding(const Call& call) {
  const Tensor& table = call.weights[0];
  const Index last = table.size(0) - 1;
  const std::string message = fmt::format("Embedding: an index is not a whole number from 0 to {}", last);
  const Tensor& given = call.inputs[0];
  const Tensor indices = given.to(DType::int64);
  Tensor is_valid = logical_and(indices >= 0, indices <= last);
  if (is_floating(given.dtype())) is_valid = logical_and(is_valid, equal(indices.to(given.dtype()), given));
  primitive::require(is_valid, message);
  // An export has no checks, but its runtime refuses an index past the table.
  return {primitive::gather(table, where(is_valid, indices, last + 1), 0)};
}

std::vector<Weight> declare_positions(const Shape& input, const Attributes& attributes) {
  require_sequences("PositionalEncoding", input);
  if (!attribute<bool>(attributes, "learned")) return {};
  // Small, so that the features are not drowned at first.
  return {{.name = "weight", .shape = input.from(1), .spread = 0.02 * std::numbers::sqrt3}};
}

/// Features 2i and 2i + 1 of step t are the sine and the cosine of t / 10000^(2i / features).
Tensor sinusoids(Index steps, Index features, DType type) {
  const Tensor feature = Tensor::arange(features, type);
  const Tensor even = 2 * floor(feature / 2);
  const Tensor angles =
      Tensor::arange(steps, type).unsqueeze(1) * exp(even * (-std::log(10000) / static_cast<double>(features)));
  return where(equal(feature, even), sin(angles), cos(angles));
}

Tensors apply_positions(const Call& call) {
  const Tensor& x = call.inputs[0];
  if (!call.weights.empty()) return {x + call.weights[0]};
  const DeviceScope scope(x.device());
  return {in_working_type(
      x, [](const Tensor& wide) { return wide + sinusoids(wide.size(1), wide.size(2), wide.dtype()); })};
}

Tensors apply_pool_steps(const Call& call) {
  const Tensor& x = call.inputs[0];
  require_sequences("PoolSteps", x.shape());
  const std::string& mode = word_of(call, "mode");
  if (mode == "mean") return {mean(x, 1)};
  if (mode == "max") return {max(x, 1)};
  const Index step = mode == "first" ? 0 : x.size(1) - 1;
  return {x.slice(1, step, step + 1).squeeze(1)};
}

}  // namespace

std::vector<Operator> embedding_entries() {
  Attribute mode = word_attribute("mode", "What is kept of the steps", {"mean", "max", "last", "first"});
  mode.positional = true;
  return {with_checked_weights(
              {.name = "Embedding",
               .category = Category::sequence,
               .help = "Replaces each index, which may be a float, with a learnt vector along a new last axis",
               .attributes = {size_attribute("count", "How many indices there are, from 0", {"num_embeddings"}),
                              size_attribute("features", "The length of each vector", {"embedding_dim"})},
               .declare = declare_embedding,
               .apply = apply_embedding}),
          with_checked_weights({.name = "PositionalEncoding",
                                .aliases = {"Positions"},
                                .category = Category::sequence,
                                .help = "Adds a vector for each step's position to [batch, steps, features]",
                                .attributes = {flag_attribute(
                                    "learned", "Whether the vectors are weights, and not fixed sinusoids", false)},
                                .declare = declare_positions,
                                .apply = apply_positions}),
          {.name = "PoolSteps",
           .category = Category::sequence,
           .help = "From [batch, steps, features] to [batch, features]",
           .attributes = {mode},
           .apply = apply_pool_steps}};
}

}  // namespace weft
