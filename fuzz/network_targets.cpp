#include <weft_onnx.pb.h>

#include <set>

#include "core/fail.h"
#include "io/stored_array.h"
#include "model/interruption.h"
#include "small.h"
#include "target.h"
#include "watchdog.h"
#include "weft/data/load.h"
#include "weft/exchange/onnx_import.h"
#include "weft/io/safetensors.h"
#include "weft/model/runner.h"
#include "weft/ops/reduction.h"
#include "weft/train/new_model.h"
#include "weft/train/train.h"

// The readers of networks. Each goes on to check what it read, and to run it if it is small.
namespace weft::fuzz {
namespace {

void run_briefly(const std::function<void()>& work) {
  std::atomic<bool> is_late = false;
  const Watchdog watchdog([&] { is_late = true; });
  const Interruption interruption(is_late);
  work();
}

/// A source may name any file, and the fuzzer keeps to its own folder.
bool leaves_folder(const CheckedGraph& checked) {
  return std::ranges::any_of(checked.graph.inputs, [](const Graph::Input& input) {
    return input.source && std::ranges::any_of(input.source->attributes, [](const auto& setting) {
             return to_string(setting.second).find('/') != std::string::npos || to_string(setting.second) == "..";
           });
  });
}

void run_weighted(const WeightedDesign& weighted) {
  const CheckedDesign checked = check_design(weighted.design);
  const CheckedSet& set = checked.sets.front();
  if (!is_small(set) || std::ranges::any_of(set.graphs, leaves_folder)) return;
  run_briefly([&] { Runner(weighted, {.fill_at_random = true}).run(); });
}

void run_design(const std::string& input) {
  const Design design = parse_design(input);
  to_json(design);
  run_weighted({design});
}

/// One of ONNX's own cases for each operator. Its integer inputs are stored in it, since they are mostly settings.
std::vector<std::string> onnx_seeds() {
  const std::filesystem::directory_iterator listing("/usr/share/libonnx-testdata/data/node");
  std::vector<std::string> seeds;
  std::set<std::string> types;
  for (const std::filesystem::path& folder : std::set<std::filesystem::path>(begin(listing), end(listing))) {
    onnx::ModelProto model;
    if (!model.ParseFromString(read_bytes(folder / "model.onnx")) || model.graph().node_size() != 1) continue;
    if (!types.insert(model.graph().node(0).op_type()).second) continue;
    for (int place = 0; place < model.graph().input_size(); ++place) {
      onnx::TensorProto stored;
      const bool is_tensor =
          stored.ParseFromString(read_bytes(folder / fmt::format("test_data_set_0/input_{}.pb", place)));
      const bool is_setting =
          stored.data_type() == onnx::TensorProto::INT64 || (place > 0 && stored.ByteSizeLong() < 256);
      if (is_tensor && is_setting) *model.mutable_graph()->add_initializer() = stored;
    }
    seeds.push_back(model.SerializeAsString());
    if (model.graph().node(0).op_type() != "Add") continue;
    // The same through a function, which none of the cases has.
    onnx::FunctionProto& function = *model.add_functions();
    const onnx::NodeProto& node = *function.add_node() = model.graph().node(0);
    *function.mutable_input() = node.input();
    *function.mutable_output() = node.output();
    function.set_name("Own");
    model.mutable_graph()->mutable_node(0)->set_op_type("Own");
    seeds.push_back(model.SerializeAsString());
  }
  return seeds;
}

std::vector<std::string> design_seeds() {
  std::vector<std::string> seeds;
  for (const char* folder : {WEFT_SOURCE "/examples/designs", WEFT_SOURCE "/apps/studio/templates"}) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) seeds.push_back(read_bytes(file));
  }
  for (const std::string& model : onnx_seeds()) attempt([&] { seeds.push_back(to_json(parse_onnx(model).design)); });
  return seeds;
}

/// Forward and backward, on each kind of row.
void run_layers(const std::string& input) {
  for (const Shape& row : {Shape{6}, Shape{5, 4}, Shape{2, 6, 6}}) {
    attempt([&] {
      Shape batch = row;
      batch.insert(0, 2);
      const CheckedGraph checked = check_graph(graph_from_layers(input, row), {.shapes = {batch}});
      if (!is_small(checked)) return;
      const Tensor output = Network(checked)(std::array{Tensor::ones(batch).requires_gradients()}).front();
      if (output.tracks_gradients()) sum(output).backward();
    });
  }
}

