#include "train/picture_nodes.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "data/picture_shape.h"
#include "data/units.h"
#include "model/rows.h"
#include "weft/ops/catalogue.h"

namespace weft {
namespace {

bool is_a(const Graph::Node& node, std::string_view name) {
  return find_operator(node.operator_name) == find_operator(name);
}

/// The end of the preprocessing that a graph starts with, where more nodes can go.
class Front {
 public:
  explicit Front(Draft& draft) : draft_(draft), graph_(draft.graph), source_(graph_.inputs.front().name) {
    for (std::size_t place = 0; place < graph_.nodes.size(); ++place) {
      const Graph::Node& node = graph_.nodes[place];
      if (node.inputs.empty() || node.inputs.front() != source_ || is_a(node, "Reshape")) continue;
      if (!node.preprocessing && !is_a(node, "Standardize")) continue;
      only_scales_ = only_scales_ && &node == scaling_node(graph_);
      source_ = node.id;
      end_ = place + 1;
    }
  }

  bool only_scales() const { return only_scales_; }
  Shape row() const { return graph_.inputs.front().row(); }

  /// Makes the input take the data's rows, if they are the graph's in another shape.
  void take_rows_of(const Dataset& data) {
    const Shape own = row();
    const Shape given = data.inputs.shape().from(1);
    if (!only_scales_ || given.rank() <= own.rank() || !rows_match(given, own)) return;
    graph_.inputs.front().shape = batch_dimensions(given);
    const Shape sizes = batch_of(0, own);
    Front(*this).add("rows", "Reshape", {{"shape", std::vector<Index>(sizes.begin(), sizes.end())}});
  }

  std::string add(std::string_view wish, const char* name, Attributes attributes, const std::string& operand = "") {
    Graph::Node node{.id = draft_.fresh_id(wish),
                     .operator_name = name,
                     .inputs = {source_},
                     .attributes = std::move(attributes),
                     .preprocessing = std::string_view(name) != "Augment"};
    if (!operand.empty()) node.inputs.push_back(operand);
    read_instead(graph_, {{source_, node.id}});
    return source_ = insert(std::move(node));
  }

  /// A constant that broadcasts along all but the channels.
  std::string add_per_channel(std::string_view wish, const std::vector<double>& values) {
    std::vector<Index> shape(has_channels_last(row()) ? 1 : row().rank(), 1);
    shape.front() = std::ssize(values);
    return insert({.id = draft_.fresh_id(wish),
                   .operator_name = "Constant",
                   .attributes = {{"shape", shape}, {"type", std::string(name_of(type()))}, {"value", values}},
                   .preprocessing = true});
  }

  DType type() const { return graph_.inputs.front().type == DType::float64 ? DType::float64 : DType::float32; }

 private:
  std::string insert(Graph::Node node) {
    return graph_.nodes.insert(graph_.nodes.begin() + static_cast<std::ptrdiff_t>(end_++), std::move(node))->id;
  }

  Draft& draft_;
  Graph& graph_;
  std::string source_;
  std::size_t end_ = 0;
  bool only_scales_ = true;
};

void require_usable(const Normalization& given, Index channels) {
  for (const std::vector<double>& list : {given.mean, given.deviation}) {
    if (list.size() != 1 && std::ssize(list) != channels) {
      fail("--normalize has {} numbers in a list, but the rows have {} channel{}", list.size(), channels,
           channels == 1 ? "" : "s");
    }
    if (!std::ranges::all_of(list, [](double number) { return std::isfinite(number); })) {
      fail("--normalize takes finite numbers, not {}", fmt::join(list, ","));
    }
  }
  if (const double least = std::ranges::min(given.deviation); least <= 0) {
    fail("--normalize divides by the deviation, which must be above 0, not {}", least);
  }
}

}  // namespace

void add_normalization(Draft& draft, const Dataset& data, const ModelOptions& options) {
  using Kind = Normalization::Kind;
  Normalization wanted = options.normalization.value_or(Normalization());
  if (draft.graph.inputs.empty() || (wanted.kind == Kind::none && data.files.empty())) return;
  Front front(draft);
  front.take_rows_of(data);
  if (wanted.kind == Kind::none) return;
  if (!front.only_scales()) fail("the network has its own preprocessing, so --normalize cannot apply");
  const Shape row = front.row();
  if (row.empty()) fail("--normalize needs rows with channels, but the network takes single numbers");
  const Index channels = has_channels_last(row) ? row.back() : row[0];

  if (wanted.kind == Kind::data) {
    if (has_channels_last(row)) fail("--normalize data needs the channels first, not {}: give MEAN:DEVIATION", row);
    const std::string id = front.add("normalized", "Standardize", {});
    for (const Weight& weight : operator_named("Standardize").weights(batch_of(1, row), {})) {
      draft.weights[fmt::format("{}.{}", id, weight.name)] = weight.initial_value(front.type());
    }
    return;
  }
  if (wanted.kind == Kind::imagenet) {
    if (channels != 3) fail("--normalize imagenet is for RGB, but the network takes {}: try --normalize data", row);
    if (scaling_node(draft.graph) == nullptr && !is_floating(data.inputs.dtype())) {
      fail("--normalize imagenet is for pixels from 0 to 1, but these are not scaled: give MEAN:DEVIATION");
    }
    wanted = {Kind::given, {0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
  }
  require_usable(wanted, channels);
  front.add("centred", "Sub", {}, front.add_per_channel("pixel_mean", wanted.mean));
  front.add("normalized", "Div", {}, front.add_per_channel("pixel_deviation", wanted.deviation));
}

void add_augmentation(Draft& draft, const Dataset& data, const ModelOptions& options) {
  if (draft.graph.inputs.empty() || (!options.flip && !options.shift)) return;
  std::vector<Graph::Node>& nodes = draft.graph.nodes;
  if (const auto old = std::ranges::find_if(nodes, [](const Graph::Node& node) { return is_a(node, "Augment"); });
      old != nodes.end()) {
    const TextMap bypass{{old->id, old->inputs.front()}};
    nodes.erase(old);
    read_instead(draft.graph, bypass);
  }
  if (!options.flip && options.shift == 0) return;
  Front front(draft);
  front.take_rows_of(data);
  if (front.row().rank() < 3) {
    fail("--flip and --shift are for pictures and volumes, but the network takes rows of the shape {}", front.row());
  }
  front.add("augmented", "Augment",
            {{"flip", options.flip},
             {"shift", options.shift.value_or(0)},
             {"channels_last", has_channels_last(front.row())}});
}

}  // namespace weft
