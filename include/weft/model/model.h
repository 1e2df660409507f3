#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "weft/model/named_column.h"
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
  /// The same for a table's columns, found by name and read as `weft predict` reads a file's. Other columns are
  /// ignored. A series takes its rows oldest first, and gives an answer for each full window.
  Tensor predict(const std::vector<NamedColumn>& columns) const;
  /// The same for whole rows in plain memory. On a CPU, a steady loop allocates nothing, whatever its numbers of rows.
  void predict(std::span<const float> inputs, std::span<float> answers) const;
  void predict(std::span<const double> inputs, std::span<double> answers) const;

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
  /// How many numbers are in one row, and in its answer.
  Index input_size() const;
  Index answer_size() const;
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

/// A model's own file, an `.onnx` file, or a `.weft` design with weights. The last two take their inputs as they stand,
/// and classify if they end in a softmax or a sigmoid.
Model load_model(const std::filesystem::path& path);
/// Saves atomically. The same model always gives the same bytes.
void save_model(const std::filesystem::path& path, const Model& model);

}  // namespace weft
