#include "exchange/survey.h"

#include <algorithm>

#include "model/context.h"
#include "ops/sketch.h"
#include "weft/autograd.h"

namespace weft {
namespace {

/// Fills a frame with stand-ins or with real values. An undefined tensor is one that cannot be known.
class Walker {
 public:
  Walker(const Wiring& wiring, const WeightsByName& weights, Survey& survey, bool is_real)
      : frame(wiring.slot_count), weights_(weights), survey_(survey), is_real_(is_real), is_lenient_(is_real) {}

  std::vector<Tensor> walk(const Block& block, std::span<const Tensor> inputs) {
    block.put_inputs(frame, inputs);
    for (const Step& step : block.steps) visit(step);
    std::vector<Tensor> outputs = block.outputs_in(frame);
    if (is_real_ && !std::ranges::all_of(outputs, &Tensor::defined)) fail("the samples do not suit the graph");
    return outputs;
  }

  Frame frame;
  /// Those of wired steps.
  std::map<std::size_t, Attributes> attributes;

 private:
  bool has_operands(const Step& step) const {
    return std::ranges::all_of(step.inputs, [&](Slot slot) { return slot == no_slot || frame[slot].defined(); }) &&
           std::ranges::all_of(step.wires, [&](const auto& wire) { return frame[wire.second].defined(); });
  }

  std::vector<Tensor> weights_of(const Step& step) {
    if (!step.owns_weights()) return {};
    const Shape input = step.inputs.empty() || step.inputs[0] == no_slot ? Shape() : frame[step.inputs[0]].shape();
    auto& found = survey_.nodes[step.number].weights;
    found.clear();
    std::vector<Tensor> tensors;
    for (const Weight& weight : step.entry->weights(input, step.wired_attributes(frame))) {
      const auto stored = weights_.find(fmt::format("{}.{}", step.node->id, weight.name));
      if (stored == weights_.end() || stored->second.shape() != weight.shape) {
        fail("it needs a {} of the shape {}", weight.name, weight.shape);
      }
      found.push_back({{stored->first, stored->second}, weight.role});
      tensors.push_back(stored->second);
    }
    return tensors;
  }

  void visit(const Step& step) {
    for (const Slot slot : step.outputs) {
      if (slot != no_slot) frame[slot] = {};
    }
    std::vector<bool> was_run(step.bodies.size());
    std::vector<Body> runners;
    for (const Block& body : step.bodies) {
      runners.emplace_back([&, place = runners.size()](const std::vector<Tensor>& values) {
        was_run[place] = true;
        return walk(body, values);
      });
    }
    attributes.erase(step.number);
    try {
      if (step.entry != nullptr && has_operands(step)) {
        if (!step.wires.empty()) attributes[step.number] = step.wired_attributes(frame);
        step.apply(frame, weights_of(step), false, runners);
      }
    } catch (const UnknownValuesError&) {
      // Its shapes wait for the data.
    } catch (const Error&) {
      if (!is_lenient_) rethrow_in(step.place());
    }
    for (std::size_t place = 0; place < step.bodies.size() && !is_real_; ++place) {
      const Block& body = step.bodies[place];
      // What a loop carries may change its shape after the one trip that was taken.
      const bool is_unsteady = !body.inputs.empty() && !frame[step.outputs.front()].defined() && !step.inputs.empty();
      if (was_run[place] && !is_unsteady) continue;
      const bool outer = std::exchange(is_lenient_, true);
      walk(body, std::vector<Tensor>(body.inputs.size()));
      is_lenient_ = outer;
    }
  }

  const WeightsByName& weights_;
  Survey& survey_;
  bool is_real_;
  /// A body that is not taken, like a graph on made-up data, need not work.
  bool is_lenient_;
};

}  // namespace

void Known::learn(const TensorType& next) {
  type = next.type;
  rank = next.shape.rank();
  shapes.push_back(next.shape);
}

std::optional<Index> Known::size(int axis) const {
  if (shapes.empty() || axis < 0 || axis >= rank) return std::nullopt;
  const Index first = shapes.front()[axis];
  const bool is_steady = std::ranges::all_of(shapes, [&](const Shape& shape) { return shape[axis] == first; });
  return is_steady ? std::optional(first) : std::nullopt;
}

bool Known::has_one_element() const {
  return shapes.empty() ? rank == 0
                        : std::ranges::all_of(shapes, [](const Shape& shape) { return shape.elements() == 1; });
}

Survey survey_graph(const Wiring& wiring, const WeightsByName& weights, std::span<const Known> inputs,
                    std::size_t tries) {
  Survey survey{tries, std::vector<Known>(wiring.slot_count), std::vector<Survey::Node>(wiring.node_count)};
  const NoGradients no_history;
  for (std::size_t attempt = 0; attempt < tries; ++attempt) {
    const Sketch scope;
    std::vector<Tensor> stand_ins;
    for (const Known& input : inputs) stand_ins.push_back(scope.placeholder(input.shapes[attempt], input.type.value()));
    Walker walker(wiring, weights, survey, /*is_real=*/false);
    walker.walk(wiring.main, stand_ins);
    for (std::size_t slot = 0; slot < survey.slots.size(); ++slot) {
      const Tensor& value = walker.frame[slot];
      if (value.defined()) survey.slots[slot].learn({value.shape(), value.dtype()});
    }
    for (auto& [number, attributes] : walker.attributes)
      survey.nodes[number].attributes.push_back(std::move(attributes));
  }
  for (Known& known : survey.slots) {
    const auto ranked = std::ranges::count(known.shapes, known.rank, &Shape::rank);
    if (ranked != static_cast<std::ptrdiff_t>(tries)) known.shapes.clear();
  }
  return survey;
}

void survey_by_running(const Wiring& wiring, const WeightsByName& weights, std::span<const Tensor> samples,
                       Survey& survey) {
  const NoGradients no_history;
  Walker walker(wiring, weights, survey, /*is_real=*/true);
  try {
    walker.walk(wiring.main, samples);
  } catch (const Error&) {
    // What it reached still counts.
  }
  for (std::size_t slot = 0; slot < survey.slots.size(); ++slot) {
    const Tensor& value = walker.frame[slot];
    if (value.defined() && !survey.slots[slot].type) survey.slots[slot] = {value.dtype(), value.rank()};
  }
}

}  // namespace weft
