#include "weft/model/runner.h"

#include <algorithm>

#include "io/confined_path.h"
#include "model/context.h"
#include "model/feeds.h"
#include "ops/sketch.h"
#include "weft/autograd.h"
#include "weft/io/atomic_file.h"
#include "weft/model/network.h"
#include "weft/model/output_files.h"
#include "weft/random.h"

namespace weft {
namespace {

/// Each graph's outputs. An inactive graph has none.
using Results = std::vector<std::vector<Tensor>>;

struct ActiveGraph {
  std::size_t graph;
  /// For errors.
  std::string prefix;
  Network network;

  std::vector<Tensor> run(std::span<const Tensor> inputs) const {
    if (prefix.empty()) return network.run(inputs);
    return in_context(std::string_view(prefix).substr(0, prefix.rfind(':')), [&] { return network.run(inputs); });
  }
};

Attributes variables_for(const DesignSet& set, const RunOptions& options) {
  try {
    return variables_and_sizes(set, options.variables);
  } catch (const Error&) {
    // If the design is to blame, and not an override, its other faults come too.
    const CheckedDesign checked = examine_design({.sets = {set}});
    if (!checked.sets.front().faults.empty()) throw_faults(checked.faults);
    throw;
  }
}

Network network_for(const CheckedGraph& checked, const WeightedDesign& weighted, const DesignSet& set,
                    const Graph& graph) {
  const bool starts_at_random = weighted.weights.empty() && weighted.design.weights.empty();
  Network network = starts_at_random ? Network(checked) : Network(checked, weighted.weights_of(set, graph));
  network.eval();
  return network;
}

}  // namespace

struct Runner::Contents {
  template <class Visit>
  void for_each_feed(const Visit& visit) {
    for (std::vector<Feed>& list : feeds.by_graph) std::ranges::for_each(list, visit);
  }

  template <class Visit>
  void for_each_output(const Visit& visit) const {
    for (const ActiveGraph& part : parts) std::ranges::for_each(part.network.graph().outputs, visit);
  }

  std::vector<Tensor> inputs_of(const ActiveGraph& part, const Results& results) const {
    std::vector<Tensor> inputs;
    for (const Feed& feed : feeds.by_graph[part.graph]) {
      inputs.push_back(feed.is_fed ? results[feed.buffer->graph].at(feed.buffer->output) : feed.value);
    }
    return inputs;
  }

  void take(const NamedTensor& given) {
    bool is_taken = false;
    for_each_feed([&](Feed& feed) {
      if (!feed.answers_to(given.name)) return;
      try {
        feed.value = feed.fitted(given.tensor).to(device);
      } catch (const Error&) {
        rethrow_in(fmt::format("input \"{}\"", given.name));
      }
      is_taken = true;
    });
    if (!is_taken) throw Error(feeds.describe_unknown(given.name));
  }

  std::filesystem::path destination_of(const Graph::Output& output) const {
    return in_context(fmt::format("output \"{}\"", output.name), [&] {
      std::filesystem::path path = path_inside("", output.file);
      for (const std::filesystem::path& read : feeds.files) {
        std::error_code absent;
        if (std::filesystem::equivalent(path, read, absent)) {
          fail("writing {} would destroy {}, which this run reads", path.string(), read.string());
        }
      }
      return path;
    });
  }

