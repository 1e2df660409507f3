#include "model/batch_sizes.h"

#include <algorithm>

#include "core/fail.h"
#include "model/wiring.h"
#include "ops/sketch.h"
#include "tensor/known_values.h"

namespace weft {
namespace {

using List = std::vector<Index>;

/// The list that a node has under this name, unless it is wired or left out.
List* list_in(Graph::Node& node, std::string_view name) {
  const auto found = node.attributes.find(name);
  return found == node.attributes.end() ? nullptr : std::get_if<List>(&found->second);
}

/// The axis of a reshaped tensor that holds what was on `axis`: by choice one that is the batch and nothing more.
int axis_after_reshape(const Shape& input, int axis, const Shape& result, Index batch) {
  Index before = 1;
  for (int earlier = 0; earlier < axis; ++earlier) before *= input[earlier];
  Index passed = 1;
  int merged = result.rank() - 1;
  for (int place = 0; place < result.rank(); passed *= result[place++]) {
    if (result[place] == batch && passed >= before && passed * batch <= before * input[axis]) return place;
    if (passed <= before && passed * result[place] > before) merged = place;
  }
  // A batch of 1 between two axes may have joined either. It joins steps, as in [steps × batch, features], and heads,
  // as in [steps, batch × heads, size], but not the features themselves.
  const bool joins_earlier =
      merged > 0 && input[axis] == 1 && (merged == result.rank() - 1 || input.from(axis + 1) == result.from(merged));
  return joins_earlier ? merged - 1 : merged;
}

class Rewriter {
 public:
  Rewriter(Draft& draft, const CheckedGraph& checked)
      : draft_(draft),
        checked_(checked),
        wiring_(wire(draft.graph)),
        original_(wiring_.slot_count),
        larger_(wiring_.slot_count) {}

  void rewrite(const std::vector<Shape>& original, const std::vector<Shape>& larger) {
    batch_ = original.front()[0];
    for (std::size_t place = 0; place < original.size(); ++place) {
      const DType type = draft_.graph.inputs[place].type;
      original_[wiring_.main.inputs[place]] = scope_.placeholder(original[place], type);
      larger_[wiring_.main.inputs[place]] = scope_.placeholder(larger[place], type);
    }
    for (std::size_t place = 0; place < wiring_.main.steps.size(); ++place) {
      const Step& step = wiring_.main.steps[place];
      Graph::Node& node = draft_.graph.nodes[place];
      apply(step, original_);
      if (has_operands(step, larger_) && original_[step.outputs[0]].defined()) adapt(step, node);
      apply(step, larger_);
      for (auto& [slot, value] : std::exchange(replaced_, {})) larger_[slot] = value;
      nodes_.push_back(node);
    }
    draft_.graph.nodes = std::move(nodes_);
  }

 private:
  static bool has_operands(const Step& step, const Frame& frame) {
    return std::ranges::all_of(step.inputs, [&](Slot slot) { return slot == no_slot || frame[slot].defined(); }) &&
           std::ranges::all_of(step.wires, [&](const auto& wire) { return frame[wire.second].defined(); });
  }

  void apply(const Step& step, Frame& frame) const {
    if (!has_operands(step, frame)) return;
    const CheckedGraph::Node& known = checked_.nodes[step.number];
    std::vector<Tensor> weights;
    for (const Weight& weight : known.weights) {
      weights.push_back(scope_.placeholder(weight.shape, weight.type_in(known.weight_type)));
    }
    std::vector<Body> runners;
    for (const Block& body : step.bodies) {
      runners.emplace_back([&](const std::vector<Tensor>& values) {
        body.put_inputs(frame, values);
        for (const Step& inner : body.steps) apply(inner, frame);
        return body.outputs_in(frame);
      });
    }
    try {
      step.apply(frame, weights, /*training=*/false, runners);
    } catch (const UnknownValuesError&) {
      // Its shapes wait for the run.
    }
  }

  /// The first axis that grows with the batch.
  std::optional<int> batch_axis(Slot slot) const {
    if (slot == no_slot || !original_[slot].defined()) return std::nullopt;
    const Shape& shape = original_[slot].shape();
    const auto differs = std::ranges::mismatch(shape, larger_[slot].shape()).in1;
    return differs == shape.end() ? std::nullopt : std::optional(static_cast<int>(differs - shape.begin()));
  }

