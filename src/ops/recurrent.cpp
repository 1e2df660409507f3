#include "weft/ops/recurrent.h"

#include <fmt/ranges.h>

#include <array>

#include "core/fail.h"
#include "core/suggestion.h"
#include "ops/entry.h"
#include "ops/names.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

// The catalogue's entries for the functions in recurrence.cpp.
namespace weft {
namespace {

/// An activation that ONNX allows in a recurrent network. It takes an alpha or a beta if it has a default for it.
struct NamedActivation {
  std::string_view name;
  Tensor (*function)(const Tensor&, double, double);
  std::optional<double> alpha{};
  std::optional<double> beta{};
};

constexpr std::array<NamedActivation, 11> named_activations{{
    {"Relu", [](const Tensor& x, double, double) { return relu(x); }},
    {"Tanh", [](const Tensor& x, double, double) { return tanh(x); }},
    {"Sigmoid", [](const Tensor& x, double, double) { return sigmoid(x); }},
    {"Softsign", [](const Tensor& x, double, double) { return softsign(x); }},
    {"Softplus", [](const Tensor& x, double, double) { return softplus(x); }},
    {"LeakyRelu", [](const Tensor& x, double alpha, double) { return leaky_relu(x, alpha); }, 0.01},
    {"ThresholdedRelu", [](const Tensor& x, double alpha, double) { return where(x <= alpha, 0, x); }, 1},
    {"Elu", [](const Tensor& x, double alpha, double) { return elu(x, alpha); }, 1},
    {"Affine", affine, 1, 0},
    {"ScaledTanh", [](const Tensor& x, double alpha, double beta) { return alpha * tanh(beta * x); }, 1, 1},
    {"HardSigmoid", hard_sigmoid, 0.2, 0.5},
}};

const NamedActivation& activation_named(std::string_view caller, std::string_view name) {
  std::vector<std::string_view> names;
  for (const NamedActivation& known : named_activations) {
    if (folded_name(known.name) == folded_name(name)) return known;
    names.push_back(known.name);
  }
  fail("{}: there is no activation \"{}\": it must be one of {}{}", caller, name, fmt::join(names, ", "),
       did_you_mean(name, names));
}

std::vector<RecurrentOptions::Activation> activations_of(std::string_view caller, const Call& call) {
  std::vector<double> alphas = numbers_of(call, "activation_alpha");
  std::vector<double> betas = numbers_of(call, "activation_beta");
  std::ranges::reverse(alphas);
  std::ranges::reverse(betas);
  const auto take = [](std::vector<double>& values, std::optional<double> usual) {
    if (!usual || values.empty()) return usual.value_or(0);
    const double value = values.back();
    values.pop_back();
    return value;
  };
  std::vector<RecurrentOptions::Activation> activations;
  for (std::string_view rest = word_of(call, "activations"); !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    const NamedActivation& known = activation_named(caller, name);
    activations.emplace_back([&known, alpha = take(alphas, known.alpha), beta = take(betas, known.beta)](
                                 const Tensor& x) { return known.function(x, alpha, beta); });
  }
  return activations;
}

Attribute direction_attribute() {
  return word_attribute("direction", "The order of the steps", {"forward", "reverse", "bidirectional"});
}

using Network = RecurrentResult (*)(const Tensor&, const RecurrentWeights&, const RecurrentOptions&);

Tensors apply_network(std::string_view caller, Network network, const Call& call) {
  // DirectML pads every shape to four axes with leading ones.
  const bool is_padded = call.inputs[0].rank() == 4;
  const auto input = [&](std::size_t position, int rank) {
    Tensor x = optional_at(call.inputs, position);
    while (is_padded && x.defined() && x.rank() > rank && x.size(0) == 1) x = x.squeeze(0);
    return x;
  };
  const RecurrentWeights weights{input(1, 3), input(2, 3), input(3, 2), input(7, 2)};
  if (has(call, "hidden_size") && weights.hidden.rank() > 0 &&
      weights.hidden.size(-1) != integer_of(call, "hidden_size")) {
    fail("{}: hidden_size is {}, but must be the last size of r, {}", caller, integer_of(call, "hidden_size"),
         weights.hidden.shape());
  }
  const auto is_set = [&](std::string_view name) { return has(call, name) && flag_of(call, name); };
  const auto [outputs, state] =
      network(input(0, 3), weights,
              {.direction = choice_of<RecurrentDirection>(call, direction_attribute()),
               .batch_first = flag_of(call, "layout"),
               .initial = {input(5, 3), input(6, 3)},
               .lengths = input(4, 1),
               .clip = has(call, "clip") ? std::optional(number_of(call, "clip")) : std::nullopt,
               .activations = activations_of(caller, call),
               .input_forget = is_set("input_forget"),
               .linear_before_reset = is_set("linear_before_reset")});
  Tensors results{outputs};
  for (const Tensor& last : {state.hidden, state.cell}) {
    if (last.defined()) results.push_back(is_padded ? last.unsqueeze(0) : last);
  }
  return results;
}

Operator recurrent_entry(std::string_view name, Network network, std::string_view help, std::vector<Attribute> own) {
  constexpr Port::Count may_lack = Port::Count::optional;
  Operator entry{
      .name = name,
      .category = Category::sequence,
      .help = help,
      .inputs = {{"x"}, {"w"}, {"r"}, {"b", may_lack}, {"sequence_lens", may_lack}, {"initial_h", may_lack}},
      .outputs = {{"y"}, {"y_h"}},
      .attributes = {optional(count_attribute("hidden_size", "The number of hidden units, which r also tells")),
                     direction_attribute(),
                     flag_attribute("layout", "Whether the batch is the first axis of x, the outputs and the states",
                                    false),
                     optional(number_attribute("clip", "The bound on what enters each gate's activation", 0)),
                     {.name = "activations",
                      .type = AttributeType::text,
                      .help = "Names between commas that replace the usual activations, for each direction in turn",
                      .default_value = std::string()},
                     numbers_attribute("activation_alpha", "An alpha for each activation that takes one"),
                     numbers_attribute("activation_beta", "A beta for each activation that takes one")},
      .onnx = OnnxForm{},
      .apply = [name, network](const Call& call) { return apply_network(name, network, call); }};
  entry.attributes.insert(entry.attributes.end(), own.begin(), own.end());
  for (const Attribute& setting : entry.attributes) entry.onnx->attributes.push_back(setting.name);
  return entry;
}

}  // namespace

std::vector<Operator> recurrent_entries() {
  Operator with_cell = recurrent_entry(
      "LSTM", lstm,
      "Long short-term memory over x [steps, batch, inputs]; the gates are input, output, forget and cell",
      {flag_attribute("input_forget", "Whether the forget gate is 1 less the input gate", false)});
  with_cell.inputs.push_back({"initial_c", Port::Count::optional});
  with_cell.inputs.push_back({"p", Port::Count::optional});
  with_cell.outputs.push_back({"y_c"});
  Operator gated = recurrent_entry(
      "GRU", gru,
      "Gated recurrent units over x [steps, batch, inputs]; the gates are update, reset and hidden, and shapes may be "
      "padded to four axes with leading ones",
      {flag_attribute("linear_before_reset", "Whether the reset follows the product with r, as in PyTorch", false)});
  gated.aliases = {"Gru"};
  return {recurrent_entry("RNN", rnn, "A plain recurrent network over x [steps, batch, inputs]", {}), with_cell, gated};
}

}  // namespace weft
