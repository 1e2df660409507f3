#include "abi/context.h"

#include <cmath>

#include "abi/arguments.h"
#include "data/raw_rows.h"

namespace weft::abi {

void Context::use_device(std::string_view id) {
  const Device device = id == "cpu" ? host_ : Device::open(id);
  if (model_) model_->to(device);
  device_ = device;
  trainer_.reset();
}

void Context::load(const std::filesystem::path& path) {
  const Model loaded = load_model(path);
  if (device_ != host_) loaded.to(device_);
  trainer_.reset();
  cells_.reset();
  model_ = loaded;
}

const Model& Context::model() const {
  if (!model_) throw NoModelError("the context has no model: call weft_load first");
  return *model_;
}

Index Context::rows_in(std::size_t input_count) const {
  const Index size = model().input_size();
  const Index rows = static_cast<Index>(input_count) / size;
  if (rows == 0 || rows * size != static_cast<Index>(input_count)) {
    refuse("`inputs` has {} numbers, but the model takes one or more inputs of {}", input_count, size);
  }
  return rows;
}

void Context::require_room(Index rows, std::size_t answer_count) const {
  const Index size = model().answer_size();
  if (static_cast<Index>(answer_count) != rows * size) {
    refuse("`answers` has {} numbers, but must have {}: {} for each of {}", answer_count, rows * size, size, rows);
  }
}

template <class Number>
void Context::predict(std::span<const Number> inputs, std::span<Number> answers) {
  require_room(rows_in(inputs.size()), answers.size());
  model().predict(screened_inputs(model(), inputs, std::get<std::vector<Number>>(spare_inputs_)), answers);
  require_finite<Number>(answers, model().answer_size(), "the model's answer");
}

NamedCells& Context::cells() { return cells_ ? *cells_ : cells_.emplace(model()); }

void Context::drop_cells() {
  if (cells_) cells_->clear();
}

void Context::predict_cells(std::span<double> answers) {
  require_room(cells().count_answers(), answers.size());
  cells().write_answers(answers);
  drop_cells();
}

void Context::set_optimizer(OptimizerKind optimizer, double learning_rate) {
  if (!std::isfinite(learning_rate) || learning_rate < 0) {
    refuse("a learning rate must be finite and 0 or more, not {}", learning_rate);
  }
  if (optimizer != optimizer_) trainer_.reset();
  if (trainer_) trainer_->set_learning_rate(learning_rate);
  optimizer_ = optimizer;
  learning_rate_ = learning_rate;
}

template <class Number>
double Context::train(std::span<const Number> inputs, std::span<const Number> targets) {
  const Index rows = rows_in(inputs.size());
  const Index size = model().answer_size();
  const bool takes_labels = model().task().loss == Loss::cross_entropy;
  if (std::ssize(targets) != rows * size && !(takes_labels && std::ssize(targets) == rows)) {
    refuse("`targets` has {} numbers, but must have {}{} for each of {} inputs", targets.size(),
           takes_labels ? "1 or " : "", size, rows);
  }
  const auto table_of = [&](std::span<const Number> numbers) {
    return Tensor::from_bytes(std::as_bytes(numbers), {rows, std::ssize(numbers) / rows}, dtype_of<Number>());
  };
  const Dataset batch{table_of(screened_inputs(model(), inputs, std::get<std::vector<Number>>(spare_inputs_))),
                      table_of(targets)};
  return (trainer_ ? *trainer_ : trainer_.emplace(model(), optimizer_, learning_rate_)).step(batch);
}

template void Context::predict(std::span<const float>, std::span<float>);
template void Context::predict(std::span<const double>, std::span<double>);
template double Context::train(std::span<const float>, std::span<const float>);
template double Context::train(std::span<const double>, std::span<const double>);

}  // namespace weft::abi
