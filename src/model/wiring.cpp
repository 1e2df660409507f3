#include "model/wiring.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/limits.h"
#include "core/suggestion.h"
#include "core/text.h"
#include "model/context.h"
#include "model/formula.h"

namespace weft {
namespace {

/// More results than any real node has, so that "id:999999999" takes no memory.
constexpr std::size_t most_ports = 1 << 16;
/// Each looks at every node, and a design with more faults than this was not mistyped.
constexpr std::size_t most_suggestions = 100;
/// A node has room for each result up to the last that is read.
constexpr std::size_t most_ports_in_all = 1 << 20;
constexpr std::size_t most_input_faults = 16;

std::size_t port_named(const Step& step, std::string_view port) {
  const std::size_t number = number_from<std::size_t>(port).value_or(most_ports);
  const bool is_number = number < most_ports;
  if (step.entry == nullptr) return is_number ? number : 0;
  const std::vector<Port>& ports = step.entry->outputs;
  if (is_number && (number < ports.size() || ports.back().count >= Port::Count::one_or_more)) return number;
  std::vector<std::string_view> names;
  for (const Port& known : ports) {
    if (known.name == port) return names.size();
    names.push_back(known.name);
  }
  fail("node \"{:.200}\" has no output \"{}\": it has {}{}", step.node->id, port, fmt::join(names, ", "),
       did_you_mean(port, names));
}

class Wirer {
 public:
  explicit Wirer(const Attributes& variables) : variables_(variables) {}

  Wiring wire_main(Graph& graph) {
    for (Graph::Input& input : graph.inputs) {
      attempt(input.name, fmt::format("input \"{}\"", input.name), [&] { settle(input); });
    }
    for (Graph::Output& output : graph.outputs) {
      attempt(output.name, fmt::format("output \"{}\"", output.name), [&] {
        if (output.file.starts_with('=')) output.file = to_string(evaluate_formula(output.file.substr(1), variables_));
      });
    }
    wiring_.main = wire_block(graph, 0);
    return std::move(wiring_);
  }

 private:
  /// An input's slot, or a step, which makes slots for its results as they are asked for.
  struct Maker {
    Slot slot = no_slot;
    Step* step = nullptr;
  };

  bool attempt(const std::string& subject, std::string_view place, const std::function<void()>& work) {
    try {
      in_context(place, work);
      return true;
    } catch (const Error& error) {
      wiring_.faults.push_back({subject, error.what()});
      return false;
    }
  }

  void put_values(TextMap& formulas, Attributes& attributes) const {
    for (const auto& [name, formula] : formulas) {
      AttributeValue value = in_context(name, [&] { return evaluate_formula(formula, variables_); });
      if (!attributes.emplace(name, std::move(value)).second) fail("{} is given twice", name);
    }
    formulas.clear();
  }

  void settle(Graph::Input& input) const {
    if (input.source) put_values(input.source->formulas, input.source->attributes);
    // So that a fault leaves it unknown.
    std::optional<Dimensions> shape = std::exchange(input.shape, std::nullopt);
    if (!shape) return;
    Dimensions settled;
    for (const Dimension& size : *shape) {
      const auto* text = std::get_if<std::string>(&size);
      if (text == nullptr || (!text->starts_with('=') && !variables_.contains(*text))) {
        settled.push_back(size);
        continue;
      }
      const AttributeValue value = evaluate_formula(text->substr(text->starts_with('=') ? 1 : 0), variables_);
      const Attributes sizes = complete_attributes(
          *text, {{.name = "sizes", .type = AttributeType::integers, .low = 0}}, {{"sizes", value}});
      for (const Index entry : std::get<std::vector<Index>>(sizes.begin()->second)) settled.emplace_back(entry);
      require_at_most(settled.size(), max_rank, "axes");
    }
    input.shape = std::move(settled);
  }

  void declare(const std::string& name, Maker maker) {
    if (name.empty()) fail("a name cannot be empty");
    if (!taken_.insert(name).second) fail("the name \"{}\" is already taken", name);
    visible_.emplace(name, maker);
  }

