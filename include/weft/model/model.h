#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "weft/model/network.h"
#include "weft/model/task.h"

namespace weft {

/// A network of one input and one output, with all that it takes to answer raw rows. Copies share everything.
/// It starts on the device that is the default when it is made.
class Model {
 public:
  /// Draws initial weights from the calling thread's generator.
  Model(const Graph& graph, Task task);
  /// Copies `weights`. Throws a list of those that are missing, unused or mis-shaped.
  Model(const Graph& graph, Task task, const State& weights);

  /// The answer to each row of `inputs`: class probabilities, or values in the target's units.
  /// The rows may have any type. Calls from several threads take turns.
  Tensor predict(const Tensor& inputs) const;

  /// What the loss takes, for one batch: the logits of a classifier, even if its graph ends in softmax or sigmoid.
  Tensor outputs(const Tensor& batch) const;
  /// `inputs` with rows of the graph's shape. Flat rows, and axes of size 1, are reshaped to fit.
  Tensor fit_rows(const Tensor& inputs) const;
  /// How many rows `predict` computes at a time.
  Index prediction_batch() const;

  const Graph& graph() const;
  const Task& task() const;
  void set_baseline(std::vector<double> answer);
  /// In evaluation mode, except while it is being trained.
  const Network& network() const;
  /// The shape of one row's answer.
  const Shape& answer_shape() const;
  Index parameter_count() const;
  DType dtype() const;
  Device device() const;
  void to(const Device& device) const;
  /// About how many multiplications and other element-wise steps one row's answer takes.
  double operations_per_row() const;

 private:
  struct Contents;
  std::shared_ptr<Contents> contents_;
};

Model load_model(const std::filesystem::path& path);
/// Saves atomically. The same model always gives the same bytes.
void save_model(const std::filesystem::path& path, const Model& model);

}  // namespace weft
