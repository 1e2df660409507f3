#include "model/feeds.h"

#include <algorithm>
#include <set>

#include "core/suggestion.h"
#include "model/context.h"
#include "model/fit_input.h"
#include "model/source_values.h"
#include "ops/entry.h"
#include "weft/model/sources.h"

namespace weft {
namespace {

/// The variables, and the other words that stand for sizes of inputs.
std::set<std::string_view> settable_names(const DesignSet& set) {
  std::set<std::string_view> names;
  for (const Variable& variable : set.variables) names.insert(variable.name);
  for (const Graph& graph : set.graphs) {
    for (const Graph::Input& input : graph.inputs) {
      if (!input.shape) continue;
      for (const Dimension& size : *input.shape) {
        if (const auto* word = std::get_if<std::string>(&size); word != nullptr && !word->starts_with('='))
          names.insert(*word);
      }
    }
  }
  return names;
}

class Gatherer {
 public:
  Gatherer(const DesignSet& set, const RunOptions& options) : set_(set), options_(options) {}

  Feeds gather(const Attributes& variables) {
    for (std::size_t graph = 0; graph < set_.graphs.size(); ++graph) list_feeds(graph, variables);
    // Arrays come first, since they decide the free sizes of the rest.
    for_each_feed(&Gatherer::take_array);
    for_each_feed(&Gatherer::generate);
    for (const auto& [name, given] : options_.inputs) {
      if (!used_.contains(name)) feeds_.faults.push_back({name, feeds_.describe_unknown(name)});
    }
    return std::move(feeds_);
  }

 private:
  void list_feeds(std::size_t position, const Attributes& variables) {
    const Graph& graph = set_.graphs[position];
    std::vector<Feed>& feeds = feeds_.by_graph.emplace_back();
    if (!graph.active) return;
    for (const Graph::Input& input : settled_inputs(graph, variables)) {
      const Graph::Input& written = graph.inputs[feeds.size()];
      Feed& feed = feeds.emplace_back(
          input, position,
          fmt::format("{}/{}", graph.name.empty() ? std::to_string(position) : graph.name, input.name));
      feed.is_fed = is_fed(set_, position, input);
      const std::optional<OutputPlace> place = find_output(set_, input.buffer);
      if (place && set_.graphs[place->graph].active) feed.buffer = place;
      // Checking the graph reports these.
      if (written.shape.has_value() != input.shape.has_value() ||
          written.source.has_value() != input.source.has_value() || (!place && !input.buffer.empty())) {
        faulty_.insert(feed.full_name);
      }
    }
  }

  void for_each_feed(void (Gatherer::*work)(Feed&, const GivenInput*)) {
    for (std::vector<Feed>& feeds : feeds_.by_graph) {
      for (Feed& feed : feeds) {
        if (feed.is_fed) continue;
        const GivenInput* given = given_for(feed);
        if (feed.value.defined() || faulty_.contains(feed.full_name)) continue;
        try {
          (this->*work)(feed, given);
        } catch (const Error& error) {
          faulty_.insert(feed.full_name);
          feeds_.faults.push_back({feed.input.name, fmt::format("{}input \"{}\": {}", graph_prefix(set_, feed.graph),
                                                                feed.input.name, error.what())});
        }
      }
    }
  }

  const GivenInput* given_for(const Feed& feed) {
    const GivenInput* given = nullptr;
    for (const std::string& name : {feed.input.name, feed.full_name}) {
      const auto found = options_.inputs.find(name);
      if (found == options_.inputs.end()) continue;
      used_.insert(name);
      given = &found->second;
    }
    return given;
  }

  static const Graph::Source* source_of(const Feed& feed, const GivenInput* given) {
    if (given != nullptr) return std::get_if<Graph::Source>(given);
    return feed.input.source ? &*feed.input.source : nullptr;
  }

