#include <algorithm>

#include "cli/open_design.h"
#include "model/extension.h"
#include "model/final_nodes.h"
#include "model/source_paths.h"
#include "studio/folder.h"
#include "studio/models.h"
#include "studio/page_design.h"
#include "studio/routes.h"
#include "studio/studio.h"
#include "studio/subject.h"
#include "train/new_head.h"
#include "weft/exchange/export.h"

namespace weft::studio {
namespace {

/// Throws unless all that the export may write lies in the studio's folder, and replaces nothing unasked.
void require_room(const ExportFormat& format, const fs::path& path, const Fields& request) {
  // A folder's export keeps what it did not write itself.
  if (format.ending == "/") {
    confined_tree(path);
    return;
  }
  destination_of(request);
  if (format.beside.empty()) return;
  const fs::path second = confined(fs::path(path).replace_extension(format.beside));
  if (fs::exists(second) && !request.flag("overwrite")) {
    throw Refusal(Refusal::Kind::exists, fmt::format("{} exists already", second.string()));
  }
}

}  // namespace

Json give_new_head(Studio& studio, const Fields& request) {
  const DeviceScope shared(shared_host());
  Subject subject(studio, request);
  const Graph checked = sole_graph(subject.set());
  require_one_input_and_output(checked);
  const std::optional<TensorType> output = check_graph(checked).outputs.front();
  if (!output || output->shape.empty()) fail("the output must have a row for each input row");
  Draft draft(checked, {});
  const std::string old_id =
      replace_head(draft, output->shape.from(1).elements(), request.integer("outputs", 1, Index{1} << 20));

  // The nodes that did not change keep their formulas and defaults.
  Design& design = subject.stored.design;
  Graph& graph = *std::ranges::find(design.sets[subject.set_number].graphs, true, &Graph::active);
  for (std::size_t place = 0; place < graph.nodes.size(); ++place) {
    const Graph::Node& after = draft.graph.nodes[place];
    const Graph::Node& before = checked.nodes[place];
    if (after.attributes != before.attributes || after.operator_name != before.operator_name)
      graph.nodes[place] = after;
  }
  // Weights go by ids, so a new id has none, and undoing the edit brings the old ones back.
  for (const NamedTensor& weight : subject.stored.weights) draft.reserve(weight.name.substr(0, weight.name.rfind('.')));
  const std::string id = draft.fresh_id("head");
  for_each_node(graph, [&](Graph::Node& node) {
    if (node.id != old_id) return;
    node.id = id;
    node.notes.erase("frozen");
  });
  read_instead(graph, {{old_id, id}});
  forget_classes(design);
  return {{"design", page_json(design)}, {"node", id}};
}

Json export_file(Studio& studio, const Fields& request) {
  const std::string name = request.text("path");
  fs::path path = confined(name);
  const DeviceScope on_host(studio.devices.new_cpu());
  if (has_extension(path, ".safetensors")) {
    save_model(destination_of(request), chosen_model(studio, request));
    return {{"path", path.generic_string()}, {"notes", Json::array()}};
  }
  if (name.ends_with('/')) path /= "";
  const ExportFormat& format = export_format_of(path);
  require_room(format, path, request);
  WeightedDesign weighted =
      request.has("run") ? answering_design(chosen_model(studio, request)) : Subject(studio, request).fitted_set();
  confine_sources(weighted.design.sets.front(), {});
  // A project also copies the files of graphs that are switched off.
  if (format.ending == "/") {
    for (const std::string* source : source_paths(weighted.design.sets.front())) confined_tree(*source);
  }
  const bool is_import = !request.has("run") && request.has("document") &&
                         has_extension(studio.documents.get(request.text("document")).origin, ".onnx");
  const std::optional<std::string> obstacle =
      is_import && format.ending != ".weft" ? cli::free_batch_of_one(weighted) : std::nullopt;
  std::vector<std::string> notes = format.write(path, weighted, {}).notes;
  if (obstacle) notes.push_back(*obstacle);
  return {{"path", path.generic_string()}, {"notes", notes}};
}

}  // namespace weft::studio
