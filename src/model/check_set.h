#pragma once

#include <functional>
#include <optional>

#include "weft/model/check_design.h"

// What checking a design and preparing to run it share.
namespace weft {

/// An output of a set's graph, by their positions.
struct OutputPlace {
  std::size_t graph;
  std::size_t output;
};

/// The output that a buffer names: an active graph's if there is one.
std::optional<OutputPlace> find_output(const DesignSet& set, std::string_view name);
/// Whether an active graph before number `graph` fills this input in every run, so that it needs no other value.
bool is_fed(const DesignSet& set, std::size_t graph, const Graph::Input& input);

/// The graph's inputs with their formulas worked out. One with a fault there has no shape and no source.
std::vector<Graph::Input> settled_inputs(const Graph& graph, const Attributes& variables);

/// Tells an input's shape in the first run, by its graph's position and its own, or nothing if it is unknown.
using FirstShape = std::function<std::optional<Shape>(std::size_t graph, std::size_t input)>;

/// Adds a `CheckedGraph` for each graph to `checked`, which brings the variables. Given `first_shape`, it checks for a
/// run: with those shapes, and leaving inactive graphs blank.
void examine_graphs(const DesignSet& set, CheckedSet& checked, const FirstShape& first_shape = {});

/// `graph "b": `, or nothing for a set's only graph.
std::string graph_prefix(const DesignSet& set, std::size_t graph);
/// The set's own faults, then each graph's under its prefix.
std::vector<Fault> faults_of(const DesignSet& set, const CheckedSet& checked);

}  // namespace weft
