#include <cmath>

#include "core/fail.h"
#include "model/design_format.h"
#include "model/json.h"
#include "weft/model/design.h"

namespace weft {
namespace {

using Texts = std::vector<std::string>;

std::string text_of(const std::string& text) { return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace); }
std::string text_of(bool flag) { return Json(flag).dump(); }
std::string text_of(Index integer) { return Json(integer).dump(); }

std::string text_of(double number) {
  if (std::isfinite(number)) return Json(number).dump();
  return std::isnan(number) ? R"("nan")" : (number > 0 ? R"("inf")" : R"("-inf")");
}

std::string text_of(const Dimension& size) {
  return std::visit([](const auto& held) { return text_of(held); }, size);
}

template <class Entry>
std::string text_of(const std::vector<Entry>& entries) {
  Texts texts;
  texts.reserve(entries.size());
  for (const Entry& entry : entries) texts.push_back(text_of(entry));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string text_of_value(const AttributeValue& value) {
  const auto* word = std::get_if<std::string>(&value);
  if (word != nullptr && word->starts_with('=')) return text_of('=' + *word);
  return std::visit([](const auto& held) { return text_of(held); }, value);
}

/// The texts on a line each, between two brackets.
std::string block_of(const Texts& texts, char open, char close) {
  std::string block(1, open);
  for (const std::string& text : texts) {
    block += block.size() == 1 ? "\n  " : ",\n  ";
    for (const char letter : text) block += letter == '\n' ? std::string("\n  ") : std::string(1, letter);
  }
  return block + (texts.empty() ? "" : "\n") + close;
}

/// The members of an object, in the order that they are added.
class Members {
 public:
  Members& add(const std::string& key, const std::string& json) {
    members_.push_back(text_of(key) + ": " + json);
    return *this;
  }
  Members& add_text(const std::string& key, const std::string& text) {
    return text.empty() ? *this : add(key, text_of(text));
  }
  Members& add_object(const std::string& key, const Members& inner) {
    return inner.members_.empty() ? *this : add(key, inner.line());
  }
  Members& add_texts(const std::string& key, const TextMap& texts) {
    Members inner;
    for (const auto& [name, text] : texts) inner.add(name, text_of(text));
    return add_object(key, inner);
  }
  Members& add_settings(const Attributes& attributes, const TextMap& formulas) {
    for (const auto& [name, value] : attributes) add(name, text_of_value(value));
    for (const auto& [name, formula] : formulas) add(name, text_of('=' + formula));
    return *this;
  }
  Members& add_position(const CanvasPosition& position) {
    return position ? add("position", fmt::format("[{}]", fmt::join(*position, ", "))) : *this;
  }
  template <class Entry>
  Members& add_list(const std::string& key, const std::vector<Entry>& entries, std::string (*write)(const Entry&)) {
    Texts texts;
    for (const Entry& entry : entries) texts.push_back(write(entry));
    return add(key, block_of(texts, '[', ']'));
  }

  std::string line() const { return fmt::format("{{{}}}", fmt::join(members_, ", ")); }
  std::string block() const { return block_of(members_, '{', '}'); }

 private:
  Texts members_;
};

std::string write_input(const Graph::Input& input) {
  if (!input.shape && input.type == DType::float32 && input.buffer.empty() && !input.source && !input.position) {
    return text_of(input.name);
  }
  Members members;
  members.add("name", text_of(input.name)).add_text("type", std::string(name_of(input.type)));
  if (input.shape) members.add("shape", text_of(*input.shape));
  members.add_text("buffer", input.buffer);
  if (const auto& source = input.source) {
    members.add_object("source",
                       Members().add("kind", text_of(source->kind)).add_settings(source->attributes, source->formulas));
  }
  return members.add_position(input.position).line();
}

std::string write_graph(const Graph& graph);

std::string write_node(const Graph::Node& node) {
  Members members;
  members.add("id", text_of(node.id)).add("operator", text_of(node.operator_name));
  if (!node.inputs.empty()) members.add("inputs", text_of(node.inputs));
  Members attributes;
  attributes.add_settings(node.attributes, node.formulas);
  for (const auto& [name, source] : node.wires) attributes.add_object(name, Members().add("from", text_of(source)));
  members.add_object("attributes", attributes).add_texts("notes", node.notes).add_position(node.position);
  if (node.preprocessing) members.add("preprocessing", "true");
  if (!node.bodies.empty()) members.add_list("bodies", node.bodies, write_graph);
  return members.line();
}

std::string write_output(const Graph::Output& output) {
  return Members()
      .add("name", text_of(output.name))
      .add("from", text_of(output.source))
      .add_text("file", output.file)
      .add_position(output.position)
      .line();
}

std::string write_graph(const Graph& graph) {
  Members members;
  members.add_text("name", graph.name);
  if (!graph.visible) members.add("visible", "false");
  if (!graph.active) members.add("active", "false");
  members.add_list("inputs", graph.inputs, write_input).add_list("nodes", graph.nodes, write_node);
  return members.add_list("outputs", graph.outputs, write_output).block();
}

std::string write_variable(const Variable& variable) {
  Members members;
  members.add("name", text_of(variable.name));
  members.add("value", variable.formula.empty() ? text_of_value(variable.value) : text_of('=' + variable.formula));
  if (variable.low) members.add("min", text_of(*variable.low));
  if (variable.high) members.add("max", text_of(*variable.high));
  return members.line();
}

Members& add_set(Members& members, const DesignSet& set) {
  members.add_text("name", set.name);
  if (!set.variables.empty()) members.add_list("variables", set.variables, write_variable);
  return members.add_list("graphs", set.graphs, write_graph);
}

std::string write_set(const DesignSet& set) {
  Members members;
  return add_set(members, set).block();
}

}  // namespace

std::string to_json(const Design& design) {
  Members members;
  members.add_text("format", std::string(design_format)).add("version", text_of(design_version));
  members.add_texts("metadata", design.metadata).add_text("weights", design.weights);
  if (design.sets.size() == 1 && design.sets.front().name.empty()) {
    add_set(members, design.sets.front());
  } else {
    members.add_list("sets", design.sets, write_set);
  }
  return members.block() + '\n';
}

}  // namespace weft
