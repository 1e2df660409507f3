#include "ops/exact_product.h"

#include <cmath>
#include <limits>

#include "core/fail.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"

namespace weft {
namespace {

/// Every whole number up to this one is a value of `type`.
double exact_limit(DType type) {
  return std::ldexp(1,
                    type == DType::float64 ? std::numeric_limits<double>::digits : std::numeric_limits<float>::digits);
}

/// The bits in a digit of each factor.
struct DigitWidths {
  int a = 0;
  int b = 0;
};

/// The widths that take the fewest products, or zeros if even single bits would round.
DigitWidths digit_widths(int a_bits, int b_bits, Index terms, DType type) {
  // A CUDA device may be allowed to cut float32 factors to TF32.
  const int widest = type == DType::float32 ? 11 : 64;
  DigitWidths best;
  Index fewest = std::numeric_limits<Index>::max();
  for (int a = 1; a <= std::min(a_bits, widest); ++a) {
    for (int b = 1; b <= std::min(b_bits, widest); ++b) {
      const double largest = (std::ldexp(1, a) - 1) * (std::ldexp(1, b) - 1) * static_cast<double>(terms);
      const Index products = divide_up(a_bits, a) * divide_up(b_bits, b);
      if (largest >= exact_limit(type) || products >= fewest) continue;
      fewest = products;
      best = {a, b};
    }
  }
  return best;
}

bool fits_float32(const Factor& a, const Factor& b, Index terms) {
  const DigitWidths widths = digit_widths(a.bits, b.bits, terms, DType::float32);
  return widths.a == a.bits && widths.b == b.bits;
}

/// From the lowest up. Each has the sign of its number.
std::vector<Tensor> digits_of(const Factor& factor, int width, DType type) {
  if (width >= factor.bits) return {factor.values.to(type)};
  Tensor rest = factor.values.to(DType::int64);
  const Tensor base = primitive::scalar(std::ldexp(1, width), rest);
  std::vector<Tensor> digits;
  for (int bit = width; bit < factor.bits; bit += width) {
    const Tensor higher = quotient(rest, base);
    digits.push_back((rest - higher * base).to(type));
    rest = higher;
  }
  digits.push_back(rest.to(type));
  return digits;
}

}  // namespace

Tensor exact_product(std::string_view caller, const Factor& a, const Factor& b, Index terms,
                     const std::function<Tensor(const Tensor&, const Tensor&)>& multiply) {
  terms = std::max<Index>(terms, 1);
  const DType type = fits_float32(a, b, terms) ? DType::float32 : widest_type(a.values.device());
  const DigitWidths widths = digit_widths(a.bits, b.bits, terms, type);
  if (widths.a == 0) fail("{}: an exact sum of {} products needs a device with float64", caller, terms);
  const std::vector<Tensor> a_digits = digits_of(a, widths.a, type);
  const std::vector<Tensor> b_digits = digits_of(b, widths.b, type);
  if (a_digits.size() * b_digits.size() == 1) return multiply(a_digits[0], b_digits[0]).to(DType::int64);

  Tensor total;
  for (std::size_t first = 0; first < a_digits.size(); ++first) {
    for (std::size_t second = 0; second < b_digits.size(); ++second) {
      const int shift = static_cast<int>(first) * widths.a + static_cast<int>(second) * widths.b;
      if (shift >= 64) break;
      // Only unsigned numbers are sure to wrap on every device.
      const Tensor part = multiply(a_digits[first], b_digits[second]).to(DType::int64).to(DType::uint64);
      total = shift == 0 ? part : multiply_add(part, primitive::scalar(std::ldexp(1, shift), part), total);
    }
  }
  return total.to(DType::int64);
}

Tensor contract_exactly(std::string_view caller, const Factor& a, std::string_view a_axes, const Factor& b,
                        std::string_view b_axes, std::string_view result_axes) {
  const auto multiply = [&](const Tensor& first, const Tensor& second) {
    return primitive::contract(caller, first, a_axes, second, b_axes, result_axes, true);
  };
  Index terms = 1;
  int longest = -1;
  for (int axis = 0; axis < a.values.rank(); ++axis) {
    if (result_axes.find(a_axes[static_cast<std::size_t>(axis)]) != std::string_view::npos) continue;
    terms *= a.values.size(axis);
    if (longest < 0 || a.values.size(axis) > a.values.size(longest)) longest = axis;
  }
  // A longer sum would leave under six bits for the two digits, so its halves are cheaper.
  const bool is_too_long = static_cast<double>(terms) * 64 > exact_limit(widest_type(a.values.device()));
  // So are a few parts that each fit float32, which is twice as fast as float64.
  constexpr Index most_parts = 32;
  constexpr Index fewest_terms = 256;
  const Index part_terms = std::max(divide_up(terms, most_parts), fewest_terms);
  if (is_too_long || (!fits_float32(a, b, terms) && fits_float32(a, b, part_terms))) {
    const auto twin = static_cast<int>(b_axes.find(a_axes[static_cast<std::size_t>(longest)]));
    const Index size = a.values.size(longest);
    const auto part = [&](Index start, Index stop) {
      return contract_exactly(caller, {a.values.slice(longest, start, stop), a.bits}, a_axes,
                              {b.values.slice(twin, start, stop), b.bits}, b_axes, result_axes)
          .to(DType::uint64);
    };
    if (twin >= 0 && size > 1 && b.values.size(twin) == size)
      return (part(0, size / 2) + part(size / 2, size)).to(DType::int64);
  }
  return exact_product(caller, a, b, terms, multiply);
}

Tensor contract_any(std::string_view caller, const Tensor& a, std::string_view a_axes, const Tensor& b,
                    std::string_view b_axes, std::string_view result_axes) {
  const DType type = promote(a.dtype(), b.dtype());
  if (is_floating(type)) return primitive::contract(caller, a, a_axes, b, b_axes, result_axes);
  return contract_exactly(caller, {a}, a_axes, {b}, b_axes, result_axes).to(type);
}

}  // namespace weft
