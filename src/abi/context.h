#pragma once

#include <optional>
#include <tuple>

#include "data/named_cells.h"
#include "tensor/random_scope.h"
#include "train/batch_trainer.h"

namespace weft::abi {

class NoModelError : public Error {
 public:
  using Error::Error;
};

/// All that one handle of the C API owns.
class Context {
 public:
  /// Keeps the engine to the context's own CPU device and generator, so that the process's are never made.
  struct Scope {
    explicit Scope(const Context& context) : on_host(context.host_), random(context.generator_) {}
    DeviceScope on_host;
    RandomScope random;
  };

  explicit Context(Threads threads) : host_(Device::cpu(threads)), device_(host_), generator_(new_generator(host_)) {}

  void use_device(std::string_view id);
  void load(const std::filesystem::path& path);
  const Model& model() const;

  template <class Number>
  void predict(std::span<const Number> inputs, std::span<Number> answers);

  NamedCells& cells();
  void drop_cells();
  void predict_cells(std::span<double> answers);

  void set_optimizer(OptimizerKind optimizer, double learning_rate);
  template <class Number>
  double train(std::span<const Number> inputs, std::span<const Number> targets);

  std::string last_error;
  /// For text on its way from UTF-16.
  std::string spare_name, spare_cell;

 private:
  Index rows_in(std::size_t input_count) const;
  void require_room(Index rows, std::size_t answer_count) const;

  Device host_, device_;
  Tensor generator_;
  std::optional<Model> model_;
  std::optional<NamedCells> cells_;
  std::optional<BatchTrainer> trainer_;
  OptimizerKind optimizer_ = OptimizerKind::adam;
  double learning_rate_ = 1e-3;
  std::tuple<std::vector<float>, std::vector<double>> spare_inputs_;
};

}  // namespace weft::abi
