#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "weft/model/graph.h"

namespace weft {

struct Variable {
  std::string name;
  AttributeValue value{};
  /// If not empty, it gives the value, from earlier variables.
  std::string formula{};
  /// Bounds on a number, which are also the ends of its slider.
  std::optional<double> low{};
  std::optional<double> high{};
};

/// A page of a design. Its active graphs run in order, and share its variables and their outputs' buffers.
struct DesignSet {
  std::string name{};
  std::vector<Variable> variables{};
  std::vector<Graph> graphs{};

  /// Every variable's value. Each override is text, as `--set` takes it, of the same kind as the value that it
  /// replaces.
  Attributes values(const TextMap& overrides = {}) const;
};

/// What a `.weft` file holds.
struct Design {
  std::vector<DesignSet> sets{};
  /// A safetensors file beside the design's, with its nodes' weights. Without one, they start at random.
  std::string weights{};
  /// Kept, and never read by the engine.
  TextMap metadata{};

  /// The set of this name, or the first if the name is empty.
  const DesignSet& set_named(std::string_view name) const;
};

/// A design of one graph.
Design design_of(Graph graph);
/// The one active graph of a set, checked, with the variables' values put in: what training and export take.
Graph sole_graph(const DesignSet& set, const TextMap& overrides = {});

/// Reads the JSON of a `.weft` file. Operators and shapes are left to checking.
Design parse_design(std::string_view json);
Design read_design(const std::filesystem::path& path);

/// The text of a `.weft` file, with a line for each node.
std::string to_json(const Design& design);

}  // namespace weft
