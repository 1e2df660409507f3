#include "compiler/kernel.h"

#include <algorithm>

namespace weft {

WindowBody::WindowBody(Kind what, const ir::Window& window, const Layout& large) : kind(what), taps{0} {
  for (int axis = 0; axis < window.size.rank(); ++axis) {
    const Slide slide = slides.emplace_back(window.size[axis], window.dilation[axis] * large.strides[axis + 2]);
    std::vector<Index> longer;
    for (const Index tap : taps) {
      for (Index step = 0; step < slide.count; ++step) longer.push_back(tap + step * slide.stride);
    }
    taps = std::move(longer);
  }
}

double Kernel::iterations() const {
  double product = 1;
  for (const Index extent : extents) product *= static_cast<double>(extent);
  return product;
}

bool Kernel::can_fault() const {
  const auto* map = std::get_if<MapBody>(&body);
  return map != nullptr ? !map->checks.empty() : std::holds_alternative<IndexedBody>(body);
}

bool Kernel::accumulates() const {
  const auto* product = std::get_if<ProductBody>(&body);
  return product != nullptr && product->accumulates;
}

bool Kernel::is_copy() const {
  const auto* map = std::get_if<MapBody>(&body);
  return map != nullptr && map->instructions.size() == 1 && map->results.size() == 1 && !map->results[0].reduction &&
         map->checks.empty();
}

int Kernel::library_call() const {
  const auto* product = std::get_if<ProductBody>(&body);
  return product != nullptr ? product->library_call : -1;
}

const Access* Kernel::folded_write() const {
  if (const auto* map = std::get_if<MapBody>(&body)) {
    const auto found =
        std::ranges::find_if(map->results, [](const auto& result) { return result.reduction.has_value(); });
    return found == map->results.end() ? nullptr : &writes[found - map->results.begin()];
  }
  const auto* indexed = std::get_if<IndexedBody>(&body);
  return std::holds_alternative<ProductBody>(body) || (indexed != nullptr && indexed->scatters) ? writes.data()
                                                                                                : nullptr;
}

LoopRole Kernel::role_of(int loop) const {
  if (const Access* write = folded_write(); write != nullptr && write->strides[loop] == 0) return LoopRole::term;
  if (!std::holds_alternative<ProductBody>(body)) return LoopRole::batch;
  const bool moves_first = reads[0].strides[loop] != 0;
  if (moves_first == (reads[1].strides[loop] != 0)) return LoopRole::batch;
  return moves_first ? LoopRole::row : LoopRole::column;
}

Index Kernel::turns(LoopRole role) const {
  Index product = 1;
  for (int loop = 0; loop < std::ssize(extents); ++loop) product *= role_of(loop) == role ? extents[loop] : 1;
  return product;
}

MapBody copy_body(DType from, DType to) {
  MapBody body;
  body.instructions.push_back({Instruction::Kind::read, from});
  if (to != from) body.instructions.push_back({Instruction::Kind::cast, to});
  body.results.push_back({static_cast<int>(body.instructions.size()) - 1, std::nullopt});
  return body;
}

Kernel folding_parts(Kernel kernel, Index parts, Index stride, Reduction reduction, DType type) {
  kernel.extents.push_back(parts);
  kernel.reads[0].strides.push_back(stride);
  kernel.writes[0].strides.push_back(0);
  MapBody body = copy_body(type, type);
  body.results[0].reduction = reduction;
  kernel.body = std::move(body);
  return kernel;
}

}  // namespace weft
