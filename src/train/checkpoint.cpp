#include "train/checkpoint.h"

#include <algorithm>

#include "io/file_system.h"
#include "io/long_work.h"
#include "model/context.h"
#include "model/model_file.h"
#include "train/run_file.h"
#include "weft/io/atomic_file.h"

namespace weft {
namespace {

std::uintmax_t bytes_in(const State& state) {
  std::uintmax_t bytes = 0;
  for (const NamedTensor& entry : state) bytes += entry.tensor.elements() * size_of(entry.tensor.dtype());
  return bytes;
}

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

void Checkpoint::require_room(const Model& model, const State& state) const {
  if (!path_.empty()) weft::require_room(path_, bytes_in(model.network().state()) + bytes_in(state));
}

void Checkpoint::save(const Model& model, const RunRecord& record, const State& state) {
  const Clock::time_point start = Clock::now();
  if (!path_.empty()) {
    Safetensors file = contents_of(model, path_);
    add_run(file, record, state);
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
    std::ranges::copy(named_for_file(state), std::back_inserter(all));
    assign_state(all, tensors_for(model.device(), file));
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
