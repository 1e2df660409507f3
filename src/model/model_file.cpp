#include "model/model_file.h"

#include <utility>

#include "model/context.h"
#include "model/extension.h"
#include "model/json.h"
#include "model/schema_format.h"
#include "weft/model/design.h"

namespace weft {
namespace {

constexpr Index model_version = 1;
constexpr const char* version_key = "weft.version";
constexpr const char* design_key = "weft.design";
constexpr const char* task_key = "weft.task";
constexpr const char* columns_key = "weft.columns";

Task parse_task(std::string_view text) {
  const Json json = parse_json(text);
  require_object(json, "a task", {"loss", "classes", "baseline"});
  Task task{.loss = loss_named(as_text(member(json, "loss"), "the loss"))};
  for (const Json& name : as_list(member(json, "classes"), "the classes")) {
    task.classes.push_back(as_text(name, "each class"));
  }
  for (const Json& number : as_list(member(json, "baseline"), "the baseline")) {
    if (!number.is_number()) fail_expecting("a number", number, "each entry of the baseline");
    task.baseline.push_back(number.get<double>());
  }
  return task;
}

std::string text_of(const Task& task) {
  const Json json{{"loss", name_of(task.loss)}, {"classes", task.classes}, {"baseline", task.baseline}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class Parse>
auto parse_metadata(const Safetensors& file, const char* key, Parse parse) {
  const auto found = file.metadata.find(key);
  if (found == file.metadata.end()) fail("it is not a Weft model: its metadata has no \"{}\"", key);
  return in_context(key, [&] { return parse(found->second); });
}

}  // namespace

State weights_in(const Safetensors& file) {
  const std::string run_prefix = fmt::format("{}/", run_key);
  State weights;
  for (const auto& [name, tensor] : file.tensors) {
    if (!file.metadata.contains(run_key) || !name.starts_with(run_prefix)) weights.push_back({name, tensor});
  }
  return weights;
}

Model read_model(const std::filesystem::path& path) {
  const Safetensors file = read_safetensors(path);
  return in_context(fmt::format("cannot load {}", path.string()), [&] {
    require_version(parse_metadata(file, version_key, parse_json), "model", model_version);
    const Graph graph = sole_graph(parse_metadata(file, design_key, parse_design).set_named(""));
    Task task = parse_metadata(file, task_key, parse_task);
    if (file.metadata.contains(columns_key)) task.schema = parse_metadata(file, columns_key, parse_schema);
    return Model(graph, std::move(task), weights_in(file));
  });
}

Safetensors contents_of(const Model& model, const std::filesystem::path& path) {
  Safetensors file{.metadata = {{version_key, std::to_string(model_version)},
                                {design_key, to_json(design_of(model.graph()))},
                                {task_key, text_of(model.task())}}};
  if (model.task().schema) file.metadata[columns_key] = text_of(*model.task().schema);
  for (const auto& [key, text] : file.metadata) {
    if (text.size() > max_json_bytes) {
      fail("cannot save {}: its {} would pass the limit of {} MiB", path.string(), key, max_json_bytes >> 20);
    }
  }
  for (const NamedTensor& entry : model.network().state()) file.tensors[entry.name] = entry.tensor;
  return file;
}

void save_model(const std::filesystem::path& path, const Model& model) {
  if (has_extension(path, ".onnx") || has_extension(path, ".weft")) {
    fail("{} is named as another format, but a model is saved as .safetensors", path.string());
  }
  write_safetensors(path, contents_of(model, path));
}

}  // namespace weft
