#include "weft/model/network.h"

#include <algorithm>
#include <string>

#include "core/origin.h"
#include "core/suggestion.h"
#include "model/context.h"
#include "model/fit_input.h"
#include "model/interruption.h"
#include "model/stages.h"
#include "weft/autograd.h"

namespace weft {
namespace {

/// A small file may describe a vast network, so weights that cannot be enough are refused before any allocation.
void require_enough(const CheckedGraph& checked, const State& given) {
  Index lacking = 0;
  State stand_ins;
  const Tensor zero = Tensor::zeros({});
  for (const CheckedGraph::Node& node : checked.nodes) {
    for (const Weight& weight : node.weights) {
      lacking += weight.shape.elements();
      stand_ins.push_back({fmt::format("{}.{}", node.id, weight.name), zero.broadcast_to(weight.shape)});
    }
  }
  for (const NamedTensor& entry : given) lacking -= entry.tensor.elements();
  // Some tensor is then missing or mis-shaped, so this throws the list of them.
  if (lacking > 0) assign_state(stand_ins, given);
}

/// One node's weights and mode.
struct Part : Module {
  Part(const CheckedGraph::Node& node, bool initialize) {
    for (const Weight& weight : node.weights) {
      const Tensor value = initialize ? weight.initial_value(node.weight_type)
                                      : Tensor::uninitialized(weight.shape, weight.type_in(node.weight_type));
      const std::string name(weight.name);
      weights.push_back(weight.role == Weight::Role::parameter ? add_parameter(name, value) : add_buffer(name, value));
    }
  }

  std::vector<Tensor> weights;
};

}  // namespace

struct Network::Contents {
  std::vector<Tensor> call(std::span<const Tensor> inputs, bool staged) {
    if (inputs.size() != graph.inputs.size()) {
      fail("the graph takes {} inputs, but got {}", graph.inputs.size(), inputs.size());
    }
    std::vector<Tensor> converted;
    for (const Graph::Input& input : graph.inputs) {
      const Tensor& given = inputs[converted.size()];
      if (input.shape && !fits(*input.shape, given.shape())) {
        fail("input \"{}\" takes the shape {}, but got {}", input.name, to_string(*input.shape), given.shape());
      }
      converted.push_back(given.to(input.type));
    }
    Frame frame(wiring.slot_count);
    return run_block(wiring.main, frame, converted, staged);
  }

  std::vector<Tensor> run_block(const Block& block, Frame& frame, std::span<const Tensor> inputs, bool staged) {
    Interruption::throw_if_due();
    block.put_inputs(frame, inputs);
    if (staged && !is_capturing()) {
      const auto run = [this](const Step& step, Frame& values) { run_step(step, values, /*staged=*/true); };
      stages.try_emplace(&block, block, wiring.slot_count, run).first->second.run(frame);
    } else {
      for (const Step& step : block.steps) run_step(step, frame, staged);
    }
    return block.outputs_in(frame);
  }

  void run_step(const Step& step, Frame& frame, bool staged) {
    std::vector<Body> runners;
    for (const Block& body : step.bodies) {
      runners.emplace_back([&](const std::vector<Tensor>& values) { return run_block(body, frame, values, staged); });
    }
    const Part& part = parts[step.number];
    const OriginScope origin(step.node);
    try {
      step.apply(frame, part.weights, part.is_training(), runners);
    } catch (const Error&) {
      rethrow_in(step.place());
    }
  }

  Graph graph;
  Wiring wiring;
  std::vector<Part> parts;
  std::unordered_map<const Block*, Stages> stages;
};

Network::Network(const CheckedGraph& checked) { add_parts(checked, /*initialize=*/true); }

Network::Network(const CheckedGraph& checked, const State& weights) {
  throw_faults(checked.faults);
  require_enough(checked, weights);
  add_parts(checked, /*initialize=*/false);
  load_state(weights);
}

void Network::add_parts(const CheckedGraph& checked, bool initialize) {
  throw_faults(checked.faults);
  contents_ = std::make_shared<Contents>(checked.graph);
  contents_->wiring = wire(contents_->graph);
  for (const CheckedGraph::Node& node : checked.nodes) {
    contents_->parts.push_back(add_child(node.id, Part(node, initialize)));
  }
}

std::vector<Tensor> Network::operator()(std::span<const Tensor> inputs) const {
  return contents_->call(inputs, /*staged=*/false);
}

std::vector<Tensor> Network::run(std::span<const Tensor> inputs) const {
  const NoGradients no_history;
  return contents_->call(inputs, /*staged=*/true);
}

const Graph& Network::graph() const { return contents_->graph; }

Module Network::node(std::string_view id) const {
  const Part* found = nullptr;
  std::vector<std::string_view> weighted;
  for_each_step(contents_->wiring.main, [&](const Step& step) {
    if (step.node->id == id) found = &contents_->parts[step.number];
    if (step.owns_weights()) weighted.emplace_back(step.node->id);
  });
  if (found == nullptr) {
    fail("the network has no node \"{}\": those with weights are {}{}", id, fmt::join(weighted, ", "),
         did_you_mean(id, weighted));
  }
  return static_cast<const Module&>(*found);
}

}  // namespace weft
