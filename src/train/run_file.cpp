#include "train/run_file.h"

#include <set>

#include "model/context.h"
#include "model/model_file.h"

namespace weft {

State named_for_file(const State& state) {
  State named;
  for (const auto& [name, tensor] : state) named.push_back({fmt::format("{}/{}", run_key, name), tensor});
  return named;
}

void add_run(Safetensors& file, const RunRecord& record, const State& state) {
  file.metadata[run_key] = text_of(record);
  for (const auto& [name, tensor] : named_for_file(state)) file.tensors[name] = tensor;
}

State tensors_for(const Device& device, const Safetensors& file) {
  State tensors;
  for (const auto& [name, tensor] : file.tensors) {
    const bool narrows = tensor.dtype() == DType::float64 && !device.has_float64();
    tensors.push_back({name, narrows ? tensor.to(DType::float32) : tensor});
  }
  return tensors;
}

Index load_optimizer(const std::filesystem::path& path, const Device& device, const State& state) {
  return in_context(fmt::format("cannot load the optimizer in {}", path.string()), [&] {
    const Safetensors file = read_safetensors(path);
    if (!file.metadata.contains(run_key)) fail("it holds none: name a checkpoint, or a file from --save-optimizer");
    const RunRecord record = parse_run_record(file.metadata.at(run_key));
    const State wanted = named_for_file(state);
    std::set<std::string_view> names;
    for (const NamedTensor& entry : wanted) names.insert(entry.name);
    const std::string moments = fmt::format("{}/optimizer.parameters.", run_key);
    State saved = tensors_for(device, file);
    std::erase_if(saved,
                  [&](const auto& entry) { return !names.contains(entry.name) && !entry.name.starts_with(moments); });
    in_context("it is of another kind, or of another network", [&] { return assign_state(wanted, saved); });
    // An epoch that was begun is not repeated.
    return record.earlier_epochs + record.epoch - (record.step == 0 ? 1 : 0);
  });
}

}  // namespace weft
