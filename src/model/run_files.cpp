#include "weft/model/run_files.h"

#include <algorithm>

#include "core/fail.h"
#include "io/separate_files.h"
#include "model/extension.h"
#include "weft/io/atomic_file.h"
#include "weft/io/npz.h"
#include "weft/model/output_files.h"
#include "weft/model/sources.h"

namespace weft {
namespace {

/// The inputs that read no buffer, in the set's active graphs.
std::vector<std::string> open_inputs(const DesignSet& set) {
  std::vector<std::string> names;
  for (const Graph& graph : set.graphs) {
    for (const Graph::Input& input : graph.inputs) {
      if (graph.active && input.buffer.empty() && std::ranges::count(names, input.name) == 0) {
        names.push_back(input.name);
      }
    }
  }
  return names;
}

bool names_input(const DesignSet& set, std::string_view key) {
  return std::ranges::any_of(set.graphs, [&](const Graph& graph) {
    return std::ranges::any_of(
        graph.inputs, [&](const Graph::Input& input) { return key == input.name || key.ends_with('/' + input.name); });
  });
}

bool is_there(const std::string& path) {
  std::error_code absent;
  return std::filesystem::exists(path, absent);
}

/// "random", or a file with any settings after it: "prices.csv:skip=2:decimal=comma".
GivenInput source_named(std::string text) {
  if (text == "random") return Graph::Source{"uniform"};
  const std::vector<Attribute>& known = std::ranges::find(source_kinds(), "file", &SourceKind::name)->attributes;
  Graph::Source source{"file"};
  while (!is_there(text)) {
    const std::size_t colon = text.rfind(':');
    const std::size_t sign = text.find('=', colon);
    if (sign == std::string::npos) break;
    const Attribute& attribute = attribute_named("--input", known, text.substr(colon + 1, sign - colon - 1));
    source.attributes.emplace(attribute.name, parse_attribute("--input", attribute, text.substr(sign + 1)));
    text.erase(colon);
  }
  source.attributes["path"] = text;
  return source;
}

/// Splits NAME=FILE after an input's name if it can, since either side may hold "=".
std::size_t sign_in(const std::string& text, const DesignSet& set) {
  for (std::size_t sign = text.find('='); sign != std::string::npos; sign = text.find('=', sign + 1)) {
    if (names_input(set, text.substr(0, sign))) return sign;
  }
  return is_there(text) || is_there(text.substr(0, text.find(':'))) ? std::string::npos : text.find('=');
}

}  // namespace

decltype(RunOptions::inputs) given_inputs(const std::vector<std::string>& texts, const DesignSet& set,
                                          const std::function<void(const std::string&)>& on_note) {
  decltype(RunOptions::inputs) given;
  const std::vector<std::string> open = open_inputs(set);
  std::vector<std::string> spare;
  for (const std::string& text : texts) {
    if (const std::size_t sign = sign_in(text, set); sign != std::string::npos) {
      given[text.substr(0, sign)] = source_named(text.substr(sign + 1));
    } else if (has_extension(text, ".npz")) {
      for (const auto& [key, tensor] : read_npz(text)) {
        given[key] = tensor;
        if (!names_input(set, key)) spare.push_back(key);
      }
    } else if (open.size() == 1 || text == "random") {
      for (const std::string& name : open) given[name] = source_named(text);
    } else {
      fail("--input {} must say which input it is for, as NAME={}: the design has {}", text, text,
           open.empty() ? "none" : fmt::format("{}", fmt::join(open, ", ")));
    }
  }
  // While an input is left to its source, a spare array may be its name misspelt, and stays to be refused.
  if (!spare.empty() && std::ranges::all_of(open, [&](const std::string& name) { return given.contains(name); })) {
    for (const std::string& key : spare) given.erase(key);
    if (on_note) on_note(fmt::format("These arrays name no input, and are left out: {}", fmt::join(spare, ", ")));
  }
  return given;
}

void require_outputs_fit(const std::filesystem::path& out, const Runner& runner,
                         const std::vector<std::string>& input_texts) {
  require_output_format(out);
  for (const std::string& input : input_texts) require_separate(out, {input});
  for (const std::filesystem::path& read : runner.files_read()) require_separate(out, {read.string()});
  if (const std::vector<std::string> names = runner.output_names(); names.size() != 1 && !has_extension(out, ".npz")) {
    fail("{} holds one array, but the outputs are {}: name an .npz file", out.string(), fmt::join(names, ", "));
  }
  require_writable(out);
}

void save_outputs(const std::filesystem::path& out, const State& outputs) {
  if (has_extension(out, ".npz")) return write_npz(out, outputs);
  if (outputs.size() != 1) fail("{} holds one array, not {}: name an .npz file", out.string(), outputs.size());
  save_output(out, outputs.front());
}

}  // namespace weft
