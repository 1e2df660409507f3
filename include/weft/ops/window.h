#pragma once

#include "weft/ops/arguments.h"

namespace weft {

/// The cells added to each spatial axis before a window slides over it. Plain integers go on both sides.
class Padding : public Integers {
 public:
  enum class Kind : std::uint8_t { even, uneven, same, same_lower };

  using Integers::Integers;

  /// In ONNX's order: the cells before every axis, and then those after every axis.
  static Padding uneven(const Shape& cells) { return of_kind(Kind::uneven, cells); }
  /// Just enough to give an output of ⌈size / stride⌉. An odd cell goes at the end.
  static Padding same() { return of_kind(Kind::same, {}); }
  /// The same, but an odd cell goes at the start.
  static Padding same_lower() { return of_kind(Kind::same_lower, {}); }

  Kind kind() const { return kind_; }
  bool is_same() const { return kind_ >= Kind::same; }

 private:
  static Padding of_kind(Kind kind, const Shape& cells) {
    Padding padding(cells);
    padding.kind_ = kind;
    return padding;
  }

  Kind kind_ = Kind::even;
};

}  // namespace weft
