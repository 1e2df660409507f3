#include "studio/running.h"

#include <algorithm>

#include "model/feeds.h"
#include "studio/folder.h"
#include "studio/page_design.h"
#include "studio/probe.h"
#include "studio/routes.h"
#include "studio/studio.h"
#include "studio/subject.h"
#include "studio/values.h"
#include "weft/model/profile.h"
#include "weft/model/sources.h"

namespace weft::studio {
namespace {

constexpr std::size_t kept_results = 8;
constexpr std::size_t kept_probes = 4;
constexpr Index max_runs = 1000000;

void confine_source(const Graph::Source& source) {
  if (source.kind != "file") return;
  Attributes settings;
  try {
    settings = complete_source(source);
  } catch (const Error&) {
    // The runner reports it with the other faults, and reads nothing.
    return;
  }
  confined(std::get<std::string>(settings.at("path")));
}

Graph::Source source_from_page(const Json& source) {
  Json design = page_json(design_of({.inputs = {{"given"}}}));
  design["sets"][0]["graphs"][0]["inputs"][0]["source"] = source;
  return *design_from_page(design).sets[0].graphs[0].inputs[0].source;
}

std::string setting_as_text(const Json& value) {
  if (!value.is_array()) return value.is_string() ? value.get<std::string>() : value.dump();
  std::vector<std::string> entries;
  for (const Json& entry : value) entries.push_back(setting_as_text(entry));
  return fmt::format("{}", fmt::join(entries, ","));
}

RunOptions run_options(const Fields& request, TypedInputs& typed) {
  RunOptions options{.fill_at_random = request.flag("fillAtRandom"),
                     .seed = static_cast<std::uint64_t>(request.integer("seed", 0, max_exact_integer, 0))};
  for (const auto& [name, value] : request.object("variables").items())
    options.variables[name] = setting_as_text(value);
  for (const auto& [name, value] : request.object("inputs").items()) {
    const Fields given(value);
    const Graph::Source source =
        given.has("text") ? typed.source_for(given.text("text")) : source_from_page(given["source"]);
    if (!given.has("text")) confine_source(source);
    options.inputs[name] = source;
  }
  return options;
}

}  // namespace

void confine_sources(const DesignSet& set, const RunOptions& options) {
  const Attributes variables = variables_and_sizes(set, options.variables);
  for (const Graph& graph : set.graphs) {
    for (const Graph::Input& input : settled_inputs(graph, variables)) {
      const bool is_given = options.inputs.contains(input.name);
      if (graph.active && input.source && !is_given) confine_source(*input.source);
    }
  }
}

Result::Result(Studio& studio, const Fields& request)
    : options_(run_options(request, typed_)),
      set_(Subject(studio, request).fitted_set(options_.variables)),
      device_(request.text("device", "auto")),
      runs_(request.integer("runs", 1, max_runs, 1)) {
  const Clock::time_point start = Clock::now();
  Runner runner = runner_for(set_);
  const Device device = place(studio.devices, runner);
  // So that a wire's values come from the same device as the outputs did.
  device_ = device.id();
  description_ = {{"device", device_}, {"deviceDescription", device.description()}, {"notes", runner.notes()}};
  // A file may change or go before a wire is asked for.
  for (const auto& [name, tensor] : runner.inputs()) options_.inputs[name] = shared_copy(tensor);
  for (const auto& [name, tensor] : run_all(runner)) outputs_.push_back({name, shared_copy(tensor)});
  description_["seconds"] = seconds_since(start);
  if (request.flag("profile")) description_["profile"] = node_profiles();

  Json& outputs = description_["outputs"] = Json::array();
  const std::vector<Graph>& graphs = set_.design.sets.front().graphs;
  bool names_file = false;
  for (std::size_t graph = 0; graph < graphs.size(); ++graph) {
    if (!graphs[graph].active) continue;
    for (const Graph::Output& output : graphs[graph].outputs) {
      const Tensor& value = output_values_[{graph, output.source}] = outputs_[outputs.size()].tensor;
      outputs.push_back(summarize(value));
      outputs.back().update({{"graph", graph}, {"name", output.name}, {"from", output.source}});
      names_file |= !output.file.empty();
    }
  }
  if (names_file) saver_ = std::move(runner);
}

Runner Result::runner_for(const WeightedDesign& weighted) const {
  confine_sources(weighted.design.sets.front(), options_);
  try {
    return Runner(weighted, options_);
  } catch (const Error& error) {
    throw Error(typed_.without_paths(error.what()));
  }
}

Device Result::place(Devices& devices, Runner& runner) const {
  Workload workload = device_ == "auto" ? runner.workload() : Workload();
  workload.steps = static_cast<double>(runs_);
  Device device = devices.choose(device_, workload);
  if (!device.is_host()) runner.to(device);
  return device;
}

State Result::run_all(Runner& runner) const {
  for (Index run = 1; run < runs_; ++run) runner.run();
  return runner.run();
}

Json Result::node_profiles() const {
  std::vector<std::size_t> active;
  const std::vector<Graph>& graphs = set_.design.sets.front().graphs;
  for (std::size_t graph = 0; graph < graphs.size(); ++graph) {
    if (graphs[graph].active) active.push_back(graph);
  }
  Runner runner = runner_for(set_);
  const Profile profile = profile_runs(runner);
  Json nodes = Json::object();
  for (const NodeProfile& node : profile.nodes) {
    nodes[fmt::format("{} {}", active[node.graph], node.id)] = {{"seconds", node.seconds},
                                                                {"share", node.seconds / profile.seconds},
                                                                {"flops", node.flops},
                                                                {"bytes", node.bytes}};
  }
  return nodes;
}

Tensor Result::value(Devices& devices, std::size_t graph, const std::string& wire) {
  const Address address{graph, wire};
  if (output_values_.contains(address)) return output_values_.at(address);
  const std::scoped_lock lock(mutex_);
  for (const auto& [known, tensor] : probed_) {
    if (known == address) return tensor;
  }
  WeightedDesign probing = set_;
  std::vector<Graph>& graphs = probing.design.sets.front().graphs;
  if (graph >= graphs.size() || !graphs[graph].active) fail("that graph did not run: make it active, and run again");
  const std::string name = "probe_" + random_hex(8);
  add_probe(graphs[graph], wire, name);

  const DeviceScope on_host(devices.new_cpu());
  Runner runner = runner_for(probing);
  place(devices, runner);
  const State outputs = run_all(runner);
  probed_.emplace_back(address, shared_copy(std::ranges::find(outputs, name, &NamedTensor::name)->tensor));
  if (probed_.size() > kept_probes) probed_.pop_front();
  return probed_.back().second;
}

std::vector<std::string> Result::save_outputs() const {
  std::vector<std::string> paths;
  if (!saver_) return paths;
  const DesignSet& set = set_.design.sets.front();
  CheckedSet checked{.variables = variables_and_sizes(set, options_.variables)};
  examine_graphs(set, checked);
  for (const CheckedGraph& graph : checked.graphs) {
    for (const Graph::Output& output : graph.graph.outputs) confined(output.file);
  }
  saver_->require_savable();
  for (const auto& [name, path] : saver_->save(outputs_)) paths.push_back(path);
  return paths;
}

std::string Results::add(std::shared_ptr<Result> result) {
  const std::scoped_lock lock(mutex_);
  kept_.emplace_back(random_hex(16), std::move(result));
  if (kept_.size() > kept_results) kept_.pop_front();
  return kept_.back().first;
}

std::shared_ptr<Result> Results::get(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [known, result] : kept_) {
    if (known == id) return result;
  }
  throw Refusal(Refusal::Kind::missing, "that run's values are no longer kept: run the set again");
}

Json run_set(Studio& studio, const Fields& request) {
  return studio.tickets.run(request, [&] {
    const DeviceScope on_host(studio.devices.new_cpu());
    const auto result = std::make_shared<Result>(studio, request);
    Json answer = result->description();
    answer["id"] = studio.results.add(result);
    return answer;
  });
}

Json save_outputs(Studio& studio, const Fields& request) {
  return {{"paths", studio.results.get(request.text("result"))->save_outputs()}};
}

}  // namespace weft::studio
