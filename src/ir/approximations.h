#pragma once

#include <array>
#include <numbers>

// The numbers behind the float32 exp, tanh and erf, which the CPU's vectors and the exported header both compute.
namespace weft::approximation {

/// Beyond these the exponential is zero or has overflowed, and within them its exponent fits in two halves.
constexpr double lowest_exponent = -120, highest_exponent = 100;

/// ln 2 in two parts, the first so short that its products with exponents are exact.
constexpr double short_ln2 = 0.693359375, excess_of_short_ln2 = short_ln2 - std::numbers::ln2;

/// From these on, the functions are 1 to the last bit.
constexpr double tanh_limit = 20, erf_limit = 4;

/// erf(x) = 1 − exp(x·p(x)). This is p, highest power first, fitted up to the limit to a relative error of 3.6e-8 in
/// erf.
constexpr std::array erf_rate{-4.07076372e-05, 0.000380998473, -0.00125174033, -0.000205725055,
                              0.0193217227,    -0.102814413,   -0.636616496,   -1.12837921};

}  // namespace weft::approximation
