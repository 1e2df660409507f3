#include "train/held_out.h"

#include "core/fail.h"

namespace weft {

Rows held_out_rows(const Model& model, const Dataset& data, const TrainOptions& options) {
  Shuffler shuffler(options.seed);
  // A run's first number seeds its generator.
  shuffler.next();
  return split_rows(examples_for(model, data), model.task().loss, options.validation, shuffler).validation;
}

std::string describe_split(const TrainingSetup& setup) {
  if (setup.validation_rows == 0)
    return fmt::format("{} rows train, and none are held out for validation", setup.training_rows);
  const std::string_view how = setup.by_time      ? "by time: the last ones, after a gap"
                               : setup.stratified ? "at random within each class (stratified)"
                                                  : "at random";
  return fmt::format("{} rows train, and {} are held out for validation, {}", setup.training_rows,
                     setup.validation_rows, how);
}

}  // namespace weft
