#include <algorithm>
#include <map>

#include "exchange/export_scope.h"
#include "exchange/project_names.h"
#include "exchange/project_parts.h"
#include "exchange/table_model.h"
#include "io/picture_files.h"
#include "model/feeds.h"
#include "model/source_paths.h"
#include "weft/io/safetensors.h"

namespace weft {
namespace project {
namespace {

constexpr std::string_view readme_opening = R"(# @NAME@

A design exported by Weft. `design.cpp` builds its graphs on Weft's API, and `main.cpp` runs them as `weft run` does.

```sh
cmake -S . -B build    # add -D CMAKE_PREFIX_PATH=DIR if Weft is installed in DIR
cmake --build build
build/bin/@NAME@ --help
build/bin/@NAME@@INPUT@
```

Exporting to this folder again never replaces a file that you have added or edited.
)";

constexpr std::string_view readme_training = R"(
## Training

```sh
build/bin/@NAME@ train --data DATA --target TARGET --out model.safetensors
build/bin/@NAME@ predict --data DATA --model model.safetensors
```

`DATA` is what `weft train` takes: a table, arrays, a folder of pictures or `mnist`.
)";

constexpr std::string_view readme_weights =
    "Training goes on from `weights.safetensors`, and without `--model` those weights predict.\n";

constexpr std::string_view readme_solution = R"(
## Visual Studio

`visual-studio/@NAME@.sln` needs no Weft and no other library. `model.h` there holds the design and its weights as plain
C++17, at fixed sizes and variables. Its program runs that once, on the arrays in `inputs`, which hold what the design's
sources gave, or random numbers where there is no source. `--input NAME=FILE.bin` and `--out NAME=FILE.bin` name files
of bare elements. Any other compiler builds it from `main.cpp` alone.
)";

/// Throws the faults that a run would find before it reads a file.
void require_runnable(const WeightedDesign& weighted, const DesignSet& set, const ExportOptions& options) {
  if (std::ranges::none_of(set.graphs, &Graph::active)) fail("there is no active graph");
  CheckedSet checked{.variables = variables_and_sizes(set, options.variables)};
  const Feeds feeds = gather_feeds(set, checked.variables, {.file = options.file, .fill_at_random = true});
  examine_graphs(set, checked, [&](std::size_t graph, std::size_t input) {
    const Feed& feed = feeds.by_graph[graph][input];
    return feed.value.defined() && feed.input.source ? std::optional(feed.value.shape()) : std::nullopt;
  });
  throw_faults(faults_of(set, checked));
  weighted.require_weights_used();
}

/// Finds whether the set is a model's graph, and what the model was for if it has been trained.
void find_model(const WeightedDesign& weighted, const DesignSet& set, Project& project) {
  const TextMap& metadata = weighted.design.metadata;
  try {
    const Graph graph = sole_graph(set, project.variables);
    const auto loss = metadata.find("weft.loss");
    const Model model(graph, {});
    project.is_trainable = model.parameter_count() > 0;
    if (loss == metadata.end() || weighted.weights.empty()) return;
    const Task task{
        .loss = loss_named(loss->second), .classes = classes_in(metadata), .schema = columns_taken(graph, metadata)};
    project.task = Model(graph, task, weighted.weights_of(set, graph)).task();
    project.is_trainable = true;
  } catch (const Error&) {
    // The program still runs it.
  }
}

