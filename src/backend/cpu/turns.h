#pragma once

#include <array>
#include <cstddef>

#include "ir/function.h"

// A sequence keeps a block of one value in the processor's registers, and applies one function after another to it.
// Unlike a chain it can be any list of these turns, at the price of a jump for each.
namespace weft::cpu {

/// Enough to hide the jump, and half of AVX2's registers.
constexpr int sequence_vectors = 8;

/// A function, which of its arguments is the value in the registers, and which of the others are single elements.
struct TurnForm {
  Function function{};
  int held = 0;
  unsigned repeats = 0;
  bool operator==(const TurnForm&) const = default;
};

constexpr int turn_form_count = 90;
constexpr std::array<TurnForm, turn_form_count> turn_forms = [] {
  using enum Function;
  std::array<TurnForm, turn_form_count> forms{};
  std::size_t count = 0;
  const auto add_forms = [&](int arity, std::initializer_list<Function> functions) {
    for (const Function function : functions) {
      for (int held = 0; held < arity; ++held) {
        for (unsigned repeats = 0; repeats < 1U << arity; ++repeats) {
          if ((repeats >> held & 1U) == 0) forms.at(count++) = {function, held, repeats};
        }
      }
    }
  };
  add_forms(1, {negate, abs, relu, round, floor, sqrt, exp, sigmoid, tanh, is_finite});
  add_forms(2, {add, subtract, multiply, divide, minimum, maximum, equal, not_equal, less, less_equal,
                squared_difference, relu_gradient, sigmoid_gradient, tanh_gradient});
  add_forms(3, {select, multiply_add});
  return forms;
}();

/// All but `form` and the other arguments may be null.
struct Turn {
  /// Its place in `turn_forms`.
  int form;
  /// What replaces the value first, where the value goes afterwards, and a run to fetch into the cache meanwhile.
  const std::byte* start;
  std::byte* result;
  const std::byte* upcoming;
  std::array<const std::byte*, 3> arguments;
};

}  // namespace weft::cpu
