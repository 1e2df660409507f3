#pragma once

#include <span>
#include <string>
#include <vector>

#include "weft/shape.h"

namespace weft::printer {

/// A call to the C++ function `kernel_N`.
struct FunctionCall {
  struct Place {
    std::string array;
    Index offset;
  };
  std::size_t function = 0;
  std::vector<Place> arguments{};
  /// It returns a fault's number, or −1.
  bool can_fault = false;
};

/// The calls as statements. Those that repeat at evenly spaced places, as an unrolled loop's do, become a loop again.
std::string print_calls(std::span<const FunctionCall> calls);

}  // namespace weft::printer