std::string mutate_layers(const std::string& input, Dice& dice) {
  const Operator& entry = dice.pick(catalogue());
  std::string word(entry.name);
  for (const Attribute& attribute : entry.attributes) {
    if ((attribute.optional || attribute.default_value) && !dice.one_in(3)) continue;
    word += fmt::format(":{}={}", attribute.name, to_string(dice.value_for(attribute)));
  }
  return input.substr(0, input.rfind(' ', dice.below(input.size() + 1))) + ' ' + word;
}

std::vector<std::string> layers_seeds() {
  return {"relu", "dense:3 relu dropout:0.5", "conv:2:3:padding=same batchnorm maxpool:2 flatten",
          "lstm:2:bidirectional=true", "transformer:2:4 poolsteps"};
}

/// Changes the header, and keeps its length right.
std::string mutate_safetensors(const std::string& input, Dice& dice) {
  constexpr int width = 8;
  std::uint64_t length = 0;
  input.copy(reinterpret_cast<char*>(&length), width);
  const std::string rest = input.substr(width).substr(length);
  if (dice.one_in(8)) return input.substr(0, width + length) + mutate_bytes(rest);
  const std::string header = mutate_json(input.substr(width, length), dice);
  return little_endian(header.size(), width) + header + rest;
}

Dataset table_data(DataOptions options = {}) {
  options.target = "price";
  return load_data(write_file("table.csv", sample_table()), options);
}

void run_model(const std::string& input) {
  const Model model = load_model(write_file("given.safetensors", input));
  if (!is_small(check_graph(model.graph()))) return;
  run_briefly([&] {
    if (model.task().schema) {
      predict(model, table_data({.model = model, .needs_targets = false}));
    } else {
      model.predict(Tensor::ones({1, model.input_size()}));
    }
  });
}

std::vector<std::string> model_seeds() {
  const Dataset pictures{.inputs = Tensor::ones({2, 1, 4, 4}), .targets = Tensor::arange(2)};
  std::vector<std::string> seeds;
  for (const Model& model : {new_model("dense:1", table_data()), new_model("gru:1", table_data({.window = 2})),
                             new_model("conv:1:3 batchnorm flatten dense:2", pictures)}) {
    save_model("seed.safetensors", model);
    seeds.push_back(read_bytes("seed.safetensors"));
  }
  return seeds;
}

/// Always the same run, since a checkpoint of any other is refused.
void train_sample(const TrainingObserver& observer) {
  const Tensor inputs = Tensor::arange(16, DType::float32).reshape({8, 2});
  const Dataset data{.inputs = inputs, .targets = inputs.slice(1, 0, 1).contiguous()};
  Model model = new_model("dense:1", data);
  train(model, data,
        {.epochs = 3,
         .batch = 2,
         .schedule = Schedule::plateau,
         .validation = 0.25,
         .out = "run.safetensors",
         .resume = true},
        observer);
}

void run_checkpoint(const std::string& input) {
  write_file(checkpoint_path("run.safetensors"), input);
  train_sample({});
}

std::vector<std::string> checkpoint_seeds() {
  bool has_begun = false;
  attempt([&] {
    train_sample(
        {.on_epoch = [&](const EpochReport&) { has_begun = true; }, .should_interrupt = [&] { return has_begun; }});
  });
  return {read_bytes(checkpoint_path("run.safetensors"))};
}

}  // namespace

std::vector<Target> network_targets() {
  return {{"design", run_design, design_seeds, mutate_json},
          {"layers", run_layers, layers_seeds, mutate_layers},
          {"onnx", [](const std::string& input) { run_weighted(parse_onnx(input, ".")); }, onnx_seeds, mutate_protobuf},
          {"model", run_model, model_seeds, mutate_safetensors},
          {"checkpoint", run_checkpoint, checkpoint_seeds, mutate_safetensors}};
}

}  // namespace weft::fuzz
