#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace weft {

/// Row numbers take 32 bits, which halves the cache that a shuffle roams.
using Rows = std::vector<std::uint32_t>;

/// Fisher-Yates on SplitMix64: unlike `std::shuffle`, it gives the same order with every standard library.
class Shuffler {
 public:
  explicit Shuffler(std::uint64_t seed) : state_(seed) {}

  void shuffle(std::span<std::uint32_t> rows) {
    for (std::size_t left = rows.size(); left > 1; --left) std::swap(rows[left - 1], rows[below(left)]);
  }

  void skip(std::uint64_t draws) { state_ += draws * increment; }

  std::uint64_t next() {
    std::uint64_t bits = state_ += increment;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

  /// A product stands in for a division. Its bias, at most `limit` in 2³², is nothing to a shuffle.
  std::size_t below(std::size_t limit) { return ((next() >> 32) * limit) >> 32; }

  std::uint64_t state_;
};

}  // namespace weft
