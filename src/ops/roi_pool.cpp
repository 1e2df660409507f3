#include <cmath>

#include "core/fail.h"
#include "ops/box_batches.h"
#include "ops/entry.h"
#include "ops/sampler.h"
#include "tensor/known_values.h"
#include "weft/ops/reduction.h"
#include "weft/ops/regions.h"

namespace weft {
namespace {

constexpr std::string_view pool_caller = "max_roi_pool";
constexpr Index box_numbers = 5;
// Keeps the host's work on each box small.
constexpr Index most_region_parts = Index{1} << 16;

/// One side of a box, cut into parts that may overlap. It counts in float32, whose rounding decides the parts' edges in
/// other runtimes too.
class RegionSide {
 public:
  RegionSide(double from, double to, double scale, Index parts, Index size)
      : start_(std::round(static_cast<float>(from * scale))),
        step_(std::max(std::round(static_cast<float>(to * scale)) - start_ + 1, 1.0F) / static_cast<float>(parts)),
        parts_(parts),
        size_(size) {
    if (!std::isfinite(start_) || !std::isfinite(step_)) {
      fail("{}: a box runs from {} to {}, but must be finite when scaled by {}", pool_caller, from, to, scale);
    }
  }

  Index widest_part() const {
    Index widest = 1;
    for (Index part = 0; part < parts_; ++part) widest = std::max(widest, end_of(part) - start_of(part));
    return widest;
  }

  /// Writes each part's first cell, and `stride` further on its second, and so on. A short part repeats its last, and
  /// an empty one reads the sampler's fill.
  void list_cells(Index count, Index stride, Index* cells) const {
    for (Index part = 0; part < parts_; ++part) {
      const Index start = start_of(part);
      const Index end = end_of(part);
      for (Index number = 0; number < count; ++number)
        cells[number * stride + part] = start < end ? std::min(start + number, end - 1) : size_;
    }
  }

 private:
  Index inside(float cell) const { return static_cast<Index>(std::clamp<double>(cell, 0, static_cast<double>(size_))); }
  Index start_of(Index part) const { return inside(start_ + std::floor(static_cast<float>(part) * step_)); }
  Index end_of(Index part) const { return inside(start_ + std::ceil(static_cast<float>(part + 1) * step_)); }

  float start_;
  float step_;
  Index parts_;
  Index size_;
};

/// Small boxes go in one batch, since repeated cells change no maximum and cost less than more batches would.
void even_out_if_few(std::vector<Reads>& reads, const Shape& shape) {
  constexpr Index few_reads = 1 << 15;
  Reads most{1, 1};
  for (const Reads& each : reads) most = {std::max(most[0], each[0]), std::max(most[1], each[1])};
  if (shape.elements() <= few_reads / most[0] / most[1]) std::ranges::fill(reads, most);
}

Tensors apply_max_roi_pool(const Call& call) {
  const Shape size = list_of(call, "pooled_shape");
  if (size.rank() != 2) fail("MaxRoiPool: pooled_shape {} must be a height and a width", size);
  return {max_roi_pool(call.inputs[0], call.inputs[1], size[0], size[1], number_of(call, "spatial_scale"))};
}

}  // namespace

Tensor max_roi_pool(const Tensor& x, const Tensor& boxes, Index height, Index width, double scale) {
  if (boxes.rank() != 2 || boxes.size(1) != box_numbers) {
    fail("{}: boxes {} must be [R, 5], each an image's number and then x1, y1, x2, y2", pool_caller, boxes.shape());
  }
  const Shape shape = pooled_boxes_shape(pool_caller, x.shape(), boxes.size(0), height, width);
  if (std::max(height, width) > most_region_parts)
    fail("{}: the height {} and width {} may be at most {}", pool_caller, height, width, most_region_parts);
  const std::vector<double> numbers = known_elements<double>(pool_caller, boxes);
  std::vector<std::array<RegionSide, 2>> sides;
  std::vector<Reads> reads;
  for (Index box = 0; box < shape[0]; ++box) {
    const auto row = std::span(numbers).subspan(box * box_numbers, box_numbers);
    if (!(row[0] >= 0 && row[0] < static_cast<double>(x.size(0)))) {
      fail("{}: box {} names image {}, which input {} lacks", pool_caller, box, row[0], x.shape());
    }
    sides.push_back(
        {RegionSide(row[2], row[4], scale, height, x.size(2)), RegionSide(row[1], row[3], scale, width, x.size(3))});
    reads.push_back({sides.back()[0].widest_part(), sides.back()[1].widest_part()});
  }
  even_out_if_few(reads, shape);
  const Sampler sampler(x);
  return in_box_batches(pool_caller, shape, reads, [&](const std::vector<Index>& chosen, Reads each) {
    std::vector<Index> images;
    std::array<std::vector<Index>, 2> cells;
    for (const Index box : chosen) images.push_back(static_cast<Index>(numbers[box * box_numbers]));
    const Index rows = std::ssize(chosen);
    for (const int axis : {0, 1}) {
      const Index parts = shape[2 + axis];
      cells[axis].resize(each[axis] * rows * parts);
      for (Index row = 0; row < rows; ++row)
        sides[chosen[row]][axis].list_cells(each[axis], rows * parts, &cells[axis][row * parts]);
    }
    // With a part's cells outermost, the maximum is one of long runs.
    const std::array taps{Taps{Tensor::from_values(cells[0], {1, each[0], 1, rows, height, 1})},
                          Taps{Tensor::from_values(cells[1], {1, 1, each[1], rows, 1, width})}};
    return max(sampler(Tensor::from_values(images, {1, 1, rows, 1, 1}), taps), {0, 1});
  });
}

std::vector<Operator> roi_pool_entries() {
  return {
      {.name = "MaxRoiPool",
       .category = Category::image,
       .help =
           "The maximum of each part of boxes (image, x1, y1, x2, y2), rounded to whole cells; an empty part gives 0",
       .inputs = {{"x"}, {"rois"}},
       .attributes = {required(integers_attribute("pooled_shape", "The rows and columns of each box's result", 1)),
                      number_attribute("spatial_scale", "What the boxes are multiplied by", 1)},
       .onnx = OnnxForm{.attributes = {"pooled_shape", "spatial_scale"}},
       .reads_values = true,
       .apply = apply_max_roi_pool}};
}

}  // namespace weft
