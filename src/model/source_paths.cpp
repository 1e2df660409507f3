#include "model/source_paths.h"

#include <algorithm>

#include "ops/names.h"

namespace weft {

std::vector<std::string*> source_paths(DesignSet& set) {
  std::vector<std::string*> paths;
  const auto add = [&](AttributeValue& value) {
    auto* path = std::get_if<std::string>(&value);
    if (path != nullptr && !path->empty() && std::ranges::count(paths, path) == 0) paths.push_back(path);
  };
  // A variable may stand for an earlier one.
  const auto add_variable = [&](std::string name) {
    for (auto variable = set.variables.rbegin(); variable != set.variables.rend(); ++variable) {
      std::erase(name, ' ');
      if (variable->name != name) continue;
      if (variable->formula.empty()) return add(variable->value);
      name = variable->formula;
    }
  };
  for (Graph& graph : set.graphs) {
    for (Graph::Input& input : graph.inputs) {
      if (!input.source) continue;
      for (auto& [name, value] : input.source->attributes) {
        if (folded_name(name) == "path") add(value);
      }
      for (const auto& [name, formula] : input.source->formulas) {
        if (folded_name(name) == "path") add_variable(formula);
      }
    }
  }
  return paths;
}

void move_sources(Design& design, const std::filesystem::path& from, const std::filesystem::path& to) {
  namespace fs = std::filesystem;
  const fs::path old_folder = (fs::current_path() / from).parent_path();
  const fs::path new_folder = (fs::current_path() / to).parent_path();
  if (old_folder == new_folder) return;
  for (DesignSet& set : design.sets) {
    for (std::string* path : source_paths(set)) {
      if (fs::path(*path).is_relative()) *path = fs::proximate(old_folder / *path, new_folder).generic_string();
    }
  }
}

}  // namespace weft
