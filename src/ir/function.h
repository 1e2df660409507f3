#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft {

// Element-wise functions, as X(name, arity). Operands and result have one type, and a predicate gives 0 or 1 in it.
// Each list ends with formulas over the others, from `relu`, `ordinal` and `is_finite` on: see formulas.inc.

/// Defined on integers as well as floats. Integer division truncates, and by zero gives zero, as does remainder.
#define WEFT_ARITHMETIC_FUNCTIONS(X)                         \
  X(negate, 1)                                               \
  X(abs, 1)                                                  \
  X(add, 2)                                                  \
  X(subtract, 2)                                             \
  X(multiply, 2)                                             \
  X(divide, 2)                                               \
  X(remainder, 2) /* with the sign of the dividend */        \
  X(minimum, 2)   /* NaN if either is, as is maximum */      \
  X(maximum, 2)                                              \
  X(equal, 2)                                                \
  X(not_equal, 2)                                            \
  X(less, 2)                                                 \
  X(less_equal, 2)                                           \
  X(select, 3)       /* (condition, if not zero, if zero) */ \
  X(multiply_add, 3) /* a·b + c */                           \
  X(relu, 1)                                                 \
  X(relu_gradient, 2) /* (upstream, result) */               \
  X(sign, 1)                                                 \
  X(squared_difference, 2)

/// A shift by less than zero, or by the width or more, moves every bit out.
#define WEFT_INTEGER_FUNCTIONS(X)                        \
  X(bit_and, 2)                                          \
  X(bit_or, 2)                                           \
  X(bit_xor, 2)                                          \
  X(bit_count, 1)                                        \
  X(shift_left, 2)                                       \
  X(shift_right, 2) /* a signed number keeps its sign */ \
  X(ordinal, 2)     /* (index, size): from 1 to size, or 0 if it is outside. A negative index counts from the end */

#define WEFT_FLOATING_FUNCTIONS(X)                                                   \
  X(floor, 1)                                                                        \
  X(ceil, 1)                                                                         \
  X(round, 1) /* halves go to the even neighbour */                                  \
  X(sqrt, 1)                                                                         \
  X(exp, 1)                                                                          \
  X(expm1, 1)                                                                        \
  X(log, 1)                                                                          \
  X(log1p, 1)                                                                        \
  X(sin, 1)                                                                          \
  X(cos, 1)                                                                          \
  X(tanh, 1)                                                                         \
  X(erf, 1)                                                                          \
  X(tan, 1)                                                                          \
  X(asin, 1)                                                                         \
  X(acos, 1)                                                                         \
  X(atan, 1)                                                                         \
  X(atan2, 2) /* (y, x) */                                                           \
  X(sinh, 1)                                                                         \
  X(cosh, 1)                                                                         \
  X(asinh, 1)                                                                        \
  X(acosh, 1)                                                                        \
  X(atanh, 1)                                                                        \
  X(power, 2)                                                                        \
  X(is_finite, 1)                                                                    \
  X(sigmoid, 1)                                                                      \
  X(sigmoid_gradient, 2) /* (upstream, result) */                                    \
  X(tanh_gradient, 2)    /* (upstream, result) */                                    \
  X(gelu, 1)                                                                         \
  X(gelu_gradient, 2)         /* (upstream, input) */                                \
  X(moving_average, 3)        /* (average, x, rate): average + rate·(x − average) */ \
  X(moving_square_average, 3) /* the same, of x² */                                  \
  X(divide_by_root, 3)        /* (a, b, epsilon): a / (√b + epsilon) */

#define WEFT_FUNCTIONS(X) WEFT_ARITHMETIC_FUNCTIONS(X) WEFT_INTEGER_FUNCTIONS(X) WEFT_FLOATING_FUNCTIONS(X)

enum class Function : std::uint8_t {
#define WEFT_ENUMERATOR(name, arity) name,
  WEFT_FUNCTIONS(WEFT_ENUMERATOR)
#undef WEFT_ENUMERATOR
};

constexpr std::size_t function_count = static_cast<std::size_t>(Function::divide_by_root) + 1;

std::string_view name_of(Function function);
int arity_of(Function function);
constexpr bool needs_floating(Function function) { return function >= Function::floor; }
constexpr bool needs_integers(Function function) { return function >= Function::bit_and && !needs_floating(function); }
bool is_predicate(Function function);

/// How many elements become one.
enum class Reduction : std::uint8_t { sum, maximum, minimum, product };

/// The function that folds two elements of a reduction into one.
Function folding(Reduction reduction);
/// The reduction of no elements. An infinity becomes an integer type's limit when it is converted.
double identity_of(Reduction reduction);

}  // namespace weft
