#include "weft/model/check_design.h"

#include <algorithm>
#include <set>

#include "io/confined_path.h"
#include "model/check_set.h"
#include "model/context.h"
#include "model/fit_input.h"
#include "model/formula.h"
#include "model/source_values.h"
#include "model/wiring.h"
#include "weft/model/output_files.h"
#include "weft/model/sources.h"

namespace weft {
namespace {

/// Adds what `work` throws to `faults`, as one of the input or output `name`.
void attempt(std::vector<Fault>& faults, std::string_view kind, const std::string& name,
             const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    faults.push_back({name, fmt::format("{} \"{}\": {}", kind, name, error.what())});
  }
}

bool is_fixed(const Dimensions& shape) {
  return std::ranges::all_of(shape, [](const Dimension& size) { return std::holds_alternative<Index>(size); });
}

/// The shape that a source gives an input, as far as the design alone tells.
std::optional<Shape> check_source(const Graph::Input& input) {
  complete_source(*input.source);
  if (input.source->kind == "file" || (input.shape && !is_fixed(*input.shape))) return std::nullopt;
  std::optional<Shape> declared;
  if (input.shape) {
    declared.emplace();
    for (const Dimension& size : *input.shape) declared->push_back(std::get<Index>(size));
  }
  return generated_shape(*input.source, declared);
}

class SetChecker {
 public:
  SetChecker(const DesignSet& set, CheckedSet& checked, const FirstShape& first_shape)
      : set_(set), checked_(checked), first_shape_(first_shape) {}

  void check() {
    std::set<std::string_view> names;
    for (std::size_t graph = 0; graph < set_.graphs.size(); ++graph) {
      const std::string& name = set_.graphs[graph].name;
      if (!name.empty() && !names.insert(name).second) {
        checked_.faults.push_back({name, fmt::format("two graphs are named \"{}\"", name)});
      }
      checked_.graphs.push_back(is_left_out(graph) ? CheckedGraph() : examine(graph));
    }
    for (std::size_t graph = 0; graph < set_.graphs.size(); ++graph) {
      CheckedGraph& found = checked_.graphs[graph];
      for (const Graph::Input& input : found.graph.inputs) {
        if (!input.buffer.empty()) attempt(found.faults, "input", input.name, [&] { check_buffer(input); });
      }
      for (const Graph::Output& output : found.graph.outputs) {
        attempt(found.faults, "output", output.name, [&] { check_output(graph, output); });
      }
    }
  }

 private:
  bool is_left_out(std::size_t graph) const { return first_shape_ && !set_.graphs[graph].active; }

  std::optional<TensorType> type_at(OutputPlace place) const {
    return is_left_out(place.graph) ? std::nullopt : checked_.graphs[place.graph].outputs[place.output];
  }

  CheckedGraph examine(std::size_t graph) const {
    CheckOptions options{.variables = checked_.variables};
    std::vector<Fault> faults;
    // Only for an input whose size waits for data, since graphs may be large.
    std::optional<Graph> loosened;
    for (const Graph::Input& input : settled_inputs(set_.graphs[graph], checked_.variables)) {
      const std::size_t position = options.shapes.size();
      const Graph::Input& written = set_.graphs[graph].inputs[position];
      std::optional<Shape> shape = first_shape_ ? first_shape_(graph, position) : std::nullopt;
      attempt(faults, "input", input.name, [&] {
        // What is wrong with its formulas is the graph's to report.
        if (first_shape_ || written.shape.has_value() != input.shape.has_value()) return;
        if (input.source) shape = check_source(input);
        if (!written.source && !input.shape && find_output(set_, input.buffer) && !is_fed(set_, graph, input)) {
          fail("it needs a shape or a source for the first run, before \"{}\" is written", input.buffer);
        }
      });
      if (is_fed(set_, graph, input)) {
        const std::optional<TensorType> fed = type_at(*find_output(set_, input.buffer));
        if (fed && (!input.shape || fits(*input.shape, fed->shape))) shape = fed->shape;
        if (!fed && input.shape && !is_fixed(*input.shape) && first_shape_ && !has_layers(set_.graphs[graph])) {
          if (!loosened) loosened = set_.graphs[graph];
          loosened->inputs[position].shape.reset();
        }
      }
      options.shapes.push_back(shape);
    }
    CheckedGraph found = examine_graph(loosened ? *loosened : set_.graphs[graph], options);
    found.faults.insert(found.faults.begin(), faults.begin(), faults.end());
    return found;
  }

  /// Whether a node's weights may take their sizes from an input.
  static bool has_layers(const Graph& graph) {
    return std::ranges::any_of(graph.nodes, [](const Graph::Node& node) {
      const Operator* entry = find_operator(node.operator_name);
      return (entry != nullptr && entry->declare && node.inputs.size() == 1) ||
             std::ranges::any_of(node.bodies, has_layers);
    });
  }

  void check_buffer(const Graph::Input& input) const {
    const std::optional<OutputPlace> place = find_output(set_, input.buffer);
    if (!place) fail("its buffer \"{}\" is no output of this set's graphs", input.buffer);
    const std::optional<TensorType> held = type_at(*place);
    if (!held || (held->type == input.type && (!input.shape || fits(*input.shape, held->shape)))) return;
    fail("it is {}{}, but its buffer \"{}\" is {} {}", input.type, input.shape ? " " + to_string(*input.shape) : "",
         input.buffer, held->type, held->shape);
  }

