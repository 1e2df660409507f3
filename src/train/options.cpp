#include <array>
#include <cmath>

#include "model/named.h"
#include "weft/train/train.h"

namespace weft {
namespace {

constexpr std::array<std::string_view, 4> optimizer_names{"sgd", "momentum", "adam", "adamw"};
constexpr std::array<std::string_view, 5> schedule_names{"constant", "linear", "cosine", "step", "plateau"};

void check_from_zero(std::string_view what, double number) {
  if (!std::isfinite(number) || number < 0) fail("{} must be a finite number from 0 up, not {}", what, number);
}

}  // namespace

OptimizerKind optimizer_named(std::string_view name) {
  return enumerator_named<OptimizerKind>("optimizer", optimizer_names, name);
}

std::string_view name_of(OptimizerKind optimizer) { return optimizer_names.at(static_cast<std::size_t>(optimizer)); }

Schedule schedule_named(std::string_view name) { return enumerator_named<Schedule>("schedule", schedule_names, name); }

std::string_view name_of(Schedule schedule) { return schedule_names.at(static_cast<std::size_t>(schedule)); }

void check_options(const TrainOptions& options) {
  if (options.epochs && *options.epochs < 0) fail("the number of epochs must be 0 or more, not {}", *options.epochs);
  if (options.batch < 1) fail("the batch must have at least 1 row, not {}", options.batch);
  if (std::isnan(options.validation) || options.validation < 0 || options.validation >= 1) {
    fail("the validation fraction must be at least 0 and under 1, not {}", options.validation);
  }
  check_from_zero("a learning rate", options.learning_rate.value_or(0));
  for (const auto& [id, rate] : options.node_learning_rates) check_from_zero("a learning rate", rate);
  for (const auto& [name, weight] : options.class_weights.by_name) check_from_zero("a class's weight", weight);
  if (options.clip && !(std::isfinite(*options.clip) && *options.clip > 0)) {
    fail("the norm to clip gradients to must be a finite number above 0, not {}", *options.clip);
  }
  if (options.patience && *options.patience < 1)
    fail("the patience must be 1 epoch or more, not {}", *options.patience);
}

}  // namespace weft
