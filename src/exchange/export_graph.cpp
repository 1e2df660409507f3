#include "exchange/export_graph.h"

#include <algorithm>
#include <charconv>

#include "exchange/export_call.h"
#include "exchange/onnx_notes.h"
#include "exchange/trace_step.h"
#include "model/context.h"
#include "model/draft.h"
#include "ops/entry.h"

namespace weft::exporting {
namespace {

/// Where a graph's nodes came from. One that ONNX cannot take is traced, which gives nodes of the next kind.
enum class Origin : std::uint8_t { design, functions, primitives };

/// Whether a layer's weights are what its operator takes on the ports after the first.
bool takes_weights_as_inputs(const Operator& entry) {
  return entry.onnx && (entry.category == Category::layer || entry.category == Category::normalization);
}

/// Whether tracing would give a great many nodes, or only end at the same operator.
bool is_better_cast(const Operator& entry) {
  return entry.category == Category::layer || entry.category == Category::sequence || entry.reads_values;
}

class GraphWriter {
 public:
  GraphWriter(OnnxBuilder& builder, const Wiring& wiring, const Survey& survey, Origin origin, std::string owner = {})
      : builder_(builder), survey_(survey), origin_(origin), owner_(std::move(owner)), names_(wiring.slot_count) {}

  std::vector<Value> write_block(const Block& block, std::span<const Value> inputs) {
    if (inputs.size() != block.inputs.size())
      fail("its body has {} inputs, but is given {}", block.inputs.size(), inputs.size());
    for (std::size_t place = 0; place < inputs.size(); ++place) names_[block.inputs[place]] = inputs[place].name;
    for (const Step& step : block.steps) {
      std::vector<Value> results;
      try {
        // What is traced from a node goes under its name, and its last step takes the name itself.
        const bool is_last = &step == &block.steps.back();
        results = write_step(step, owner_.empty() ? step.node->id : is_last ? owner_ : owner_ + '.' + step.node->id);
      } catch (const Error& error) {
        if (origin_ != Origin::design) throw;
        faults.push_back({step.node->id, fmt::format("{}: {}", step.place(), error.what())});
      }
      for (std::size_t port = 0; port < step.outputs.size(); ++port) {
        if (step.outputs[port] != no_slot)
          names_[step.outputs[port]] = port < results.size() ? results[port].name : "?";
      }
    }
    return values_in(block.outputs);
  }

  std::vector<Fault> faults;

 private:
  Value value_in(Slot slot) const { return slot == no_slot ? Value() : Value{survey_.slots[slot], names_[slot]}; }

  std::vector<Value> values_in(const std::vector<Slot>& slots) const {
    std::vector<Value> values;
    for (const Slot slot : slots) values.push_back(value_in(slot));
    return values;
  }

  std::vector<Value> results_of(const onnx::NodeProto& node) const {
    std::vector<Value> results;
    for (const std::string& name : node.output()) results.push_back({{}, name});
    return results;
  }

  std::vector<Value> write_step(const Step& step, const std::string& id) {
    ExportCall call{id, step.entry, values_in(step.inputs), step.node->attributes};
    for (const auto& [attribute, slot] : step.wires) call.wires[attribute->name] = value_in(slot);
    for (const Value& result : values_in(step.outputs)) call.results.push_back(result);
    if (step.entry == nullptr) return write_foreign(*step.node, call);
    const std::string_view name = step.entry->name;
    if (name == "Loop") return write_loop(step.bodies.at(0), call);
    if (!step.entry->bodies.empty()) return write_with_bodies(step, call);
    if (name == "Cast" && call.inputs.at(0).type && call.inputs[0].type == call.results[0].type) return call.inputs;
    if (name == "Constant" && call.wires.empty() && !is_filled(call)) return {write_constant(call)};
    if (name == "Constant" && call.wires.empty()) call.entry = &operator_named("ConstantOfShape");
    const std::vector<Value> weights = write_weights(step);
    return name == "Parameter" ? weights : write_operator(step, call, weights);
  }

  /// Whether a Constant repeats one value.
  static bool is_filled(const ExportCall& call) {
    const AttributeValue& value = call.attributes.at("value");
    const auto* whole = std::get_if<std::vector<Index>>(&value);
    const std::size_t count = whole != nullptr ? whole->size() : std::get<std::vector<double>>(value).size();
    return count == 1 && call.attributes.contains("shape") &&
           Shape(attribute<std::vector<Index>>(call.attributes, "shape")).elements() > 1;
  }

