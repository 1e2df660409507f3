#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/draft.h"
#include "weft/ops/catalogue.h"

// From one of ONNX's nodes, at any operator set, to nodes of the catalogue.
namespace weft::importing {

constexpr Index oldest_opset = 7;
constexpr Index newest_opset = 27;

using Sources = std::vector<std::string>;

/// A node in ONNX's terms, but for its inputs, which have the design's names.
struct OnnxCall {
  std::string id;
  std::string type;
  Index opset = newest_opset;
  Sources inputs{};
  Attributes attributes{};
  std::map<std::string, Graph, std::less<>> bodies{};
  std::size_t outputs = 1;
  /// Attributes in the entry's own terms, which ONNX's form need not list.
  Attributes settled{};

  /// Empty if it is left out.
  std::string input(std::size_t position) const { return position < inputs.size() ? inputs[position] : ""; }
  std::optional<AttributeValue> take(const std::string& name);
};

/// Adds nodes to the graph or the body that is being read.
class Builder {
 public:
  /// What has been stored so far, by id, in any graph.
  using Stored = std::unordered_map<std::string, Tensor>;

  Builder(Draft& draft, Graph& graph, Stored& stored) : draft_(draft), graph_(graph), stored_(stored) {}

  Builder within(Graph& body) const { return {draft_, body, stored_}; }
  Draft& draft() const { return draft_; }
  /// Each gives the new node's id.
  std::string add(Graph::Node node);
  std::string add(std::string_view wish, std::string operator_name, Sources inputs, Attributes attributes = {},
                  TextMap wires = {});
  std::string store(std::string_view wish, const Tensor& values, bool trainable = false);
  /// Undefined unless `store` made the source.
  Tensor stored(const std::string& source) const;

 private:
  Draft& draft_;
  Graph& graph_;
  Stored& stored_;
};

/// The names of a node's results, from the port `first` on.
Sources result_names(const std::string& id, std::size_t count, std::size_t first = 0);

/// The entry that ONNX's newest operator of this name is, or null.
const Operator* entry_for(std::string_view type);
bool is_supported(std::string_view type);

/// Each adds the nodes for a call, and gives the source of each of its outputs. What is unsupported is thrown.
Sources add_call(Builder& builder, OnnxCall call);
/// For a call that has its operator's newest meaning.
Sources add_by_form(Builder& builder, OnnxCall call);
Sources add_loop(Builder& builder, OnnxCall call);
/// Scan of operator set 8, whose every tensor has a batch axis.
Sources add_batched_scan(Builder& builder, OnnxCall call);

}  // namespace weft::importing
