#include "weft/data/predictions.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "weft/ops/indexing.h"

namespace weft {
namespace {

/// For each row of values, probabilities or labels: the first value, or the likeliest class.
std::vector<double> figures_of(const Tensor& array, Loss loss) {
  const std::vector<double> numbers = array.to_vector<double>();
  const Index width = array.shape().from(1).elements();
  std::vector<double> figures;
  for (auto row = numbers.begin(); row != numbers.end(); row += width) {
    if (loss == Loss::cross_entropy && width > 1) {
      figures.push_back(static_cast<double>(std::max_element(row, row + width) - row));
    } else {
      figures.push_back(loss == Loss::binary_cross_entropy ? static_cast<double>(*row > 0.5) : *row);
    }
  }
  return figures;
}

std::optional<double> value_at(const Series& series, Index row) {
  if (row >= std::ssize(series.values) || std::isnan(series.values[static_cast<std::size_t>(row)])) return {};
  return series.values[static_cast<std::size_t>(row)];
}

}  // namespace

std::vector<Prediction> predictions_of(const Model& model, const Dataset& data, Index most,
                                       std::span<const std::uint32_t> rows) {
  if (data.inputs.rank() == 0) fail("{}: a single number holds no rows", data.inputs_name);
  const Index available = rows.empty() ? data.inputs.size(0) : std::ssize(rows);
  const Index count = std::min(most, available);
  if (count <= 0) return {};
  std::vector<Index> picked;
  for (Index place = 0; place < count; ++place) {
    const Index position = data.series ? available - count + place : place * available / count;
    picked.push_back(rows.empty() ? position : rows[static_cast<std::size_t>(position)]);
  }

  const Tensor indices = Tensor::from_values(picked, {count});
  Dataset sample = data;
  sample.inputs = gather(data.inputs, indices);
  const Loss loss = model.task().loss;
  const std::vector<double> predicted = figures_of(predict(model, sample), loss);
  std::vector<double> actual;
  if (data.targets.defined() && !data.series) actual = figures_of(gather(data.targets, indices), loss);

  std::vector<Prediction> predictions;
  for (std::size_t place = 0; place < picked.size(); ++place) {
    Prediction& prediction = predictions.emplace_back(Prediction{.row = picked[place], .predicted = predicted[place]});
    if (!actual.empty()) prediction.actual = actual[place];
    if (!data.series) continue;
    const Series& series = *data.series;
    const Index last = series.last_row(prediction.row);
    prediction.after = series.time_of(last);
    if (std::ranges::binary_search(series.answered, prediction.row)) {
      prediction.actual = value_at(series, last + series.horizon);
    }
  }
  return predictions;
}

}  // namespace weft
