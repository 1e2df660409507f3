#include "model/source_paths.h"

#include <algorithm>
#include <set>

namespace weft {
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

void move_sources(Design& design, const std::filesystem::path& from, const std::filesystem::path& to) {
  namespace fs = std::filesystem;
  const fs::path old_folder = (fs::current_path() / from).parent_path();
  const fs::path new_folder = (fs::current_path() / to).parent_path();
  if (old_folder == new_folder) return;
  for (DesignSet& set : design.sets) {
    for (std::string* path : source_paths(set)) {
      if (!path->empty() && fs::path(*path).is_relative())
        *path = fs::proximate(old_folder / *path, new_folder).generic_string();
    }
  }
}

}  // namespace weft
