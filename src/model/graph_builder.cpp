#include "weft/model/graph_builder.h"

#include <algorithm>

#include "core/fail.h"
#include "core/overloaded.h"

namespace weft {

std::string Wire::text() const {
  if (port_number >= 0) return fmt::format("{}:{}", id, port_number);
  return port_name.empty() ? std::string(id) : fmt::format("{}:{}", id, port_name);
}

void Setting::add_to(Graph::Node& node) const {
  const std::string name(name_);
  if (node.attributes.contains(name) || node.formulas.contains(name) || node.wires.contains(name)) {
    fail("\"{}\" is given the setting \"{}\" twice", node.id, name);
  }
  const auto add = [&](auto value) { node.attributes[name] = std::move(value); };
  const auto add_list = [&](std::span<const Number> list) {
    std::vector<Index> whole;
    std::vector<double> all;
    for (const Number& number : list) {
      if (const auto* integer = std::get_if<Index>(&number.value_)) whole.push_back(*integer);
      all.push_back(std::visit([](auto value) { return static_cast<double>(value); }, number.value_));
    }
    whole.size() == all.size() ? add(whole) : add(all);
  };
  const auto add_text = [&](std::string_view text) {
    const bool is_formula = text.starts_with('=') && !text.starts_with("==");
    if (text.starts_with('=')) text.remove_prefix(1);
    if (is_formula) {
      node.formulas[name] = text;
    } else {
      add(std::string(text));
    }
  };
  std::visit(Overloaded{[&](bool flag) { add(flag); }, [&](Number number) { std::visit(add, number.value_); }, add_list,
                        add_text, [&](Wire wire) { node.wires[name] = wire.text(); }},
             value_);
}

Graph::Source make_source(std::string_view kind, Settings settings) {
  Graph::Node holder{.id = std::string(kind)};
  for (const Setting& setting : settings) setting.add_to(holder);
  if (!holder.wires.empty()) fail("{}: a source's \"{}\" cannot be a wire", kind, holder.wires.begin()->first);
  return {holder.id, holder.attributes, holder.formulas};
}

GraphBuilder::GraphBuilder(std::string_view name)
    : graph_{.name = std::string(name)}, names_(std::make_shared<std::deque<std::string>>()) {}

Wire GraphBuilder::wire_named(std::string_view name) { return {names_->emplace_back(name)}; }

Wire GraphBuilder::input(std::string_view name) { return input(name, std::nullopt, {}); }

Wire GraphBuilder::input(std::string_view name, const Dimensions& shape, const InputOptions& options) {
  const Wire wire = input(name, std::nullopt, options);
  graph_.inputs.back().shape = shape;
  return wire;
}

Wire GraphBuilder::input(std::string_view name, std::nullopt_t any_shape, const InputOptions& options) {
  graph_.inputs.push_back({std::string(name), any_shape, options.type, options.buffer, options.source});
  return wire_named(name);
}

Wire GraphBuilder::add(std::string_view id, std::string_view operator_name, std::initializer_list<Wire> inputs,
                       Settings settings, std::initializer_list<BuildBody> bodies) {
  Graph::Node node{std::string(id), std::string(operator_name)};
  for (const Wire& wire : inputs) node.inputs.push_back(wire.text());
  for (const Setting& setting : settings) setting.add_to(node);
  for (const BuildBody& build : bodies) {
    GraphBuilder body;
    body.names_ = names_;
    build(body);
    node.bodies.push_back(std::move(body.graph_));
  }
  graph_.nodes.push_back(std::move(node));
  return wire_named(id);
}

Wire GraphBuilder::preprocess(std::string_view id, std::string_view operator_name, std::initializer_list<Wire> inputs,
                              Settings settings, std::initializer_list<BuildBody> bodies) {
  const Wire wire = add(id, operator_name, inputs, settings, bodies);
  graph_.nodes.back().preprocessing = true;
  return wire;
}

void GraphBuilder::output(std::string_view name, Wire wire, std::string_view file) {
  graph_.outputs.push_back({std::string(name), wire.text(), std::string(file)});
}

}  // namespace weft
