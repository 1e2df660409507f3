#include "data/examples.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "model/context.h"
#include "model/rows.h"

namespace weft {
namespace {

/// Shows `inspect` each row as doubles, converting a block at a time. An error names the row.
template <class Inspect>
void inspect_rows(const Tensor& array, std::string_view name, Inspect inspect) {
  constexpr Index numbers_per_block = Index{1} << 16;
  const Index width = array.shape().from(1).elements();
  const Index block_rows = std::max<Index>(numbers_per_block / width, 1);
  for (Index start = 0; start < array.size(0); start += block_rows) {
    const Tensor block = array.detached().slice(0, start, start + block_rows).to_host().to(DType::float64).contiguous();
    const std::span<const double> numbers = block.data<double>();
    const Index count = block.size(0);
    for (Index row = 0; row < count; ++row) {
      try {
        inspect(numbers.subspan(static_cast<std::size_t>(row * width), static_cast<std::size_t>(width)));
      } catch (const Error& error) {
        fail("{}, row {} (counting from 0): {}", name, start + row, error.what());
      }
    }
  }
}

void require_finite_rows(const Tensor& array, std::string_view name) {
  if (!is_floating(array.dtype())) return;
  inspect_rows(array, name, [](std::span<const double> row) {
    for (const double number : row) {
      if (!std::isfinite(number)) fail("{} is not a finite number", number);
    }
  });
}

void require_probabilities(const Dataset& data, Loss loss) {
  inspect_rows(data.targets, data.targets_name, [&](std::span<const double> row) {
    for (const double number : row) {
      if (std::isnan(number) || number < 0 || number > 1) {
        fail(
            "the target {} is outside 0 to 1, which {} needs: give the network an output for each class, or choose "
            "the loss mse for a regression",
            number, name_of(loss));
      }
    }
    const double total = std::reduce(row.begin(), row.end());
    // Loose enough for probabilities that were rounded to two digits.
    if (loss == Loss::cross_entropy && std::abs(total - 1) > 0.05) {
      fail("the classes' probabilities add up to {}, not 1: for several labels a row, choose binary-cross-entropy",
           total);
    }
  });
}

/// A category's number means something only beside the list that it was looked up in.
void require_same_columns(const Task& task, const Dataset& data) {
  if (!data.schema) return;
  if (task.schema) {
    if (task.schema == data.schema && (data.classes.empty() || data.classes == task.classes)) return;
    fail("{} was loaded with other columns, categories or classes than the model's: load it with DataOptions::model",
         data.inputs_name);
  }
  for (const Feature& feature : data.schema->features) {
    if (feature.kind == Feature::Kind::number) continue;
    fail(
        "{}: column \"{}\" does not hold numbers, and the model was not made for a table: leave it out with --features",
        data.inputs_name, feature.name);
  }
}

/// So does a folder's label.
void require_same_classes(const Task& task, const Dataset& data) {
  const auto [own, known] = std::ranges::mismatch(data.classes, task.classes);
  if (data.files.empty() || own == data.classes.end() || known == task.classes.end()) return;
  fail(
      "{} has the class \"{}\" where the model has \"{}\": name the folders after the model's classes, or in C++ load "
      "them with DataOptions::model",
      data.inputs_name, *own, *known);
}

Tensor inputs_for(const Model& model, const Dataset& data) {
  require_same_columns(model.task(), data);
  require_same_classes(model.task(), data);
  Tensor inputs = in_context(data.inputs_name, [&] { return model.fit_rows(data.inputs); });
  // A model of a table takes NaN for a missing cell.
  if (!model.task().schema) require_finite_rows(inputs, data.inputs_name);
  return inputs;
}

}  // namespace

void require_targets(const Dataset& data) {
  if (data.inputs.rank() == 0 || data.inputs.elements() == 0) {
    fail("{}: an array of the shape {} holds no rows of numbers", data.inputs_name, data.inputs.shape());
  }
  if (!data.targets.defined()) fail("{} has no targets: name their file with --target", data.inputs_name);
  if (data.targets.rank() == 0 || data.targets.size(0) != data.inputs.size(0) || data.targets.elements() == 0) {
    fail("each row needs a target, but there are {} rows in {} and an array of the shape {} in {}", data.inputs.size(0),
         data.inputs_name, data.targets.shape(), data.targets_name);
  }
}

bool has_one_target(const Dataset& data) { return data.targets.elements() == data.targets.size(0); }

bool targets_fit(const Dataset& data, Loss loss, const Shape& answer) {
  if (loss == Loss::cross_entropy && has_one_target(data)) return answer.rank() == 1;
  return rows_match(data.targets.shape().from(1), answer);
}

Index count_classes(const Dataset& data, Index most) {
  double highest = 0;
  inspect_rows(data.targets, data.targets_name, [&](std::span<const double> row) {
    const double label = row.front();
    if (label != std::floor(label) || label < 0 || label >= static_cast<double>(most)) {
      fail(
          "the label {} is outside the classes, which are the whole numbers 0 to {}: for a regression, choose the "
          "loss mse",
          label, most - 1);
    }
    highest = std::max(highest, label);
  });
  return static_cast<Index>(highest) + 1;
}

Examples examples_for(const Model& model, const Dataset& data) {
  require_targets(data);
  const Loss loss = model.task().loss;
  const Shape& answer = model.answer_shape();
  const Tensor inputs = inputs_for(model, data).to_host();
  const Tensor targets = data.targets.to_host();
  const Index rows = inputs.size(0);
  if (!targets_fit(data, loss, answer)) {
    fail("{}: the targets have the shape {}, but the network's answers have {}, and {} compares them one to one{}",
         data.targets_name, data.targets.shape(), batch_of(rows, answer), name_of(loss),
         has_one_target(data) && answer.rank() == 1 ? ": for class labels, choose the loss cross-entropy" : "");
  }
  if (loss == Loss::cross_entropy && has_one_target(data)) {
    count_classes(data, answer[0]);
    return {
        .inputs = inputs, .targets = targets.reshape({rows}).to(DType::int64), .labelled = true, .series = data.series};
  }
  require_finite_rows(data.targets, data.targets_name);
  if (classifies(loss)) require_probabilities(data, loss);
  return {.inputs = inputs, .targets = targets.reshape(batch_of(rows, answer)), .series = data.series};
}

Tensor predict(const Model& model, const Dataset& data) {
  Tensor answers = model.predict(inputs_for(model, data));
  require_finite_rows(answers, fmt::format("the model's answer to {}", data.inputs_name));
  return answers;
}

}  // namespace weft
