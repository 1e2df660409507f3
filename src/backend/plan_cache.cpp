#include "backend/plan_cache.h"

#include <algorithm>

#include "core/hash.h"

namespace weft {
namespace {

// Far above what a network needs, yet a host that meets endless new shapes stays small.
constexpr std::size_t most_cached_plans = 4096;
constexpr std::size_t most_cached_bytes = std::size_t{64} << 20;
// Roughly what a plan holds for each primitive, beside the tables that it counts itself.
constexpr std::size_t bytes_per_node = 512;

}  // namespace

void PlanCache::look_for(std::span<const ArrayView> operands, const Shape& shape, DType type) {
  const std::size_t room = (operands.size() + 1) * (1 + 2 * max_rank);
  if (signature_.size() < room) signature_.resize(room);
  Index* next = signature_.data();
  Hash hash;
  const auto add = [&](const Shape& sizes, const Shape& strides, DType element_type) {
    *next++ = static_cast<Index>(element_type) * (max_rank + 1) + sizes.rank();
    for (int axis = 0; axis < sizes.rank(); ++axis) {
      *next++ = sizes[axis];
      *next++ = strides[axis];
      hash.add(static_cast<std::uint64_t>(sizes[axis]) + (static_cast<std::uint64_t>(strides[axis]) << 24));
    }
  };
  add(shape, shape, type);
  for (const ArrayView& operand : operands) add(operand.layout->shape, operand.layout->strides, operand.type);
  signature_length_ = next - signature_.data();
  signature_hash_ = hash.value();
}

template <class Kept, class Wanted>
const ReadyProgram* PlanCache::search(const Wanted& work) const {
  const std::uint64_t key = key_of(work);
  // Not `equal_range`, which reads the next entry to find its end.
  for (auto found = entries_.find(key); found != entries_.end() && found->first == key; ++found) {
    const Entry& entry = found->second;
    const Kept* kept = std::get_if<Kept>(&entry.work);
    if (kept != nullptr && entry.signature.size() == signature_length_ &&
        std::equal(entry.signature.begin(), entry.signature.end(), signature_.begin()) && *kept == work) {
      return &entry.ready;
    }
  }
  return nullptr;
}

const ReadyProgram* PlanCache::find(const ir::Primitive& primitive) const { return search<ir::Primitive>(primitive); }

const ReadyProgram* PlanCache::find(std::string_view name) const { return search<std::string>(name); }

const ReadyProgram& PlanCache::add(Work work, const ir::Program& program, std::unique_ptr<Executable> executable) {
  // A plan is quick to make again, so starting afresh costs less than tracking which was used last.
  if (entries_.size() >= most_cached_plans || bytes_ > most_cached_bytes) clear();
  bytes_ += executable->bytes() + program.nodes.size() * bytes_per_node;
  const std::uint64_t key = std::visit([&](const auto& kept) { return key_of(kept); }, work);
  Entry entry{{signature_.data(), signature_.data() + signature_length_}, {std::move(executable)}, std::move(work)};
  for (const ir::NodeId output : program.outputs)
    entry.ready.results.emplace_back(program[output].shape, program[output].type);
  return entries_.emplace(key, std::move(entry))->second.ready;
}

void PlanCache::clear() {
  entries_.clear();
  bytes_ = 0;
}

}  // namespace weft
