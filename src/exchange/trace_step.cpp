#include "exchange/trace_step.h"

#include <algorithm>

#include "exchange/script.h"
#include "ops/entry.h"
#include "tensor/known_values.h"

namespace weft {
namespace {

bool is_element_wise(const Operator& entry) {
  using enum Category;
  const Category kind = entry.category;
  return (kind == activation || kind == arithmetic || kind == math || kind == comparison || kind == bitwise) &&
         std::ranges::count(entry.attributes, "axis", &Attribute::name) == 0;
}

std::vector<Known> traced_arguments(const Step& step, const Operator& entry, const Survey& survey) {
  std::vector<Known> arguments;
  for (const auto& [weight, role] : survey.nodes[step.number].weights) {
    const Tensor& values = weight.tensor;
    arguments.push_back({values.dtype(), values.rank(), std::vector(survey.tries, values.shape())});
  }
  const bool has_weights = !arguments.empty();
  for (const Slot slot : step.inputs) {
    if (slot != no_slot) arguments.push_back(survey.slots[slot]);
  }
  if (std::ranges::any_of(arguments, [](const Known& argument) { return argument.shapes.empty(); })) {
    if (!is_element_wise(entry) || has_weights) throw UnknownValuesError("its shapes are not known");
    for (Known& argument : arguments) argument.shapes.assign(survey.tries, Shape());
  }
  return arguments;
}

}  // namespace

TracedStep::TracedStep(const Step& step, const Operator& entry, const Survey& outer, bool notes_calls) {
  const std::vector<Known> arguments = traced_arguments(step, entry, outer);
  const std::size_t weights = outer.nodes[step.number].weights.size();
  const std::vector<Attributes>& wired = outer.nodes[step.number].attributes;
  if (!step.wires.empty() && wired.size() != outer.tries) throw UnknownValuesError("its settings are not known");

  std::vector<Script> scripts;
  for (std::size_t attempt = 0; attempt < outer.tries; ++attempt) {
    std::vector<TensorType> types;
    for (const Known& argument : arguments) {
      if (!argument.type) throw UnknownValuesError("its types are not known");
      types.push_back({argument.shapes[attempt], *argument.type});
    }
    const auto apply = [&](std::span<const Tensor> given) {
      Tensors inputs;
      std::size_t next = weights;
      for (const Slot slot : step.inputs) inputs.push_back(slot == no_slot ? Tensor() : given[next++]);
      Tensors results = entry({.inputs = inputs,
                               .attributes = step.wires.empty() ? step.node->attributes : wired[attempt],
                               .weights = given.first(weights),
                               .wanted = step.outputs.size()});
      results.resize(step.outputs.size());
      for (std::size_t port = 0; port < results.size(); ++port) {
        if (step.outputs[port] == no_slot) results[port] = results[0];
      }
      return results;
    };
    scripts.push_back(capture_script(apply, types, {.notes_calls = notes_calls}));
  }
  std::vector<Graph::Input> inputs;
  while (inputs.size() < arguments.size()) inputs.push_back({std::to_string(inputs.size())});
  const WeightedDesign merged = merge_scripts(scripts, std::move(inputs));
  draft = Draft(merged.design.sets.front().graphs.front(), merged.weights);
  wiring = wire(draft.graph);
  throw_faults(wiring.faults);
  survey = survey_graph(wiring, draft.weights, arguments, outer.tries);
}

}  // namespace weft