/// Copies the sources' files into data/, and names them from there.
void gather_sources(Project& project, const std::filesystem::path& home, Folder& folder, ExportReport& report) {
  namespace fs = std::filesystem;
  FileNames names;
  std::map<fs::path, std::string> copies;
  for (DesignSet& set : project.design.sets) {
    for (std::string* path : source_paths(set)) {
      const fs::path original = fs::weakly_canonical(home / *path);
      if (!fs::is_regular_file(original) && !fs::is_directory(original)) {
        report.notes.push_back(fmt::format("The source {} is not there, so give its input with --input", *path));
        continue;
      }
      std::string& copy = copies[original];
      if (copy.empty()) {
        const fs::path written = fs::path(*path).has_filename() ? fs::path(*path) : original;
        copy = "data/" + names.take(written.filename().string());
        report.notes.push_back(fmt::format("Copied {} to {}", *path, copy));
        if (fs::is_regular_file(original)) folder.copy(copy, original);
        for (const fs::path& frame :
             fs::is_directory(original) ? FolderEntries(original).pictures : std::vector<fs::path>()) {
          folder.copy(fmt::format("{}/{}", copy, frame.filename().string()), frame);
        }
      }
      *path = copy;
    }
  }
}

/// A text that `--set` gives may be a source's path, so it goes into the design, whose files are copied.
void settle_texts(Project& project) {
  DesignSet& set = project.design.sets[&project.design.set_named(project.set) - project.design.sets.data()];
  const Attributes values = variables_and_sizes(set, project.variables);
  for (Variable& variable : set.variables) {
    const AttributeValue& value = values.at(variable.name);
    if (!std::holds_alternative<std::string>(value) || project.variables.erase(variable.name) == 0) continue;
    variable.value = value;
    variable.formula.clear();
  }
}

std::string readme_for(const Project& project, bool has_solution) {
  const auto lacks_source = [](const Graph& graph) {
    return graph.active && std::ranges::any_of(graph.inputs, [](const Graph::Input& input) {
             return !input.source && input.buffer.empty();
           });
  };
  const bool needs_input = std::ranges::any_of(project.design.set_named(project.set).graphs, lacks_source);
  std::string text(readme_opening);
  constexpr std::string_view mark = "@INPUT@";
  text.replace(text.find(mark), mark.size(), needs_input ? " --input random    # or --input NAME=FILE" : "");
  if (project.is_trainable) text += readme_training;
  if (project.is_trainable && !project.design.weights.empty()) text += readme_weights;
  if (has_solution) text += readme_solution;
  return with_name(text, project.name);
}

ExportReport write_project(const std::filesystem::path& path, const WeightedDesign& weighted,
                           const ExportOptions& options) {
  const DesignSet& set = weighted.design.set_named(options.set);
  require_runnable(weighted, set, options);
  Project project{program_name(path), weighted.design, options.set, options.variables};
  settle_texts(project);
  find_model(weighted, set, project);

  ExportReport report;
  Folder folder(path);
  gather_sources(project, options.file.parent_path(), folder, report);
  project.design.weights = weighted.weights.empty() ? "" : "weights.safetensors";
  if (!weighted.weights.empty()) {
    Safetensors contents;
    for (const auto& [name, tensor] : weighted.weights) contents.tensors[name] = tensor;
    write_safetensors(folder.stage(project.design.weights), contents);
  }
  write_design_code(project, folder);
  write_program(project, folder);
  const std::optional<std::string> obstacle = write_standalone(project.name, weighted, options, folder);
  if (obstacle) {
    report.notes.push_back("It has no Visual Studio solution, which is built on a header: " + *obstacle);
  } else {
    write_solution(project.name, folder);
  }
  folder.write("README.md", readme_for(project, !obstacle));
  const std::vector<std::string> kept = folder.commit();
  if (!kept.empty()) report.notes.push_back(fmt::format("Your edits are kept in {}", fmt::join(kept, ", ")));
  report.notes.emplace_back("Its README.md tells how to build it");
  return report;
}

}  // namespace
}  // namespace project

ExportReport export_project(const std::filesystem::path& path, const WeightedDesign& weighted,
                            const ExportOptions& options) {
  return exporting_to(path, [&] {
    try {
      return project::write_project(path, weighted, options);
    } catch (const std::filesystem::filesystem_error& error) {
      fail("{}: {}", error.path1().string(), error.code().message());
    }
  });
}

}  // namespace weft
