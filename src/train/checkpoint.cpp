#include "train/checkpoint.h"

#include <algorithm>

#include "io/file_system.h"
#include "io/leftovers.h"
#include "model/context.h"
#include "model/model_file.h"
#include "weft/io/atomic_file.h"

namespace weft {
namespace {

std::string name_in_file(const NamedTensor& entry) { return fmt::format("{}/{}", run_key, entry.name); }

RunRecord record_in(const Safetensors& file, const RunIdentity& identity) {
  if (!file.metadata.contains(run_key)) {
    fail("it holds weights but no run, as after a loss that was not finite. Train from it as a model, or delete it");
  }
  RunRecord record = in_context(run_key, [&] { return parse_run_record(file.metadata.at(run_key)); });
  if (const std::string found = differences(identity, record.identity); !found.empty()) {
    fail("this is another run: {}. Repeat the first command, or leave out --resume to start afresh", found);
  }
  return record;
}

}  // namespace

std::filesystem::path checkpoint_path(const std::filesystem::path& out) {
  return std::filesystem::path(out).replace_extension(".checkpoint") += out.extension();
}

Checkpoint::Checkpoint(const std::filesystem::path& out) {
  if (out.empty() || is_pipe_or_device(out)) return;
  path_ = checkpoint_path(out);
  require_writable(path_);
  remove_leftovers(path_);
  remove_leftovers(out);
}

bool Checkpoint::exists() const { return !path_.empty() && std::filesystem::exists(path_); }

void Checkpoint::save(const Model& model, const RunRecord& record, const State& state) {
  const Clock::time_point start = Clock::now();
  if (!path_.empty()) {
    Safetensors file = contents_of(model, path_);
    file.metadata[run_key] = text_of(record);
    for (const NamedTensor& entry : state) file.tensors[name_in_file(entry)] = entry.tensor;
    write_safetensors(path_, file);
  }
  wait_after(start);
}

void Checkpoint::save_weights(const Model& model) const {
  if (!path_.empty()) save_model(path_, model);
}

RunRecord Checkpoint::load(const Model& model, const RunIdentity& identity, const State& state) {
  const Clock::time_point start = Clock::now();
  return in_context(fmt::format("cannot resume from {}", path_.string()), [&] {
    const Safetensors file = read_safetensors(path_);
    RunRecord record = record_in(file, identity);
    State all = model.network().state();
    for (const NamedTensor& entry : state) all.push_back({name_in_file(entry), entry.tensor});
    State saved;
    for (const auto& [name, tensor] : file.tensors) {
      // A device that has no float64 could not take it in.
      const bool narrows = tensor.dtype() == DType::float64 && !model.device().has_float64();
      saved.push_back({name, narrows ? tensor.to(DType::float32) : tensor});
    }
    assign_state(all, saved);
    wait_after(start);
    return record;
  });
}

void Checkpoint::remove() const {
  // The model is saved by now, so a checkpoint that stays is no reason to fail.
  std::error_code ignored;
  if (is_saved()) std::filesystem::remove(path_, ignored);
}

void Checkpoint::wait_after(Clock::time_point start) {
  constexpr Clock::duration shortest_wait = std::chrono::seconds(3);
  // A large model on a slow disk waits longer, so that saving takes a twentieth of the run at most.
  const Clock::time_point end = Clock::now();
  due_ = end + std::max(shortest_wait, 20 * (end - start));
}

}  // namespace weft
