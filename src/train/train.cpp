#include "weft/train/train.h"

#include <algorithm>

#include "core/axes.h"
#include "core/fail.h"
#include "data/units.h"
#include "io/file_system.h"
#include "train/table_notes.h"
#include "train/training_run.h"
#include "weft/io/atomic_file.h"

namespace weft {
namespace {

void require_own_file(const std::filesystem::path& optimizer, const std::filesystem::path& out) {
  require_writable(optimizer);
  std::error_code unknown;
  for (const std::filesystem::path& other : {out, checkpoint_path(out)}) {
    if (!out.empty() && real_path(optimizer, unknown) == real_path(other, unknown)) {
      fail("the optimizer needs a file of its own, but the run also writes {}", other.string());
    }
  }
}

}  // namespace

Workload workload_of(const Model& model, const Dataset& data, const TrainOptions& options) {
  check_options(options);
  require_targets(data);
  const Index batch = std::min(options.batch, data.inputs.size(0));
  const Index steps = divide_up(data.inputs.size(0), batch);
  // The backward pass takes two products for each of the forward pass's.
  return {.step_operations = 3 * model.operations_per_row() * static_cast<double>(batch),
          .steps = static_cast<double>(steps) * static_cast<double>(options.epochs.value_or(default_epochs(steps))),
          .needs_float64 = model.dtype() == DType::float64};
}

TrainingResult train(Model& model, const Dataset& data, const TrainOptions& options, const TrainingObserver& observer) {
  check_options(options);
  const std::filesystem::path out = options.ranks.rank() == 0 ? options.out : "";
  if (!out.empty()) require_writable(out);
  if (options.ranks.rank() == 0 && !options.save_optimizer.empty()) require_own_file(options.save_optimizer, out);
  const DeviceScope on_device(model.device());
  const Examples examples = examples_for(model, data);
  const bool is_compared = !out.empty() || options.ranks.count() > 1;
  const RunIdentity identity = is_compared ? identity_of(model, examples, options) : RunIdentity();
  Shuffler shuffler(options.seed);
  // Not the seed itself, or dropout would repeat the draws that made the initial weights.
  seed(shuffler.next());
  const RowSplit split = split_rows(examples, model.task().loss, options.validation, shuffler);
  fit_units(model, examples, split.training);
  if (data.schema && observer.on_note) report_on_table(model, examples, split, observer.on_note);
  model.set_baseline(naive_answer(model, examples, split.training));

  const Examples placed = placed_for(model.device(), examples);
  const RandomStateVisit random_state_visit(model.device());
  Checkpoint checkpoint(out);
  TrainingResult result = TrainingRun(model, placed, split, shuffler, checkpoint, options, observer).run(identity);
  if (!out.empty()) save_model(out, model);
  checkpoint.remove();
  return result;
}

}  // namespace weft
