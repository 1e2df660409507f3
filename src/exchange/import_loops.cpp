#include <algorithm>

#include "core/fail.h"
#include "exchange/import_call.h"

namespace weft::importing {
namespace {

/// What `source` is a copy of.
std::string behind_identities(const Graph& graph, std::string source) {
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (node->id == source && node->operator_name == "Identity" && !node->inputs.empty()) source = node->inputs[0];
  }
  return source;
}

bool is_constant_truth(const Builder& builder, const std::string& source) {
  const Tensor values = builder.stored(source);
  return values.defined() && values.elements() == 1 && values.item() != 0;
}

/// A loop by count is written with a condition that is always true. Without it, the results' shapes are known.
bool never_stops_early(const Builder& builder, const std::string& condition, const Graph& body) {
  const std::string next = behind_identities(body, body.outputs.front().source);
  return condition.empty() ||
         (is_constant_truth(builder, condition) && (next == body.inputs[1].name || is_constant_truth(builder, next)));
}

}  // namespace

Sources add_loop(Builder& builder, OnnxCall call) {
  if (!call.attributes.empty()) fail("the attribute \"{}\" is not supported", call.attributes.begin()->first);
  if (!call.bodies.contains("body")) fail("the graph \"body\" is missing");
  Graph body = std::move(call.bodies.at("body"));
  call.inputs.resize(std::max<std::size_t>(call.inputs.size(), 2));
  if (body.inputs.size() != call.inputs.size() || body.outputs.size() + 1 < call.inputs.size()) {
    fail("it carries {} values, but its body has {} inputs and {} outputs", call.inputs.size() - 2, body.inputs.size(),
         body.outputs.size());
  }
  const std::string& count = call.inputs[0];
  const bool conditional = count.empty() || !never_stops_early(builder, call.inputs[1], body);
  Graph::Node node{.id = call.id,
                   .operator_name = "Loop",
                   .inputs = {call.inputs.begin() + 1, call.inputs.end()},
                   .attributes = {{"while", conditional}}};
  if (!count.empty()) node.wires["count"] = count;
  if (node.inputs[0].empty()) node.inputs[0] = builder.store("true", Tensor::ones({}, DType::boolean));
  if (!conditional) {
    read_instead(body, {{body.inputs[1].name, node.inputs[0]}});
    node.inputs.erase(node.inputs.begin());
    body.inputs.erase(body.inputs.begin() + 1);
    body.outputs.erase(body.outputs.begin());
  }
  node.bodies.push_back(std::move(body));
  builder.add(std::move(node));
  return result_names(call.id, call.outputs, conditional ? 1 : 0);
}

Sources add_batched_scan(Builder& builder, OnnxCall call) {
  if (!call.input(0).empty()) fail("the input sequence_lens is not supported");
  if (call.inputs.size() < 2) fail("it has no sequence");
  Graph::Node outer{.id = call.id, .operator_name = "Scan", .inputs = {call.inputs.begin() + 1, call.inputs.end()}};
  outer.attributes["num_scan_inputs"] = Index{std::ssize(outer.inputs)};

  Graph& row = outer.bodies.emplace_back();
  call.id = builder.draft().fresh_id(outer.id + ".row");
  call.inputs.clear();
  for (const std::string& source : outer.inputs) {
    call.inputs.push_back(builder.draft().fresh_id(source + ".row"));
    row.inputs.push_back({call.inputs.back()});
  }
  if (const auto directions = call.take("directions")) call.attributes["scan_input_directions"] = *directions;
  Builder inner = builder.within(row);
  Sources results;
  for (const std::string& source : add_by_form(inner, std::move(call))) {
    row.outputs.push_back({source, source});
    results.push_back(result_name(outer.id, results.size()));
  }
  builder.add(std::move(outer));
  return results;
}

}  // namespace weft::importing
