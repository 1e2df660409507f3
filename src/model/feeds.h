#pragma once

#include "model/check_set.h"
#include "weft/model/runner.h"

namespace weft {

/// What one input of an active graph reads.
struct Feed {
  /// With its formulas worked out.
  Graph::Input input;
  std::size_t graph = 0;
  /// "GRAPH/x", with the graph's position if it has no name.
  std::string full_name;
  /// Absent unless an active graph writes its buffer.
  std::optional<OutputPlace> buffer{};
  /// Whether that graph runs earlier, so that `value` is not used.
  bool is_fed = false;
  Tensor value{};

  bool answers_to(std::string_view name) const { return !is_fed && (name == input.name || name == full_name); }
  /// `given` in the input's type. Throws if its shape does not fit, or its values would change.
  Tensor fitted(const Tensor& given) const;
};

/// The inputs of a set's first run.
struct Feeds {
  /// By graph, then by input. An inactive graph has none.
  std::vector<std::vector<Feed>> by_graph{};
  /// A feed that is named here has no value.
  std::vector<Fault> faults{};
  std::vector<std::filesystem::path> files{};
  std::vector<std::string> notes{};

  /// Why no feed answers to this name.
  std::string describe_unknown(std::string_view name) const;
};

/// The set's variables, and the free sizes that `overrides` names.
Attributes variables_and_sizes(const DesignSet& set, const TextMap& overrides);

/// Reads or makes every input's first value, on the host unless it is given as a tensor elsewhere.
Feeds gather_feeds(const DesignSet& set, const Attributes& variables, const RunOptions& options);

}  // namespace weft