  void check_output(std::size_t graph, const Graph::Output& output) {
    const bool is_active = set_.graphs[graph].active;
    if (is_active && owners_.try_emplace(output.name, graph).first->second != graph) {
      fail("an earlier active graph has an output of that name");
    }
    // A formula is left only if it has a fault.
    if (output.file.empty() || output.file.starts_with('=')) return;
    require_output_format(output.file);
    require_plain_steps(output.file);
    if (is_active && !files_.insert(std::filesystem::path(output.file).lexically_normal()).second) {
      fail("another output is saved as \"{}\" too", output.file);
    }
  }

  const DesignSet& set_;
  CheckedSet& checked_;
  const FirstShape& first_shape_;
  std::map<std::string_view, std::size_t> owners_;
  std::set<std::filesystem::path> files_;
};

/// Leaves out each variable that has a fault, and gives their names.
std::set<std::string, std::less<>> examine_variables(const DesignSet& set, CheckedSet& checked) {
  std::set<std::string, std::less<>> lost;
  for (const Variable& variable : set.variables) {
    try {
      add_variable(variable, {}, checked.variables);
    } catch (const Error& error) {
      checked.faults.push_back({variable.name, error.what()});
      lost.insert(variable.name);
    }
  }
  return lost;
}

CheckedSet examine_set(const DesignSet& set) {
  CheckedSet checked;
  const auto lost = examine_variables(set, checked);
  if (set.graphs.empty()) checked.faults.push_back({"", "there is no graph"});
  examine_graphs(set, checked);
  const auto follows = [&](const Fault& fault) {
    constexpr std::string_view cause = "there is no variable \"";
    const std::size_t start = fault.message.rfind(cause);
    if (start == std::string::npos) return false;
    const std::string_view rest = std::string_view(fault.message).substr(start + cause.size());
    const std::string_view name = rest.substr(0, rest.find('"'));
    return fault.subject != name && lost.contains(name);
  };
  std::erase_if(checked.faults, follows);
  for (CheckedGraph& graph : checked.graphs) std::erase_if(graph.faults, follows);
  return checked;
}

std::string prefix_for(std::string_view kind, const std::string& name, std::size_t position, std::size_t count) {
  if (count == 1) return "";
  return name.empty() ? fmt::format("{}s[{}]: ", kind, position) : fmt::format("{} \"{:.200}\": ", kind, name);
}

}  // namespace

std::optional<OutputPlace> find_output(const DesignSet& set, std::string_view name) {
  for (const bool active : {true, false}) {
    for (std::size_t graph = 0; graph < set.graphs.size() && !name.empty(); ++graph) {
      const std::vector<Graph::Output>& outputs = set.graphs[graph].outputs;
      const auto found = std::ranges::find(outputs, name, &Graph::Output::name);
      if (found == outputs.end() || set.graphs[graph].active != active) continue;
      return OutputPlace{graph, static_cast<std::size_t>(found - outputs.begin())};
    }
  }
  return std::nullopt;
}

bool is_fed(const DesignSet& set, std::size_t graph, const Graph::Input& input) {
  const std::optional<OutputPlace> place = find_output(set, input.buffer);
  return place && place->graph < graph && (set.graphs[place->graph].active || !set.graphs[graph].active);
}

std::vector<Graph::Input> settled_inputs(const Graph& graph, const Attributes& variables) {
  Graph inputs{.inputs = graph.inputs};
  for (const Fault& fault : wire(inputs, variables).faults) {
    Graph::Input& input = *std::ranges::find(inputs.inputs, fault.subject, &Graph::Input::name);
    input.shape.reset();
    input.source.reset();
  }
  return std::move(inputs.inputs);
}

void examine_graphs(const DesignSet& set, CheckedSet& checked, const FirstShape& first_shape) {
  SetChecker(set, checked, first_shape).check();
}

std::string graph_prefix(const DesignSet& set, std::size_t graph) {
  return prefix_for("graph", set.graphs[graph].name, graph, set.graphs.size());
}

std::vector<Fault> faults_of(const DesignSet& set, const CheckedSet& checked) {
  std::vector<Fault> all = checked.faults;
  for (std::size_t graph = 0; graph < checked.graphs.size(); ++graph) {
    for (const Fault& fault : checked.graphs[graph].faults) {
      all.push_back({fault.subject, graph_prefix(set, graph) + fault.message});
    }
  }
  return all;
}

CheckedDesign examine_design(const Design& design) {
  CheckedDesign checked;
  if (design.sets.empty()) checked.faults.push_back({"", "the design has no set"});
  std::set<std::string_view> names;
  for (const DesignSet& set : design.sets) {
    if (!names.insert(set.name).second) {
      checked.faults.push_back({set.name, fmt::format("two sets are named \"{}\"", set.name)});
    }
    const std::string prefix = prefix_for("set", set.name, checked.sets.size(), design.sets.size());
    checked.sets.push_back(examine_set(set));
    for (const Fault& fault : faults_of(set, checked.sets.back())) {
      checked.faults.push_back({fault.subject, prefix + fault.message});
    }
  }
  return checked;
}

CheckedDesign check_design(const Design& design) {
  CheckedDesign checked = examine_design(design);
  throw_faults(checked.faults);
  return checked;
}

}  // namespace weft
