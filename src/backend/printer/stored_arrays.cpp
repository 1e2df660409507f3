#include "backend/printer/stored_arrays.h"

#include <cstring>

#include "backend/printer/nest.h"

namespace weft::printer {

std::vector<Index> offsets_along(const Kernel& kernel, const Access& operand, const std::vector<int>& loops) {
  std::vector<Index> offsets{0};
  for (const int loop : loops) {
    std::vector<Index> longer;
    for (const Index offset : offsets) {
      for (Index turn = 0; turn < kernel.extents[loop]; ++turn) longer.push_back(offset + turn * operand.strides[loop]);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

StoredArrays::StoredArrays(int input_count, std::vector<Bytes> values)
    : first_binding_(input_count - static_cast<int>(values.size())), values_(std::move(values)) {}

const Bytes* StoredArrays::values_of(const Buffer& buffer) const {
  const bool is_stored = buffer.kind == Buffer::Kind::input && buffer.binding >= first_binding_;
  return is_stored ? &values_[buffer.binding - first_binding_] : nullptr;
}

int StoredArrays::add(const Access& operand, std::span<const Index> offsets, const Plan& plan) {
  const std::size_t size = size_of(plan.buffer_of(operand).type);
  const std::byte* from = values_of(plan.buffer_of(operand))->data();
  Bytes copy(offsets.size() * size);
  for (std::size_t at = 0; at < offsets.size(); ++at) {
    if (offsets[at] != padding) std::memcpy(&copy[at * size], from + (operand.offset + offsets[at]) * size, size);
  }
  values_.push_back(std::move(copy));
  return first_binding_ + static_cast<int>(values_.size()) - 1;
}

int StoredArrays::copy_of(const Access& operand, std::vector<Index> key,
                          const std::function<std::vector<Index>()>& find_offsets, Plan& plan) {
  const auto [known, is_new] = copies_.try_emplace(std::move(key));
  if (!is_new) return known->second;
  const std::vector<Index> offsets = find_offsets();
  return known->second = plan.add_buffer(
             {Buffer::Kind::input, plan.buffer_of(operand).type, std::ssize(offsets), add(operand, offsets, plan)});
}

void StoredArrays::take_over_copies(std::vector<Kernel>& kernels, Plan& plan) {
  std::vector<int> writers(plan.buffers.size());
  for (const Kernel& kernel : kernels) {
    for (const Access& write : kernel.writes) ++writers[write.buffer];
  }
  std::erase_if(kernels, [&](const Kernel& kernel) {
    const auto* map = std::get_if<MapBody>(&kernel.body);
    if (map == nullptr || map->instructions.size() != 1 || kernel.writes.size() != 1 ||
        kernel.folded_write() != nullptr)
      return false;
    const Access& read = kernel.reads[0];
    const Access& write = kernel.writes[0];
    Buffer& copy = plan.buffers[write.buffer];
    const Bytes* values = values_of(plan.buffer_of(read));
    // A broadcast is smaller as it is.
    if (values == nullptr || copy.kind != Buffer::Kind::shared || writers[write.buffer] > 1 ||
        kernel.iterations() * static_cast<double>(size_of(copy.type)) > static_cast<double>(values->size())) {
      return false;
    }
    const std::vector<int> loops = loops_in(kernel, LoopRole::batch);
    const std::vector<Index> from = offsets_along(kernel, read, loops);
    const std::vector<Index> to = offsets_along(kernel, write, loops);
    std::vector<Index> offsets(copy.elements, padding);
    for (std::size_t at = 0; at < to.size(); ++at) offsets[write.offset + to[at]] = from[at];
    copy.binding = add(read, offsets, plan);
    copy.kind = Buffer::Kind::input;
    return true;
  });
}

}  // namespace weft::printer
