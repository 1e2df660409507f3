#include "weft/train/train.h"

#include <algorithm>
#include <cmath>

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

/// Each rank sees only its share of a batch, which batch normalization alone makes up for.
void require_separate_rows(const Model& model, const Examples& examples) {
  const Index rows = std::min<Index>(examples.rows(), 8);
  const Tensor draws = random_state().clone();
  const auto first_answer = [&](Index count) {
    random_state().assign(draws);
    return model.predict(examples.inputs.slice(0, 0, count)).slice(0, 0, 1).to_vector<double>();
  };
  model.network().eval();
  const std::vector<double> alone = first_answer(1), together = first_answer(rows);
  random_state().assign(draws);
  double largest = 0, difference = 0;
  for (std::size_t at = 0; at < alone.size(); ++at) {
    largest = std::max(largest, std::abs(alone[at]));
    difference = std::max(difference, std::abs(alone[at] - together[at]));
  }
  if (difference > 1e-3 * largest + 1e-5)
    fail("the network mixes the rows of a batch, so ranks cannot share one: train it in one process");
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
  if (observer.on_note) report_on_table(model, examples, split, observer.on_note);
  model.set_baseline(naive_answer(model, examples, split.training));
  if (options.ranks.count() > 1) require_separate_rows(model, examples);

  const Examples placed = placed_for(model.device(), examples);
  const RandomStateVisit random_state_visit(model.device());
  Checkpoint checkpoint(out);
  TrainingResult result = TrainingRun(model, placed, split, shuffler, checkpoint, options, observer).run(identity);
  if (!out.empty()) save_model(out, model);
  checkpoint.remove();
  return result;
}

}  // namespace weft
