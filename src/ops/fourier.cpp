#include "ops/fourier.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

/// The longest transform that is one product. Longer ones cost more arithmetic than the passes that they save.
constexpr Index largest_radix = 32;

/// The numbers e^(2πi·steps(j) / period) for j below `count`, as [2, count] in `like`'s type.
template <class Steps>
Tensor roots_of_unity(Index count, Index period, const Tensor& like, const Steps& steps) {
  std::vector<double> parts(static_cast<std::size_t>(2 * count));
  for (Index place = 0; place < count; ++place) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(steps(place) % period) / static_cast<double>(period);
    parts[static_cast<std::size_t>(place)] = std::cos(angle);
    parts[static_cast<std::size_t>(count + place)] = std::sin(angle);
  }
  if (like.dtype() == DType::float64) return Tensor::from_values(parts, {2, count});
  return Tensor::from_values(std::vector<float>(parts.begin(), parts.end()), {2, count});
}

Tensor real_part(const Tensor& x) { return x.slice(0, 0, 1); }
Tensor imaginary_part(const Tensor& x) { return x.slice(0, 1, 2); }
Tensor times_i(const Tensor& x) { return concatenate({-imaginary_part(x), real_part(x)}); }

/// x [parts, rows, n] times complex `factors` [2, 1, n].
Tensor times(const Tensor& x, const Tensor& factors) {
  const Tensor of_real = real_part(x) * factors;
  return x.size(0) == 1 ? of_real : multiply_add(imaginary_part(x), times_i(factors), of_real);
}

/// Transforms the third axis of x [parts, rows, n, columns] by one product.
Tensor dense_sums(const Tensor& x, int sign) {
  const Index size = x.size(2);
  const Tensor roots = roots_of_unity(size * size, size, x, [&](Index j) { return sign * (j / size) * (j % size); });
  const Tensor matrix = x.size(0) == 1 ? roots : stack({roots, times_i(roots)});
  return primitive::contract("dft", x, "crjm", matrix.reshape({x.size(0), 2, size, size}), "cdkj", "drkm");
}

/// Bluestein's way with a length that has no small factor: jk = (j² + k² − (k − j)²) / 2 makes the transform a
/// convolution, which transforms of a better length can do.
Tensor chirp_sums(const Tensor& x, int sign) {
  const Index size = x.size(2);
  const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(2 * size - 1)));
  const Tensor chirp = roots_of_unity(size, 2 * size, x, [&](Index j) { return sign * j * j; }).unsqueeze(1);
  const Tensor kernel = roots_of_unity(padded, 2 * size, x, [&](Index j) {
    const Index distance = std::min(j, padded - j);
    return -sign * distance * distance;
  });
  const Tensor spectrum = fourier_sums(pad(times(x, chirp), 0, padded - size), -1);
  const Tensor response = fourier_sums(kernel.unsqueeze(1), -1) / padded;
  return times(fourier_sums(times(spectrum, response), 1).slice(2, 0, size), chirp);
}

}  // namespace

Tensor fourier_sums(const Tensor& x, int sign) {
  const Index rows = x.size(1);
  const Index size = x.size(2);
  Index radix = std::min(size, largest_radix);
  while (size % radix != 0) --radix;
  if (radix == 1 && size > 1) return chirp_sums(x, sign);

  // Cooley and Tukey's split: transform down the columns of [radix, rest], turn each element, and then along the rows.
  const Index rest = size / radix;
  Tensor columns = dense_sums(x.reshape({x.size(0), rows, radix, rest}), sign).reshape({2, rows, size});
  if (rest == 1) return columns;
  const Tensor turns = roots_of_unity(size, size, x, [&](Index j) { return sign * (j / rest) * (j % rest); });
  const Tensor sums = fourier_sums(times(columns, turns.unsqueeze(1)).reshape({2, rows * radix, rest}), sign);
  return sums.reshape({2, rows, radix, rest}).transpose().reshape({2, rows, size});
}

}  // namespace weft
