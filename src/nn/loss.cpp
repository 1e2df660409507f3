#include "weft/nn/loss.h"

#include <array>
#include <string>

#include "core/fail.h"
#include "ops/exponentials.h"
#include "ops/labels.h"
#include "ops/operands.h"
#include "tensor/fused.h"
#include "weft/ops/activation.h"
#include "weft/ops/comparison.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

using Tensors = std::vector<Tensor>;

constexpr int class_axis = 1;

/// A prediction and a target of one shape, in the type that the loss works in.
struct Pair {
  Pair(std::string_view caller, const Tensor& given_prediction, const Tensor& given_target)
      : prediction(given_prediction.to(working_type(given_prediction.dtype()))),
        target(given_target.to(prediction.dtype())) {
    if (prediction.shape() != target.shape()) {
      fail("{}: prediction {} and target {} must have the same shape", caller, prediction.shape(), target.shape());
    }
  }

  Tensor prediction;
  Tensor target;
};

Tensor reduced(const Tensor& losses, LossReduction reduction) {
  if (reduction == LossReduction::mean) return mean(losses);
  if (reduction == LossReduction::sum) return sum(losses);
  Shape within_row;
  for (int axis = 1; axis < losses.rank(); ++axis) within_row.push_back(axis);
  return within_row.empty() ? losses : mean(losses, within_row);
}

void refuse_probabilities(std::string_view caller, const Tensor& logits) {
  const std::string_view source = primitive::note_of(logits);
  if (source == "softmax" || source == "sigmoid") {
    fail("{0}: it takes logits, but got the result of {1}: leave that final {1} out while training", caller, source);
  }
}

/// From logits and labels to the losses, then the exponentials, their totals and the labels' mask.
Tensors label_losses_and_parts(std::span<const Tensor> given) {
  const Tensor& logits = given[0];
  const Tensor chosen = label_mask("cross_entropy", given[1], logits.size(class_axis), class_axis, logits.dtype());
  const Exponentials parts(logits, axis_bit(class_axis));
  // A choice and not a product, since another class's logit may be −∞.
  const Tensor losses = log(parts.total) - sum(where(chosen, parts.shifted, 0), class_axis, {.keep_dims = true});
  return {losses, parts.values, parts.total, chosen};
}

Tensor label_losses(const Tensor& logits, const Tensor& labels) {
  const Tensors parts = fused_values("labels", std::array{logits.detached(), labels}, label_losses_and_parts);
  return with_gradient(parts[0], {logits}, {parts.begin() + 1, parts.end()},
                       [](const Tensor& upstream, const Tensors& saved) {
                         return Tensors{multiply_add(saved[0], upstream / saved[1], where(saved[2], -upstream, 0))};
                       });
}

Tensor probability_losses(const Pair& pair) {
  // A class that has no probability costs nothing, even if its logit is −∞.
  const Tensor surprise = where(equal(pair.target, 0), 0, -log_softmax(pair.prediction, class_axis));
  return sum(pair.target * surprise, class_axis);
}

}  // namespace

Tensor mean_squared_error(const Tensor& prediction, const Tensor& target, LossOptions options) {
  const Pair pair("mean_squared_error", prediction, target);
  return reduced(squared_difference(pair.prediction, pair.target), options.reduction);
}

Tensor mean_absolute_error(const Tensor& prediction, const Tensor& target, LossOptions options) {
  const Pair pair("mean_absolute_error", prediction, target);
  return reduced(abs(pair.prediction - pair.target), options.reduction);
}

Tensor huber_loss(const Tensor& prediction, const Tensor& target, HuberOptions options) {
  if (!(options.delta > 0)) fail("huber_loss: delta must be above 0, not {}", options.delta);
  const Pair pair("huber_loss", prediction, target);
  const Tensor error = pair.prediction - pair.target;
  const Tensor slope = clamp(error.detached(), -options.delta, options.delta);
  const Tensor losses =
      with_gradient(slope * (error.detached() - slope * 0.5), {error}, {slope},
                    [](const Tensor& upstream, const Tensors& saved) { return Tensors{upstream * saved[0]}; });
  return reduced(losses, options.reduction);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target, LossOptions options) {
  refuse_probabilities("cross_entropy", logits);
  if (logits.rank() < 2) fail("cross_entropy: logits {} need a batch axis and a class axis", logits.shape());
  Shape label_shape = logits.shape();
  label_shape.erase(class_axis);
  const bool has_labels = !is_floating(target.dtype());
  if (target.shape() != (has_labels ? label_shape : logits.shape())) {
    fail("cross_entropy: logits {0} need integer labels {1} or floating-point probabilities {0}, not {2} {3}",
         logits.shape(), label_shape, target.dtype(), target.shape());
  }
  return reduced(has_labels ? label_losses(logits.to(working_type(logits.dtype())), target)
                            : probability_losses({"cross_entropy", logits, target}),
                 options.reduction);
}

Tensor binary_cross_entropy(const Tensor& logits, const Tensor& target, LossOptions options) {
  refuse_probabilities("binary_cross_entropy", logits);
  const Pair pair("binary_cross_entropy", logits, target);
  const Tensor x = pair.prediction.detached();
  const Tensor chance = pair.target.detached();
  static const std::string outside = "binary_cross_entropy: a target is outside 0 to 1";
  primitive::require(equal(minimum(maximum(chance, 0), 1), chance), outside);
  const Tensor losses = with_gradient(relu(x) - x * chance + softplus_excess(x), {pair.prediction, pair.target},
                                      {x, chance}, [](const Tensor& upstream, const Tensors& saved) {
                                        return Tensors{upstream * (sigmoid(saved[0]) - saved[1]), -upstream * saved[0]};
                                      });
  return reduced(losses, options.reduction);
}

}  // namespace weft
