#include "weft/ops/suppression.h"

#include <array>
#include <cmath>

#include "core/fail.h"
#include "ops/entry.h"
#include "tensor/known_values.h"

namespace weft {
namespace {

constexpr std::string_view suppression_caller = "non_max_suppression";

class Box {
 public:
  Box(std::span<const float> numbers, bool centred) {
    for (const std::size_t axis : {0, 1}) {
      const float first = numbers[axis];
      const float second = numbers[axis + 2];
      low_[axis] = centred ? first - second / 2 : std::min(first, second);
      high_[axis] = centred ? first + second / 2 : std::max(first, second);
    }
  }

  float intersection_over_union(const Box& other) const {
    float shared = 1;
    for (const std::size_t axis : {0, 1}) {
      shared *= std::max(std::min(high_[axis], other.high_[axis]) - std::max(low_[axis], other.low_[axis]), 0.F);
    }
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }

 private:
  float area() const { return (high_[0] - low_[0]) * (high_[1] - low_[1]); }

  std::array<float, 2> low_{}, high_{};
};

/// The boxes that are kept for one image and class, best first.
std::vector<Index> survivors(std::span<const Box> boxes, std::span<const float> scores,
                             const SuppressionOptions& options) {
  std::vector<Index> candidates;
  for (Index box = 0; box < std::ssize(boxes); ++box) {
    const auto& least = options.score_threshold;
    if (least ? scores[box] > static_cast<float>(*least) : !std::isnan(scores[box])) candidates.push_back(box);
  }
  std::ranges::stable_sort(candidates, std::greater{}, [&](Index box) { return scores[box]; });
  std::vector<Index> kept;
  for (const Index box : candidates) {
    if (std::ssize(kept) >= options.most_per_class) break;
    const auto covers = [&](Index better) {
      return boxes[better].intersection_over_union(boxes[box]) > static_cast<float>(options.iou_threshold);
    };
    if (std::ranges::none_of(kept, covers)) kept.push_back(box);
  }
  return kept;
}

std::vector<float> floats_of(const Tensor& x) {
  const std::vector<double> wide = known_elements<double>(suppression_caller, x);
  return {wide.begin(), wide.end()};
}

Tensors apply_suppression(const Call& call) {
  SuppressionOptions options{.most_per_class = integer_of(call, "max_output_boxes_per_class"),
                             .iou_threshold = number_of(call, "iou_threshold"),
                             .centred = flag_of(call, "center_point_box")};
  if (has(call, "score_threshold")) options.score_threshold = number_of(call, "score_threshold");
  return {non_max_suppression(call.inputs[0], call.inputs[1], options)};
}

}  // namespace

Tensor non_max_suppression(const Tensor& boxes, const Tensor& scores, const SuppressionOptions& options) {
  if (scores.rank() != 3 || boxes.shape() != Shape{scores.size(0), scores.size(2), 4}) {
    fail("{}: needs boxes [images, boxes, 4] and scores [images, classes, boxes], not {} and {}", suppression_caller,
         boxes.shape(), scores.shape());
  }
  if (!(options.iou_threshold >= 0 && options.iou_threshold <= 1)) {
    fail("{}: iou_threshold must be from 0 to 1, not {}", suppression_caller, options.iou_threshold);
  }
  const Index classes = scores.size(1);
  const Index count = scores.size(2);
  const std::vector<float> numbers = floats_of(boxes);
  const std::vector<float> all_scores = floats_of(scores);
  std::vector<Box> all_boxes;
  for (std::size_t first = 0; first < numbers.size(); first += 4)
    all_boxes.emplace_back(std::span(numbers).subspan(first, 4), options.centred);
  std::vector<Index> rows;
  for (Index list = 0; list * count < std::ssize(all_scores); ++list) {
    const Index image = list / classes;
    for (const Index box : survivors(std::span(all_boxes).subspan(image * count, count),
                                     std::span(all_scores).subspan(list * count, count), options)) {
      rows.insert(rows.end(), {image, list % classes, box});
    }
  }
  return Tensor::from_values(rows, {rows.size() / 3, 3});
}

std::vector<Operator> suppression_entries() {
  return {
      {.name = "NonMaxSuppression",
       .category = Category::image,
       .help = "The image, class and number of each box that no better one overlaps; the earlier wins a tie",
       .inputs = {{"boxes"}, {"scores"}},
       .outputs = {{"selected_indices"}},
       .attributes = {integer_attribute("max_output_boxes_per_class", "The most to keep for each image and class", 0),
                      number_attribute("iou_threshold", "The most intersection over union that two kept boxes may have",
                                       0),
                      {.name = "score_threshold",
                       .type = AttributeType::number,
                       .help = "Only boxes that score more are considered",
                       .optional = true,
                       .finite = false},
                      flag_attribute("center_point_box",
                                     "Whether a box is (x, y, width, height), and not two corners (y, x, y, x)",
                                     false)},
       .onnx = OnnxForm{.inputs = {"boxes", "scores", "max_output_boxes_per_class", "iou_threshold", "score_threshold"},
                        .attributes = {"center_point_box"}},
       .reads_values = true,
       .apply = apply_suppression}};
}

}  // namespace weft
