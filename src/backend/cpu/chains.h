#pragma once

#include <array>

#include "ir/function.h"

namespace weft::cpu {

/// A sequence of functions that is common enough to be compiled as one loop, which keeps its values in registers.
/// It holds the wiring alone: the arithmetic is the functions' own, so a chain changes the speed and not the result.
struct Chain {
  /// An argument is the number of an earlier link, or comes from memory as one of these.
  static constexpr int run = -1;
  static constexpr int single = -2;
  static constexpr int most_links = 10;

  struct Link {
    Function function;
    std::array<int, 3> arguments;
    /// Whether its result may be needed after the chain.
    bool is_stored = false;
  };
  int length;
  std::array<Link, most_links> links;
};

/// Longer ones come first.
constexpr std::array chains = [] {
  using enum Function;
  constexpr int run = Chain::run;
  constexpr int single = Chain::single;
  constexpr Chain::Link first_moment{moving_average, {run, run, single}, true};
  constexpr Chain::Link second_moment{moving_square_average, {run, run, single}, true};
  constexpr Chain::Link decay{moving_average, {run, single, single}};
  constexpr Chain::Link centre{subtract, {run, single}};
  constexpr Chain::Link gate{sigmoid, {run}, true};
  constexpr Chain::Link sum{add, {run, run}};
  return std::array{
      // A step of a GRU, and of an LSTM. With one row, each function's own loop would mostly be starting and waiting.
      Chain{10,
            {{sum,
              {sigmoid, {0}, true},
              {add, {run, run}, true},
              {multiply, {1, 2}},
              {add, {run, 3}},
              {tanh, {4}, true},
              {subtract, {run, 5}, true},
              sum,
              {sigmoid, {7}, true},
              {multiply_add, {8, 6, 5}, true}}}},
      Chain{8,
            {{gate,
              {tanh, {run}, true},
              {multiply, {0, 1}},
              gate,
              {multiply_add, {3, run, 2}, true},
              {tanh, {4}, true},
              gate,
              {multiply, {6, 5}, true}}}},
      // Adam, and AdamW.
      Chain{4,
            {{first_moment, second_moment, {divide_by_root, {0, 1, single}}, {multiply_add, {2, single, run}, true}}}},
      Chain{3, {{first_moment, second_moment, {divide_by_root, {0, 1, single}, true}}}},
      // Momentum that keeps its last step, with the gradient still to be scaled or not.
      Chain{4, {{{multiply, {run, single}}, decay, {add, {0, 1}, true}, {add, {run, 2}, true}}}},
      Chain{3, {{decay, {add, {run, 0}, true}, {add, {run, 1}, true}}}},
      // Quantization.
      Chain{3, {{{divide, {run, single}}, {round, {0}}, {add, {1, single}, true}}}},
      // Normalization, and its gradient.
      Chain{3, {{centre, {multiply_add, {0, single, single}}, {relu, {1}, true}}}},
      Chain{3, {{centre, {multiply_add, {0, single, single}}, {multiply_add, {run, single, 1}, true}}}},
      Chain{2, {{centre, {multiply_add, {0, single, single}, true}}}},
      Chain{2, {{centre, {multiply, {run, 0}, true}}}},
  };
}();

}  // namespace weft::cpu
