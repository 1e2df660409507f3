#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "backend/backend.h"

namespace weft {

/// The plans of a device's eager code, by what they compute and their operands' layouts. Its size is bounded.
class PlanCache {
 public:
  /// A primitive, or the name of a program of several.
  using Work = std::variant<ir::Primitive, std::string>;

  /// Starts a search, among plans for these operands and a result of this shape and type.
  void look_for(std::span<const ArrayView> operands, const Shape& shape, DType type);
  const ReadyProgram* find(const ir::Primitive& primitive) const;
  const ReadyProgram* find(std::string_view name) const;
  /// What the latest search lacked. It may push out all other plans.
  const ReadyProgram& add(Work work, const ir::Program& program, std::unique_ptr<Executable> executable);
  void clear();

 private:
  struct Entry {
    std::vector<Index> signature;
    ReadyProgram ready;
    Work work;
  };

  std::uint64_t key_of(const ir::Primitive& primitive) const { return signature_hash_ ^ ir::hash_of(primitive); }
  std::uint64_t key_of(std::string_view name) const { return signature_hash_ ^ std::hash<std::string_view>{}(name); }
  template <class Kept, class Wanted>
  const ReadyProgram* search(const Wanted& work) const;

  std::unordered_multimap<std::uint64_t, Entry> entries_;
  std::size_t bytes_ = 0;
  /// The types, sizes and strides that are looked for, in one run, since a search costs the cache lines that it reads.
  std::vector<Index> signature_;
  std::size_t signature_length_ = 0;
  std::uint64_t signature_hash_ = 0;
};

}  // namespace weft
