#include "cli/open_design.h"

#include <algorithm>
#include <set>

#include "cli/files.h"
#include "weft/exchange/onnx_import.h"
#include "weft/exchange/trace.h"

namespace weft::cli {
namespace {

/// The texts that name its sources' files: their own settings, or the variables that those read.
std::set<std::string*> source_paths(DesignSet& set) {
  std::set<std::string*> paths;
  for (Graph& graph : set.graphs) {
    for (Graph::Input& input : graph.inputs) {
      if (!input.source) continue;
      Graph::Source& source = *input.source;
      if (source.attributes.contains("path")) paths.insert(std::get_if<std::string>(&source.attributes.at("path")));
      if (!source.formulas.contains("path")) continue;
      const auto variable = std::ranges::find(set.variables, source.formulas.at("path"), &Variable::name);
      if (variable != set.variables.end()) paths.insert(std::get_if<std::string>(&variable->value));
    }
  }
  paths.erase(nullptr);
  return paths;
}

}  // namespace

WeightedDesign open_design(const std::filesystem::path& path) {
  if (names_design(path)) return load_design(path);
  if (has_extension(path, ".onnx")) return read_onnx(path);
  if (has_extension(path, ".safetensors")) return answering_design(load_model(path));
  fail("{} is not named as a design (.weft), a model (.safetensors) or an ONNX file (.onnx)", path.string());
}

void move_sources(Design& design, const std::filesystem::path& from, const std::filesystem::path& to) {
  namespace fs = std::filesystem;
  const fs::path old_folder = fs::absolute(from).parent_path();
  const fs::path new_folder = fs::absolute(to).parent_path();
  if (old_folder == new_folder) return;
  for (DesignSet& set : design.sets) {
    for (std::string* path : source_paths(set)) {
      if (!path->empty() && fs::path(*path).is_relative())
        *path = fs::proximate(old_folder / *path, new_folder).generic_string();
    }
  }
}

}  // namespace weft::cli