  void adapt(const Step& step, Graph::Node& node) {
    const auto batched = std::ranges::find_if(step.inputs, [&](Slot slot) { return batch_axis(slot).has_value(); });
    if (batched == step.inputs.end()) return;
    const std::string source = node.inputs[batched - step.inputs.begin()];
    const int axis = *batch_axis(*batched);
    const Shape input = original_[*batched].shape();
    const Shape result = original_[step.outputs[0]].shape();
    const std::string& name = node.operator_name;
    if (List* shape = list_in(node, "shape"); shape != nullptr && name == "Reshape" && !result.empty()) {
      const int target = axis_after_reshape(input, axis, result, batch_);
      const bool copies = target == axis && input[axis] == result[axis];
      for (int place = 0; place < result.rank() && !copies; ++place) {
        if ((*shape)[place] <= 0) (*shape)[place] = result[place];
      }
      (*shape)[target] = copies ? 0 : -1;
      node.attributes["allowzero"] = false;
    } else if (shape != nullptr && name == "Expand") {
      if (const Index place = axis + std::ssize(*shape) - input.rank(); place >= 0) (*shape)[place] = 1;
    } else if (name == "Squeeze" && node.wires.empty() && list_in(node, "axes") == nullptr) {
      // With no axes named, a batch of one row would go too.
      List axes;
      for (int place = 0; place < input.rank(); ++place) {
        if (input[place] == 1 && place != axis) axes.push_back(place);
      }
      node.attributes["axes"] = axes;
    } else if (name == "Resize") {
      leave_batch_unsized(node, axis);
    } else if (name == "Concat") {
      for (std::size_t port = 0; port < step.inputs.size(); ++port) repeat(step, node, port, axis, source, *batched);
    } else if (name == "LSTM" || name == "GRU" || name == "RNN") {
      constexpr std::size_t lengths = 4;
      const int state_axis = std::get<bool>(node.attributes.at("layout")) ? 0 : 1;
      for (std::size_t port = lengths; port < std::min(step.inputs.size(), lengths + 3); ++port) {
        repeat(step, node, port, port == lengths ? 0 : state_axis, source, *batched);
      }
    }
  }

  static void leave_batch_unsized(Graph::Node& node, int axis) {
    List* sizes = list_in(node, "sizes");
    List* axes = list_in(node, "axes");
    if (sizes == nullptr || axes == nullptr || !axes->empty() || axis >= std::ssize(*sizes)) return;
    for (Index place = 0; place < std::ssize(*sizes); ++place) {
      if (place != axis) axes->push_back(place);
    }
    sizes->erase(sizes->begin() + axis);
  }

  /// Gives an operand that does not grow with the batch a copy of its first row for each row of `source`.
  void repeat(const Step& step, Graph::Node& node, std::size_t port, int axis, const std::string& source,
              Slot batched) {
    const Slot slot = step.inputs[port];
    if (slot == no_slot || !original_[slot].defined() || (batch_axis(slot) && !replaced_.contains(slot))) return;
    Shape shape = original_[slot].shape();
    if (axis >= shape.rank() || shape[axis] != batch_) return;
    const auto add = [&](std::string_view role, std::string name, std::vector<std::string> inputs,
                         Attributes attributes = {}) {
      const std::string id = draft_.fresh_id(fmt::format("{}.{}", node.id, role));
      nodes_.push_back({id, std::move(name), std::move(inputs), std::move(attributes)});
      return id;
    };
    const Index rows_axis = *batch_axis(batched);
    const Index trailing = shape.rank() - axis - 1;
    const std::string rows = add("rows", "Shape", {source}, {{"start", rows_axis}, {"end", rows_axis + 1}});
    const std::string ones =
        add("ones", "Constant", {}, {{"value", Index{1}}, {"shape", List{trailing}}, {"type", "int64"}});
    const std::string sizes = add("sizes", "Concat", {rows, ones}, {{"axis", Index{0}}});
    std::string& operand = node.inputs[port];
    if (batch_ > 1)
      operand = add("first", "Slice", {operand}, {{"starts", List{0}}, {"ends", List{1}}, {"axes", List{axis}}});
    operand = add("repeated", "Expand", {operand});
    nodes_.back().wires["shape"] = sizes;

    shape[axis] = larger_[batched].size(static_cast<int>(rows_axis));
    replaced_.try_emplace(slot, larger_[slot]);
    larger_[slot] = scope_.placeholder(shape, larger_[slot].dtype());
  }

  Draft& draft_;
  const CheckedGraph& checked_;
  Wiring wiring_;
  Sketch scope_;
  Frame original_;
  Frame larger_;
  Index batch_ = 1;
  std::vector<Graph::Node> nodes_;
  /// What `larger_` held before this step's operands were repeated.
  std::map<Slot, Tensor> replaced_;
};

}  // namespace

void rewrite_batch_sizes(Draft& draft, const CheckedGraph& checked, const std::vector<Shape>& original,
                         const std::vector<Shape>& larger) {
  Rewriter(draft, checked).rewrite(original, larger);
}

}  // namespace weft