  void take_array(Feed& feed, const GivenInput* given) {
    Tensor values;
    if (const Graph::Source* source = source_of(feed, given); source != nullptr && source->kind == "file") {
      const Attributes settings = complete_source(*source);
      const std::filesystem::path folder = given != nullptr ? "" : options_.file.parent_path();
      feeds_.files.push_back(folder / attribute<std::string>(settings, "path"));
      values = read_values(feeds_.files.back(), settings, feed.input);
    } else if (given != nullptr && source == nullptr) {
      values = std::get<Tensor>(*given);
    } else {
      return;
    }
    feed.value = feed.fitted(values);
    if (is_floating(values.dtype()) && is_floating(feed.input.type) && feed.input.type < values.dtype()) {
      feeds_.notes.push_back(
          fmt::format("Input \"{}\" is rounded from {} to {}", feed.input.name, values.dtype(), feed.input.type));
    }
    for (int axis = 0; feed.input.shape && axis < values.rank(); ++axis) {
      const auto* name = std::get_if<std::string>(&(*feed.input.shape)[axis]);
      if (name != nullptr) sizes_.emplace(*name, values.size(axis));
    }
  }

  std::optional<Shape> chosen_shape(const Graph::Input& input) const {
    if (!input.shape) return std::nullopt;
    Shape shape;
    for (const Dimension& size : *input.shape) {
      const auto* name = std::get_if<std::string>(&size);
      shape.push_back(name == nullptr ? std::get<Index>(size) : (sizes_.contains(*name) ? sizes_.at(*name) : 1));
    }
    return shape;
  }

  void generate(Feed& feed, const GivenInput* given) {
    const Graph::Input& input = feed.input;
    const Graph::Source* source = source_of(feed, given);
    if (source == nullptr && input.buffer.empty() && !options_.fill_at_random) {
      fail("it has no source and no value is given: it takes {}{}", input.type,
           input.shape ? " " + to_string(*input.shape) : "");
    }
    if (source == nullptr && !input.buffer.empty() && !input.shape) {
      fail("it needs a shape or a source for the first run, before \"{}\" is written", input.buffer);
    }
    const Graph::Source chosen =
        source != nullptr ? *source : Graph::Source{input.buffer.empty() ? "uniform" : "constant"};
    feed.value = generate_values(chosen, input, generated_shape(chosen, chosen_shape(input)), options_.seed);
  }

  const DesignSet& set_;
  const RunOptions& options_;
  Feeds feeds_;
  std::map<std::string, Index> sizes_;
  std::set<std::string> used_;
  /// Feeds that have a fault, by their full names.
  std::set<std::string> faulty_;
};

}  // namespace

Tensor Feed::fitted(const Tensor& given) const {
  if (input.shape && !fits(*input.shape, given.shape())) {
    fail("it takes the shape {}, but got {}", to_string(*input.shape), given.shape());
  }
  return converted_input(given, input.type);
}

std::string Feeds::describe_unknown(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const std::vector<Feed>& feeds : by_graph) {
    for (const Feed& feed : feeds) {
      if (feed.is_fed && (name == feed.input.name || name == feed.full_name)) {
        return fmt::format("input \"{}\" cannot be given, since it reads the buffer \"{}\"", name, feed.input.buffer);
      }
      if (!feed.is_fed) names.emplace_back(feed.input.name);
    }
  }
  return fmt::format("there is no input \"{}\": {}", name,
                     names.empty() ? "the design has none" : fmt::format("there are {}", fmt::join(names, ", "))) +
         did_you_mean(name, names);
}

Attributes variables_and_sizes(const DesignSet& set, const TextMap& overrides) {
  TextMap declared;
  Attributes sizes;
  const std::set<std::string_view> settable = settable_names(set);
  for (const auto& [name, text] : overrides) {
    if (!settable.contains(name) && !settable.empty()) {
      fail("there is no variable \"{}\": there are {}{}", name, fmt::join(settable, ", "),
           did_you_mean(name, settable));
    }
    if (settable.contains(name) && std::ranges::count(set.variables, name, &Variable::name) == 0) {
      sizes[name] = parse_attribute(fmt::format("size \"{}\"", name), integer_attribute("its value", "", {}, 0), text);
    } else {
      declared[name] = text;
    }
  }
  sizes.merge(set.values(declared));
  return sizes;
}

Feeds gather_feeds(const DesignSet& set, const Attributes& variables, const RunOptions& options) {
  const DeviceScope on_host(host_device());
  return Gatherer(set, options).gather(variables);
}

}  // namespace weft