  Value write_constant(const ExportCall& call) {
    return builder_.constant(call.id, (*call.entry)({.inputs = {}, .attributes = call.attributes}).front());
  }

  std::vector<Value> write_weights(const Step& step) {
    const auto& weights = survey_.nodes[step.number].weights;
    if (step.owns_weights() && !step.inputs.empty() && value_in(step.inputs[0]).shapes.empty()) {
      fail("its weights cannot be sized, since its input's shape is not known");
    }
    std::vector<Value> values;
    for (const auto& [weight, role] : weights) {
      const std::string name = step.entry->name != "Parameter" ? weight.name
                               : owner_.empty()                ? step.node->id
                                                               : owner_ + ".table";
      const bool is_learnt = role == Weight::Role::parameter || takes_weights_as_inputs(*step.entry);
      Value value = is_learnt ? builder_.weight(name, weight.tensor) : builder_.constant(name, weight.tensor);
      value.shapes.resize(survey_.tries, weight.tensor.shape());
      values.push_back(std::move(value));
    }
    return values;
  }

  std::vector<Value> write_operator(const Step& step, const ExportCall& call, const std::vector<Value>& weights) {
    ExportCall direct = call;
    for (std::size_t place = 0; place < weights.size(); ++place) {
      if (survey_.nodes[step.number].weights[place].second != Weight::Role::counter)
        direct.inputs.push_back(weights[place]);
    }
    const bool is_valid = (weights.empty() || takes_weights_as_inputs(*call.entry)) && put_in_onnx_terms(direct);
    if (origin_ == Origin::primitives && !is_valid)
      fail("it comes down to a {} that ONNX cannot express", call.entry->name);
    const bool suits = is_valid && !direct.is_doubtful;
    // The primitives convert between types just as the operator does.
    const bool casts_will_do =
        suits && (origin_ != Origin::design || is_better_cast(*call.entry)) && !loses_float64(direct);
    if (origin_ == Origin::primitives || (suits && (casts_will_do || has_onnx_types(direct))))
      return write_call(builder_, direct);
    const Origin next = origin_ == Origin::design && !suits ? Origin::functions : Origin::primitives;
    std::optional<TracedStep> traced;
    try {
      traced.emplace(step, *call.entry, survey_, /*notes_calls=*/next == Origin::functions);
    } catch (const UnknownValuesError&) {
      if (!is_valid)
        fail(
            "ONNX has no operator for it as it is set, and its shapes or settings depend on the data, so it cannot be "
            "spelt in others");
    } catch (const Error&) {
      if (!is_valid) throw;
    }
    if (!traced) return write_call(builder_, direct);
    std::vector<Value> arguments = weights;
    std::ranges::copy_if(call.inputs, std::back_inserter(arguments),
                         [](const Value& input) { return !input.name.empty(); });
    return GraphWriter(builder_, traced->wiring, traced->survey, next, call.id)
        .write_block(traced->wiring.main, arguments);
  }

  std::vector<Value> write_foreign(const Graph::Node& node, const ExportCall& call) {
    const auto note = [&](std::string_view key) {
      const auto found = node.notes.find(key);
      return found == node.notes.end() ? std::string() : found->second;
    };
    onnx::NodeProto kept;
    Index opset = 0;
    const std::string version = note(onnx_notes::opset);
    std::from_chars(version.data(), version.data() + version.size(), opset);
    if (opset < 1 || !kept.ParseFromString(onnx_notes::from_hex(note(onnx_notes::node))) ||
        static_cast<std::size_t>(kept.output_size()) < call.results.size()) {
      fail("what its notes keep of the original node is damaged");
    }
    builder_.need_opset(note(onnx_notes::domain), opset);
    onnx::NodeProto& written = builder_.add(kept.op_type(), call.id, names_of(call.inputs), kept.output_size());
    for (int port = 1; port < kept.output_size(); ++port) {
      if (kept.output(port).empty()) written.set_output(port, "");
    }
    kept.clear_input();
    kept.clear_output();
    kept.clear_name();
    written.MergeFrom(kept);
    return results_of(written);
  }

