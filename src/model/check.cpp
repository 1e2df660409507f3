#include "weft/model/check.h"

#include <algorithm>
#include <set>

#include "model/context.h"
#include "model/wiring.h"
#include "ops/sketch.h"
#include "tensor/trace.h"

namespace weft {
namespace {

std::optional<TensorType> type_of(const Tensor& value) {
  if (!value.defined()) return std::nullopt;
  return TensorType{value.shape(), value.dtype()};
}

/// Walks a graph with stand-ins. An undefined one has a shape that cannot be known.
class Checker {
 public:
  Checker(CheckedGraph& checked, const Wiring& wiring)
      : checked_(checked), frame_(wiring.slot_count), was_reached_(wiring.node_count) {
    checked.nodes.resize(wiring.node_count);
  }

  Tensor stand_in(const Graph::Input& input, const std::optional<Shape>& given) {
    try {
      if (!given && !input.shape) return {};
      Shape shape = given.value_or(Shape());
      for (const Dimension& size : given ? Dimensions() : *input.shape) {
        shape.push_back(std::holds_alternative<Index>(size) ? std::get<Index>(size) : CheckedGraph::batch);
      }
      return scope_.placeholder(shape, input.type);
    } catch (const Error& error) {
      checked_.faults.push_back({input.name, fmt::format("input \"{}\": {}", input.name, error.what())});
      return {};
    }
  }

  std::vector<Tensor> walk(const Block& block, std::span<const Tensor> inputs) {
    block.put_inputs(frame_, inputs);
    for (const Step& step : block.steps) visit(step);
    return block.outputs_in(frame_);
  }

  /// Without a shape for its input a layer cannot be given weights.
  void require_weights(const Block& main) {
    if (!checked_.faults.empty()) return;
    for_each_step(main, [&](const Step& step) {
      if (!step.owns_weights() || sized_.contains(&step)) return;
      add_fault(step, "its weights cannot be sized, since its input's shape depends on data: wire Parameter nodes in");
    });
  }

 private:
  void add_fault(const Step& step, std::string_view cause) {
    if (is_idle_) return;
    checked_.faults.push_back({step.node->id, fmt::format("{}: {}", step.place(), cause)});
  }

  bool has_operands(const Step& step) const {
    return std::ranges::all_of(step.inputs, [&](Slot slot) { return slot == no_slot || frame_[slot].defined(); }) &&
           std::ranges::all_of(step.wires, [&](const auto& wire) { return frame_[wire.second].defined(); });
  }

  std::vector<Tensor> declare_weights(const Step& step, CheckedGraph::Node& found) {
    const Tensor input = step.inputs.empty() || step.inputs[0] == no_slot ? Tensor() : frame_[step.inputs[0]];
    if (!input.defined() && !step.entry->inputs.empty()) fail("input \"{}\" is missing", step.entry->inputs[0].name);
    const std::vector<Weight> declared =
        step.entry->weights(input.defined() ? input.shape() : Shape(), step.wired_attributes(frame_));
    if (input.defined() && input.dtype() == DType::float64) found.weight_type = DType::float64;
    std::vector<Tensor> weights;
    Index count = 0;
    for (const Weight& weight : declared) {
      count += weight.shape.elements();
      if (all_weights_ + count > max_weights) {
        fail("its {} {} takes the network past the limit of {} weights", weight.name, weight.shape, max_weights);
      }
      if (weight.role == Weight::Role::parameter) found.parameters += weight.shape.elements();
      weights.push_back(scope_.placeholder(weight.shape, weight.type_in(found.weight_type)));
    }
    all_weights_ += count;
    found.weights = declared;
    sized_.insert(&step);
    checked_.parameters += found.parameters;
    return weights;
  }

  void visit(const Step& step) {
    CheckedGraph::Node& found = checked_.nodes[step.number];
    found.id = step.node->id;
    was_reached_[step.number] = true;
    std::vector<Body> runners;
    for (const Block& body : step.bodies) {
      runners.emplace_back([this, &body, &found, place = runners.size()](const std::vector<Tensor>& values) {
        found.body_inputs[place].resize(values.size());
        std::ranges::transform(values, found.body_inputs[place].begin(), type_of);
        return walk(body, values);
      });
    }
    found.body_inputs.resize(step.bodies.size());
    const ir::NodeId first = Trace::current()->node_count();
    try {
      if (step.entry != nullptr && has_operands(step)) {
        step.apply(frame_, step.owns_weights() ? declare_weights(step, found) : std::vector<Tensor>(), false, runners);
      }
    } catch (const UnknownValuesError&) {
      // Its shapes wait for the run.
    } catch (const Error& error) {
      add_fault(step, error.what());
    }
    found.flops = Trace::current()->flops_from(first);
    for (const Slot slot : step.outputs) found.results.push_back(type_of(slot == no_slot ? Tensor() : frame_[slot]));
    for (const Block& body : step.bodies) visit_if_idle(body);
  }

  /// A body that these shapes do not reach still has weights, but need not suit the shapes.
  void visit_if_idle(const Block& body) {
    if (body.steps.empty() || was_reached_[body.steps.front().number]) return;
    const bool outer = std::exchange(is_idle_, true);
    walk(body, std::vector<Tensor>(body.inputs.size()));
    is_idle_ = outer;
  }

  CheckedGraph& checked_;
  Sketch scope_;
  Frame frame_;
  std::vector<bool> was_reached_;
  /// The layers whose weights are declared, even if they have none.
  std::set<const Step*> sized_;
  Index all_weights_ = 0;
  bool is_idle_ = false;
};

}  // namespace

void throw_faults(std::span<const Fault> faults) {
  if (faults.empty()) return;
  if (faults.size() == 1) throw Error(faults.front().message);
  std::string text = fmt::format("{} faults:", faults.size());
  for (const Fault& fault : faults) text += "\n  " + fault.message;
  throw Error(text);
}

CheckedGraph examine_graph(const Graph& graph, const CheckOptions& options) {
  CheckedGraph checked{.graph = graph};
  const Wiring wiring = wire(checked.graph, options.variables);
  checked.faults = wiring.faults;
  if (graph.outputs.empty()) checked.faults.push_back({"", "the graph has no output"});

  Checker checker(checked, wiring);
  std::vector<Tensor> inputs;
  for (const Graph::Input& input : checked.graph.inputs) {
    const std::size_t place = inputs.size();
    inputs.push_back(checker.stand_in(input, place < options.shapes.size() ? options.shapes[place] : std::nullopt));
  }
  for (const Tensor& output : checker.walk(wiring.main, inputs)) checked.outputs.push_back(type_of(output));
  checker.require_weights(wiring.main);
  return checked;
}

CheckedGraph check_graph(const Graph& graph, const CheckOptions& options) {
  CheckedGraph checked = examine_graph(graph, options);
  throw_faults(checked.faults);
  return checked;
}

}  // namespace weft
