#include "ir/primitive.h"

#include "core/hash.h"
#include "core/overloaded.h"

namespace weft::ir {

bool is_whole_product(const Primitive& primitive) {
  const auto* contract = std::get_if<Contract>(&primitive);
  return contract != nullptr && contract->is_whole;
}

bool is_map(const Primitive& primitive, Function function) {
  const auto* map = std::get_if<Map>(&primitive);
  return map != nullptr && map->function == function;
}

std::optional<Layout> layout_of_view(const Primitive& view, const Layout& operand, const Shape& shape) {
  if (const auto* permute = std::get_if<Permute>(&view)) return operand.permuted(permute->order);
  if (const auto* slice = std::get_if<Slice>(&view)) {
    return operand.sliced(slice->axis, slice->start, shape[slice->axis], slice->step);
  }
  return is<Broadcast>(view) ? operand.broadcast(shape) : operand.reshaped(shape);
}

std::uint64_t hash_of(const Primitive& primitive) {
  Hash hash;
  hash.add(primitive.index());
  // Only attributes that take many values in one program are worth hashing.
  std::visit(Overloaded{[&](const Input& input) { hash.add(input.binding); },
                        [&](const Constant& constant) { hash.add(std::bit_cast<std::uint64_t>(constant.value)); },
                        [&](const Map& map) { hash.add(static_cast<std::uint64_t>(map.function)); },
                        [&](const Slice& slice) { hash.add(slice.start); },
                        [&](const Pad& pad) { hash.add(pad.before); }, [](const auto& /*other*/) {}},
             primitive);
  return hash.value();
}

}  // namespace weft::ir
