#pragma once

#include <iterator>
#include <random>

#include "weft/ops/catalogue.h"

namespace weft::fuzz {

/// Random choices that favour the edges of ranges.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class List>
  auto& pick(List& list) {
    return *std::next(std::begin(list), below(std::size(list)));
  }

  Index integer();
  double number();
  /// Of the attribute's type, but not always in its range.
  AttributeValue value_for(const Attribute& attribute);

 private:
  std::mt19937 engine_;
};

}  // namespace weft::fuzz
