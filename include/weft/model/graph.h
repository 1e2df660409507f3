#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "weft/dtype.h"
#include "weft/ops/attribute.h"

namespace weft {

using TextMap = std::map<std::string, std::string, std::less<>>;

/// A size. As text it is a variable's name, a formula such as "=2*width", or else a free size such as "batch".
using Dimension = std::variant<Index, std::string>;
using Dimensions = std::vector<Dimension>;

/// "batch", then the sizes of a row.
Dimensions batch_dimensions(const Shape& row);
/// "[batch, 784]"
std::string to_string(const Dimensions& dimensions);

/// Where the studio draws something: x, then y.
using CanvasPosition = std::optional<std::array<double, 2>>;

/// Catalogue calls, with no weights.
struct Graph {
  /// Where an input's values come from when none are given: a file, a constant, a sequence or random numbers.
  struct Source {
    std::string kind;
    Attributes attributes{};
    TextMap formulas{};
  };

  /// A body's inputs have only names.
  struct Input {
    std::string name;
    /// Absent if any shape will do.
    std::optional<Dimensions> shape{};
    DType type = DType::float32;
    /// The output, of any graph in the set, whose memory it reads. If that graph has yet to run, it reads what the last
    /// run left there, and in the first run its source.
    std::string buffer{};
    std::optional<Source> source{};
    CanvasPosition position{};

    /// The shape after the batch axis. Throws unless the first size alone is free.
    Shape row() const;
  };

  struct Node {
    /// Names the node's result, and its weights: node "0" owns "0.weight". It is unique in the graph and its bodies.
    std::string id;
    std::string operator_name;
    /// Each names an input or an earlier node, here or in an enclosing graph, or is empty to skip an optional port.
    /// "id:port" names one of a node's several results, by the port's name or its number from 0.
    std::vector<std::string> inputs{};
    Attributes attributes{};
    /// Whether the node brings raw data to the network's units, so that nothing else should.
    bool preprocessing = false;
    /// Attributes that are worked out from variables: "2*width", or for a list, "height, width, 3".
    TextMap formulas{};
    /// Attributes that take a tensor's values, each named as in `inputs`.
    TextMap wires{};
    /// What a loop or a branch runs.
    std::vector<Graph> bodies{};
    /// Kept, and never read by the engine.
    TextMap notes{};
    CanvasPosition position{};
  };

  struct Output {
    std::string name;
    std::string source;
    /// Where a run saves it: a path, or "=" and a variable's name. Empty for the terminal.
    std::string file{};
    CanvasPosition position{};
  };

  std::vector<Input> inputs{};
  std::vector<Node> nodes{};
  std::vector<Output> outputs{};
  std::string name{};
  /// Whether the studio draws it.
  bool visible = true;
  /// Whether it runs with its set.
  bool active = true;
};

/// The chain that words such as "conv:8:3 relu flatten dense:10" describe, for rows of the given shape.
/// Nodes are named by their positions, as in `torch.nn.Sequential`.
Graph graph_from_layers(std::string_view layers, const Shape& row);

}  // namespace weft
