#include "weft/ops/likelihood.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/labels.h"
#include "ops/operands.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/indexing.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

constexpr int class_axis = 1;

void check_operands(std::string_view caller, const Shape& scores, const Tensor& labels, const Tensor& weights) {
  if (scores.rank() < 2) fail("{}: scores {} need a batch axis and a class axis", caller, scores);
  Shape expected = scores;
  expected.erase(class_axis);
  if (labels.shape() != expected || is_floating(labels.dtype())) {
    fail("{}: scores {} need integer labels {}, not {} {}", caller, scores, expected, labels.dtype(), labels.shape());
  }
  if (weights.defined() && weights.shape() != Shape{scores[class_axis]}) {
    fail("{}: weights {} need a value for each class of scores {}", caller, weights.shape(), scores);
  }
}

Tensor likelihood_loss(std::string_view caller, const Tensor& scores, const Tensor& labels,
                       const LikelihoodOptions& options) {
  const DeviceScope scope(scores.device());
  Tensor classes = labels.to(DType::int64);
  Tensor is_ignored;
  if (options.ignored) {
    is_ignored = equal(classes, Tensor::from_values<Index>({*options.ignored}, {}));
    classes = where(is_ignored, 0, classes);
  }
  // A choice and not a product, since the score that stands in for an ignored label's may be −∞.
  const auto counted = [&](const Tensor& x) { return is_ignored.defined() ? where(is_ignored, 0, x) : x; };
  require_labels(caller, classes, scores.size(class_axis));
  const Tensor weights = counted(options.weights.defined() ? gather(options.weights.to(scores.dtype()), classes)
                                                           : Tensor::ones(labels.shape(), scores.dtype()));
  Tensor losses =
      counted(-gather_elements(scores, classes.unsqueeze(class_axis), class_axis).squeeze(class_axis)) * weights;
  if (options.reduction == LabelReduction::none) return losses;
  return options.reduction == LabelReduction::sum ? sum(losses) : sum(losses) / sum(weights);
}

/// `takes_logits` adds the log-softmax, and its result as a second output.
Operator loss_entry(std::string_view name, bool takes_logits, std::string_view help) {
  const Attribute reduction =
      word_attribute("reduction", "The weighted mean, the sum, or a loss for each label", {"mean", "sum", "none"});
  std::vector<Port> outputs{{"loss"}};
  if (takes_logits) outputs.push_back({"log_prob", Port::Count::optional});
  return {
      .name = name,
      .category = Category::loss,
      .help = help,
      .inputs = {{"scores"}, {"labels"}, {"weights", Port::Count::optional}},
      .outputs = outputs,
      .attributes = {reduction, optional(integer_attribute("ignore_index", "A label that costs and weighs nothing"))},
      .onnx = OnnxForm{.attributes = {"ignore_index", "reduction"}},
      .apply = [=](const Call& call) {
        LikelihoodOptions options{.weights = optional_at(call.inputs, 2),
                                  .reduction = choice_of<LabelReduction>(call, reduction)};
        if (has(call, "ignore_index")) options.ignored = integer_of(call, "ignore_index");
        check_operands(name, call.inputs[0].shape(), call.inputs[1], options.weights);
        const DType type = floating_type(call.inputs[0].dtype());
        Tensor scores = call.inputs[0].to(working_type(type));
        if (takes_logits) scores = log_softmax(scores, class_axis);
        Tensors results{likelihood_loss(name, scores, call.inputs[1], options).to(type)};
        if (takes_logits) results.push_back(scores.to(type));
        return results;
      }};
}

}  // namespace

Tensor negative_log_likelihood(const Tensor& log_probabilities, const Tensor& labels,
                               const LikelihoodOptions& options) {
  constexpr std::string_view caller = "negative_log_likelihood";
  check_operands(caller, log_probabilities.shape(), labels, options.weights);
  return in_working_type(log_probabilities,
                         [&](const Tensor& wide) { return likelihood_loss(caller, wide, labels, options); });
}

std::vector<Operator> likelihood_entries() {
  return {
      loss_entry("NegativeLogLikelihoodLoss", false, "Minus the log-probabilities [N, C, ...] at the labels [N, ...]"),
      loss_entry("SoftmaxCrossEntropyLoss", true,
                 "Minus the log-softmax of the logits [N, C, ...] at the labels [N, ...]"),
  };
}

}  // namespace weft