  Device device = default_device();
  Feeds feeds;
  std::vector<ActiveGraph> parts;
};

Runner::Runner(const WeightedDesign& weighted, const RunOptions& options) : contents_(std::make_unique<Contents>()) {
  const DesignSet& set = weighted.design.set_named(options.set);
  if (std::ranges::none_of(set.graphs, &Graph::active)) fail("there is no active graph to run");
  CheckedSet checked{.variables = variables_for(set, options)};
  Feeds& feeds = contents_->feeds = gather_feeds(set, checked.variables, options);
  examine_graphs(set, checked, [&](std::size_t graph, std::size_t input) {
    const Tensor& value = feeds.by_graph[graph][input].value;
    return value.defined() ? std::optional(value.shape()) : std::nullopt;
  });
  std::vector<Fault> faults = faults_of(set, checked);
  for (const Fault& fault : feeds.faults) {
    if (std::ranges::count(faults, fault.message, &Fault::message) == 0) faults.push_back(fault);
  }
  throw_faults(faults);
  weighted.require_weights_used();

  feeds.files.push_back(options.file);
  if (!weighted.design.weights.empty()) feeds.files.push_back(options.file.parent_path() / weighted.design.weights);
  seed(options.seed);
  for (std::size_t graph = 0; graph < set.graphs.size(); ++graph) {
    if (!set.graphs[graph].active) continue;
    contents_->parts.push_back(
        {graph, graph_prefix(set, graph), network_for(checked.graphs[graph], weighted, set, set.graphs[graph])});
  }
  to(contents_->device);
}

Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

State Runner::run(const State& given) {
  const DeviceScope on_device(contents_->device);
  for (const NamedTensor& input : given) contents_->take(input);
  Results results(contents_->feeds.by_graph.size());
  State outputs;
  for (const ActiveGraph& part : contents_->parts) {
    results[part.graph] = part.run(contents_->inputs_of(part, results));
    auto result = results[part.graph].begin();
    for (const Graph::Output& output : part.network.graph().outputs) outputs.push_back({output.name, *result++});
  }
  contents_->for_each_feed([&](Feed& feed) {
    if (feed.buffer && !feed.is_fed) feed.value = results[feed.buffer->graph][feed.buffer->output];
  });
  return outputs;
}

TextMap Runner::save(const State& outputs) const {
  TextMap files;
  contents_->for_each_output([&](const Graph::Output& output) {
    const auto found = std::ranges::find(outputs, output.name, &NamedTensor::name);
    if (output.file.empty() || found == outputs.end()) return;
    save_output(contents_->destination_of(output), *found);
    files[output.name] = output.file;
  });
  return files;
}

void Runner::require_savable() const {
  contents_->for_each_output([&](const Graph::Output& output) {
    if (!output.file.empty()) require_writable(contents_->destination_of(output));
  });
}

State Runner::inputs() const {
  State values;
  contents_->for_each_feed([&](const Feed& feed) {
    if (!feed.buffer) values.push_back({feed.full_name, feed.value});
  });
  return values;
}

std::vector<std::string> Runner::output_names() const {
  std::vector<std::string> names;
  contents_->for_each_output([&](const Graph::Output& output) { names.push_back(output.name); });
  return names;
}

std::vector<const Graph*> Runner::graphs() const {
  std::vector<const Graph*> graphs;
  for (const ActiveGraph& part : contents_->parts) graphs.push_back(&part.network.graph());
  return graphs;
}

const std::vector<std::filesystem::path>& Runner::files_read() const { return contents_->feeds.files; }
const std::vector<std::string>& Runner::notes() const { return contents_->feeds.notes; }

Workload Runner::workload() const {
  Workload workload;
  const Sketch scope;
  const NoGradients no_history;
  Results results(contents_->feeds.by_graph.size());
  try {
    for (const ActiveGraph& part : contents_->parts) {
      std::vector<Tensor> inputs = contents_->inputs_of(part, results);
      for (Tensor& input : inputs) {
        workload.needs_float64 |= input.dtype() == DType::float64;
        input = scope.placeholder(input.shape(), input.dtype());
      }
      results[part.graph] = part.network(inputs);
    }
  } catch (const Error&) {
    // The rest has shapes that depend on data, so only what came before is counted.
  }
  workload.step_operations = scope.operations();
  return workload;
}

void Runner::to(const Device& device) {
  for (const ActiveGraph& part : contents_->parts) part.network.to(device);
  contents_->for_each_feed([&](Feed& feed) {
    if (feed.value.defined()) feed.value = feed.value.detached().contiguous().to(device);
  });
  contents_->device = device;
}

}  // namespace weft
