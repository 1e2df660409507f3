#include "weft/exchange/torch_export.h"

#include <algorithm>
#include <set>

#include "core/hash.h"
#include "exchange/export_scope.h"
#include "exchange/join_graphs.h"
#include "exchange/python_text.h"
#include "exchange/table_model.h"
#include "exchange/torch_graph.h"
#include "exchange/torch_helpers.h"
#include "io/input_file.h"
#include "weft/io/atomic_file.h"
#include "weft/io/pth.h"

namespace weft {
namespace pytorch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view own_train = R"(
    def train(self, mode=True):
        """PyTorch's own would take the layer that is named "training" for the mode."""
        for module in self.modules():
            module.__dict__["training"] = mode
        return self
)";

constexpr std::string_view class_ending = R"(
    def __getitem__(self, name):
        """A layer by its name in Weft, whose dots stand for nested modules."""
        layer = self
        for part in name.split("."):
            layer = layer._modules[part]
        return layer

    def __setitem__(self, name, layer):
        *path, last = name.split(".")
        parent = self
        for part in path:
            parent = parent._modules.setdefault(part, nn.Module())
        parent._modules[last] = layer


def load(path=WEIGHTS):
    """The model with its weights, in evaluation mode."""
    model = Model()
    model.load_state_dict(torch.load(path, weights_only=True))
    return model.eval()
)";

/// Layer "a" must be there before "a.b" goes into it. Otherwise they stay in running order.
void put_parents_first(std::vector<ModuleText::Layer>& layers) {
  std::set<std::string_view> paths;
  for (const ModuleText::Layer& layer : layers) {
    for (std::size_t dot = 0; (dot = layer.id.find('.', dot)) != std::string::npos; ++dot)
      paths.insert(std::string_view(layer.id).substr(0, dot));
  }
  if (std::ranges::none_of(layers, [&](const ModuleText::Layer& layer) { return paths.contains(layer.id); })) return;
  std::ranges::stable_sort(layers, {},
                           [](const ModuleText::Layer& layer) { return std::ranges::count(layer.id, '.'); });
}

std::string class_source(ModuleText text) {
  put_parents_first(text.layers);
  std::string source = "class Model(nn.Module):\n    def __init__(self):\n        super().__init__()\n";
  for (const auto& [id, constructor] : text.layers)
    source += fmt::format("        self[{}] = {}\n", python::text(id), constructor);
  text.parameters.insert(text.parameters.begin(), "self");
  const bool hides_mode = std::ranges::any_of(text.layers, [](const ModuleText::Layer& layer) {
    return ('.' + layer.id + '.').find(".training.") != std::string::npos;
  });
  return fmt::format("{}\n    def forward({}):\n        {}\n{}{}", source, fmt::join(text.parameters, ", "),
                     fmt::join(text.forward, "\n        "), hides_mode ? own_train : "", class_ending);
}

std::string module_source(const ModuleText& text, const Graph& graph, const TextMap& metadata,
                          const fs::path& weights) {
  std::string body = fmt::format("WEIGHTS = Path(__file__).with_name({})\n", python::text(weights.filename().string()));
  if (const auto answer = metadata.find("weft.answer"); answer != metadata.end())
    body += fmt::format("ANSWER = {}\n", python::text(answer->second));
  std::vector<std::string> classes = classes_in(metadata);
  std::ranges::transform(classes, classes.begin(), python::text);
  if (!classes.empty()) body += fmt::format("CLASSES = [{}]\n", fmt::join(classes, ", "));
  if (const std::optional<Schema> schema = columns_taken(graph, metadata))
    body += table_reader(*schema, graph.inputs.front().type);
  const std::string model = class_source(text);
  for (const Helper& helper : helpers()) {
    if (model.find(fmt::format("{}(", helper.name)) != std::string::npos) body += fmt::format("\n\n{}", helper.source);
  }
  body += "\n\n" + model;

  std::string source = "\"\"\"A network from Weft, as a PyTorch module. `load()` gives it with its weights.\"\"\"\n\n";
  for (const std::string_view name : {"datetime", "functools", "itertools", "unicodedata"}) {
    if (body.find(fmt::format("{}.", name)) != std::string::npos) source += fmt::format("import {}\n", name);
  }
  return source +
         "from pathlib import Path\n\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn\n\n" + body;
}

/// The last line, by which a later export of the same weights knows that the file is its own, and has not been edited.
std::string seal_of(std::string_view source, const fs::path& weights) {
  Hash hash;
  hash.add(weights.filename().string());
  hash.add(source);
  return fmt::format("\n\n# Once edited, this file is never replaced by an export. {:016x}\n", hash.value());
}

bool is_sealed(const fs::path& module, const fs::path& weights) {
  constexpr std::uintmax_t most_bytes = std::uintmax_t{1} << 28;
  std::error_code absent;
  if (!fs::is_regular_file(fs::symlink_status(module, absent)) || fs::file_size(module, absent) > most_bytes)
    return false;
  const std::string text = read_file(module, [](InputFile& file) { return file.read_text(file.size(), "its text"); });
  const std::size_t length = text.size() - std::min(text.size(), seal_of("", weights).size());
  return text.substr(length) == seal_of(text.substr(0, length), weights);
}

fs::path module_path(const fs::path& weights) {
  const fs::path folder = weights.parent_path();
  const std::array choices{folder / "model.py",
                           folder / fmt::format("weft_{}.py", python::letters_of(weights.stem().string()))};
  for (const fs::path& choice : choices) {
    if (is_sealed(choice, weights)) return choice;
  }
  for (const fs::path& choice : choices) {
    if (std::error_code absent; !fs::exists(fs::symlink_status(choice, absent))) return choice;
  }
  fail("its module would replace {} or {}, which hold other work: move one, or choose another name or folder",
       choices[0].string(), choices[1].string());
}

}  // namespace
}  // namespace pytorch

ExportReport export_torch(const std::filesystem::path& path, const WeightedDesign& weighted,
                          const ExportOptions& options) {
  require_writable(path);
  return exporting_to(path, [&] {
    const std::filesystem::path module = pytorch::module_path(path);
    Draft draft = join_graphs(weighted, weighted.design.set_named(options.set), options.variables);
    const pytorch::ModuleText text = pytorch::module_text(draft);
    const std::string source = pytorch::module_source(text, draft.graph, weighted.design.metadata, path);
    // The module is written first and renamed last, so that only a rename can fail once the weights are replaced.
    AtomicFile file(module);
    file.write(source + pytorch::seal_of(source, path));
    file.flush();
    write_pth(path, draft.state());
    file.commit();

    ExportReport report;
    report.notes.push_back(fmt::format("Its module is in {}{}", module.string(),
                                       module.filename() == "model.py" ? "" : ", since model.py holds other work"));
    if (!text.frozen.empty()) {
      report.notes.push_back(fmt::format("In PyTorch, these nodes act as in evaluation even in training: {}",
                                         fmt::join(text.frozen, ", ")));
    }
    return report;
  });
}

ExportReport export_torch(const std::filesystem::path& path, const Model& model) {
  return export_torch(path, answering_design(model));
}

}  // namespace weft
