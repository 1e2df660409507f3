#include "ops/box_batches.h"

#include <map>

#include "core/fail.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

// In reads of one channel. Each may take four cells, so a batch of float32 needs about 130 MB.
constexpr double batch_reads = 0x1p22;
constexpr double most_reads = 0x1p28;
// Bounds the lists that the host keeps.
constexpr Index most_boxes = Index{1} << 24;

}  // namespace

Shape pooled_boxes_shape(std::string_view caller, const Shape& x, Index boxes, Index height, Index width) {
  if (x.rank() != 4) fail("{}: input {} must be [N, C, H, W]", caller, x);
  if (std::min(height, width) < 1) fail("{}: the height {} and width {} must be positive", caller, height, width);
  if (boxes > most_boxes) fail("{}: got {} boxes, but takes at most {}", caller, boxes, most_boxes);
  return {boxes, x[1], height, width};
}

Tensor in_box_batches(std::string_view caller, const Shape& shape, const std::vector<Reads>& reads,
                      const BoxBatch& compute) {
  std::map<Reads, std::vector<Index>> alike;
  for (Index box = 0; box < std::ssize(reads); ++box) alike[reads[box]].push_back(box);
  std::vector<Tensor> parts;
  std::vector<Index> places(reads.size());
  Index done = 0;
  for (const auto& [each, boxes] : alike) {
    double cost = 1;
    for (const Index factor : {shape[1], shape[2], shape[3], each[0], each[1]}) {
      cost *= static_cast<double>(std::max<Index>(factor, 1));
    }
    if (cost > most_reads) {
      fail(
          "{}: box {} needs {} by {} reads for each cell of {}, which is over 2^28: use smaller boxes or fewer samples",
          caller, boxes[0], each[0], each[1], shape.from(1));
    }
    const Index step = std::max<Index>(static_cast<Index>(batch_reads / cost), 1);
    for (Index first = 0; first < std::ssize(boxes); first += step) {
      parts.push_back(
          compute({boxes.begin() + first, boxes.begin() + std::min(first + step, std::ssize(boxes))}, each));
    }
    for (const Index box : boxes) places[box] = done++;
  }
  if (parts.empty()) parts.push_back(compute({}, {1, 1}));
  Tensor result = parts.size() == 1 ? parts[0] : concatenate(parts);
  if (alike.size() > 1) result = gather(result, Tensor::from_values(places, {shape[0]}));
  return result.permute({0, 3, 1, 2});
}

}  // namespace weft