  Slot slot_of(std::string_view name) {
    auto found = visible_.find(name);
    std::size_t port = 0;
    if (const std::size_t colon = name.rfind(':'); found == visible_.end() && colon != std::string_view::npos) {
      found = visible_.find(name.substr(0, colon));
      if (found != visible_.end() && found->second.step == nullptr) found = visible_.end();
      if (found != visible_.end()) port = port_named(*found->second.step, name.substr(colon + 1));
    }
    if (found == visible_.end()) {
      fail("it reads \"{}\", which is neither an input nor an earlier node{}", name,
           wiring_.faults.size() < most_suggestions
               ? did_you_mean(name.substr(0, name.rfind(':')), std::views::keys(visible_))
               : "");
    }
    if (found->second.step == nullptr) return found->second.slot;
    std::vector<Slot>& outputs = found->second.step->outputs;
    if (outputs.size() <= port) {
      require_at_most(further_ports_ += port + 1 - outputs.size(), most_ports_in_all, "results in a graph");
      outputs.resize(port + 1, no_slot);
    }
    if (outputs[port] == no_slot) outputs[port] = wiring_.slot_count++;
    return outputs[port];
  }

  void complete(Graph::Node& node, Step& step, const Operator& entry) {
    put_values(node.formulas, node.attributes);
    if (node.wires.empty()) {
      node.attributes = entry.complete(node.attributes);
      return;
    }
    TextMap wires;
    for (const auto& [name, source] : node.wires) {
      const Attribute& attribute = attribute_named(entry.name, entry.attributes, name);
      if (!wires.emplace(attribute.name, source).second) fail("{} is given twice", attribute.name);
      step.wires.emplace_back(&attribute, slot_of(source));
    }
    std::vector<Attribute> known = entry.attributes;
    for (Attribute& attribute : known) attribute.optional = attribute.optional || wires.contains(attribute.name);
    node.attributes = complete_attributes(entry.name, known, node.attributes);
    for (const auto& [name, source] : wires) {
      if (node.attributes.contains(name)) fail("{} is given twice", name);
    }
    node.wires = std::move(wires);
  }

  void wire_node(Graph::Node& node, Step& step, int depth) {
    const std::string place = step.place();
    const Operator* entry = nullptr;
    bool is_sound = attempt(node.id, place, [&] { entry = &operator_named(node.operator_name); });
    while (!node.inputs.empty() && node.inputs.back().empty()) node.inputs.pop_back();
    const std::size_t earlier_faults = wiring_.faults.size();
    for (const std::string& name : node.inputs) {
      if (wiring_.faults.size() - earlier_faults == most_input_faults) break;
      is_sound &= attempt(node.id, place, [&] { step.inputs.push_back(name.empty() ? no_slot : slot_of(name)); });
    }
    if (entry != nullptr) {
      node.operator_name = entry->name;
      is_sound &= attempt(node.id, place, [&] { complete(node, step, *entry); });
    }
    is_sound &= attempt(node.id, place, [&] {
      if (!node.bodies.empty() && depth == max_body_depth) fail("bodies are more than {} deep", max_body_depth);
      for (Graph& body : node.bodies) step.bodies.push_back(wire_block(body, depth + 1));
    });
    step.outputs = {wiring_.slot_count++};
    attempt(node.id, place, [&] { declare(node.id, {.step = &step}); });
    if (is_sound) step.entry = entry;
  }

  Block wire_block(Graph& graph, int depth) {
    Block block;
    for (const Graph::Input& input : graph.inputs) {
      block.inputs.push_back(wiring_.slot_count++);
      attempt(input.name, fmt::format("input \"{}\"", input.name), [&] { declare(input.name, {block.inputs.back()}); });
    }
    for (Graph::Node& node : graph.nodes) block.steps.push_back({.node = &node, .number = wiring_.node_count++});
    for (std::size_t place = 0; place < graph.nodes.size(); ++place) {
      wire_node(graph.nodes[place], block.steps[place], depth);
    }
    std::unordered_set<std::string_view> names;
    for (const Graph::Output& output : graph.outputs) {
      block.outputs.push_back(no_slot);
      attempt(output.name, fmt::format("output \"{}\"", output.name), [&] {
        block.outputs.back() = slot_of(output.source);
        if (output.name.empty()) fail("a name cannot be empty");
        if (depth == 0 && !names.insert(output.name).second) fail("the name \"{}\" is already taken", output.name);
      });
    }
    for (const Graph::Input& input : graph.inputs) visible_.erase(input.name);
    for (const Graph::Node& node : graph.nodes) visible_.erase(node.id);
    return block;
  }

  const Attributes& variables_;
  Wiring wiring_;
  std::size_t further_ports_ = 0;
  std::unordered_map<std::string_view, Maker> visible_;
  std::unordered_set<std::string_view> taken_;
};

}  // namespace

Wiring wire(Graph& graph, const Attributes& variables) { return Wirer(variables).wire_main(graph); }

}  // namespace weft