  static std::vector<std::string> names_of(const std::vector<Value>& values) {
    std::vector<std::string> names;
    for (const Value& value : values) names.push_back(value.name);
    return names;
  }

  /// Declares the next of a body's inputs. The shapes of all but scalars are left for the runtime to infer.
  Value add_input(onnx::GraphProto& body, const std::string& wish, const Known& known) {
    onnx::ValueInfoProto& input = *body.add_input() = declaration(builder_.fresh_name(wish), known.type);
    if (known.type && known.rank == 0) input.mutable_type()->mutable_tensor_type()->mutable_shape();
    return {known, input.name()};
  }

  /// If and Scan.
  std::vector<Value> write_with_bodies(const Step& step, ExportCall call) {
    if (!call.wires.empty()) fail("ONNX cannot take its {} from a tensor", call.wires.begin()->first);
    if (call.type() == "If") call.inputs.at(0) = builder_.cast(call.inputs.at(0), DType::boolean);
    std::vector<onnx::AttributeProto> bodies;
    for (const Block& block : step.bodies) {
      bodies.push_back(builder_.body(call.entry->bodies.at(bodies.size()), [&](onnx::GraphProto& body) {
        std::vector<Value> inputs;
        for (const Slot slot : block.inputs)
          inputs.push_back(add_input(body, call.id + ".value", {survey_.slots[slot].type}));
        return write_block(block, inputs);
      }));
    }
    onnx::NodeProto& node = builder_.add(call.type(), call.id, names_of(call.inputs), step.bodies.at(0).outputs.size());
    write_attributes(call, node);
    for (onnx::AttributeProto& body : bodies) *node.add_attribute() = std::move(body);
    return results_of(node);
  }

  /// ONNX does not give a loop's last condition, so ours is carried as a value too.
  std::vector<Value> write_loop(const Block& block, const ExportCall& call) {
    if (call.wires.contains("while")) fail("ONNX cannot take its while from a tensor");
    const bool is_conditional = attribute<bool>(call.attributes, "while");
    const auto scalar = [&](const Value& value, DType type) {
      return builder_.with_rank(builder_.cast(value, type), 0);
    };
    std::vector<Value> inputs(2);
    if (call.wires.contains("count")) inputs[0] = scalar(call.wires.at("count"), DType::int64);
    if (call.attributes.contains("count")) {
      inputs[0] = builder_.constant(call.id + ".count",
                                    Tensor::from_values(std::vector{attribute<Index>(call.attributes, "count")}, {}));
    }
    inputs[1] = is_conditional ? scalar(call.inputs.at(0), DType::boolean)
                               : builder_.constant("true", Tensor::ones({}, DType::boolean));
    inputs.insert(inputs.end(), call.inputs.begin(), call.inputs.end());
    onnx::AttributeProto written = builder_.body("body", [&](onnx::GraphProto& body) {
      std::vector<Value> given{add_input(body, call.id + ".trip", {DType::int64, 0})};
      const Value condition = add_input(body, call.id + ".condition", {DType::boolean, 0});
      for (const Value& first : call.inputs) given.push_back(add_input(body, call.id + ".carried", {first.type}));
      std::vector<Value> outputs = write_block(block, given);
      outputs.insert(outputs.begin(), is_conditional ? scalar(outputs.at(0), DType::boolean) : condition);
      return outputs;
    });
    onnx::NodeProto& node = builder_.add("Loop", call.id, names_of(inputs), block.outputs.size());
    *node.add_attribute() = std::move(written);
    return results_of(node);
  }

  OnnxBuilder& builder_;
  const Survey& survey_;
  Origin origin_;
  /// The node that this graph was traced from.
  std::string owner_;
  std::vector<std::string> names_;
};

}  // namespace

std::vector<Value> write_graph(OnnxBuilder& builder, const Wiring& wiring, const Survey& survey,
                               std::span<const Value> inputs) {
  GraphWriter writer(builder, wiring, survey, Origin::design);
  std::vector<Value> outputs = writer.write_block(wiring.main, inputs);
  throw_faults(writer.faults);
  return outputs;
}

bool is_foreign(const Graph::Node& node) { return node.notes.contains(onnx_notes::node); }

}  // namespace weft::exporting
