#pragma once

#include <array>
#include <optional>
#include <vector>

#include "compiler/plan.h"

// Winograd's rule: a run of m results of a window of r taps takes m + r − 1 products in place of m·r, between
// transforms of the three arrays. It is the same whichever of them is found from the other two.
namespace weft::winograd {

/// The arrays of y = x ⋆ w.
enum Role : std::uint8_t { x, w, y };

/// One axis of a window, cut into patches.
struct Cut {
  /// The loops over the window's places and over its taps.
  int place_loop, tap_loop;
  /// In one patch.
  Index places, taps;

  Index points() const { return places + taps - 1; }
  /// How many of an array's elements a patch covers.
  Index span(Role role) const { return std::array{points(), taps, places}[role]; }
  /// Row-major, with a row for each point: what it takes from each of those elements, or gives to it.
  std::vector<double> matrix(Role role) const;
  auto operator<=>(const Cut&) const = default;
};

struct Choice {
  /// Each role's operand: a read, or 2 for the write.
  std::array<int, 3> operands;
  /// One or two, the outer first.
  std::vector<Cut> cuts;

  bool finds(Role role) const { return operands[role] == 2; }
  template <class AnyKernel>
  auto& operand(AnyKernel& kernel, Role role) const {
    return finds(role) ? kernel.writes[0] : kernel.reads[operands[role]];
  }
};

/// The cheapest way to cut a product, by a rough count of cycles; nothing if it is no convolution, or gains too little.
std::optional<Choice> choose_cuts(const Kernel& kernel, const Machine& machine, const Plan& plan);

}  // namespace weft::winograd
