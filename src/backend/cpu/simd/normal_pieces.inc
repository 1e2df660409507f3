// GELU's two curves in float32, for AVX-512, where one instruction looks a coefficient up for all lanes. They take the
// place of the formulas of the same names, which need one and two exponentials.

#if HWY_TARGET == HWY_AVX3

/// Polynomials in the distance from each multiple of `piece_width`, by power and then by piece, highest power first.
/// Each goes through its curve at six Chebyshev points. The sixteenth, from 5.9 on, is zero.
using Pieces = std::array<std::array<float, 16>, 6>;
constexpr double piece_width = 13. / 32;

/// Φ(−x), to within 2.4e-8.
alignas(64) constexpr Pieces normal_tail{{
    {-9.69727e-3F, -6.199801e-3F, 1.2254207e-3F, 5.811275e-3F, 5.1891697e-3F, 2.0080353e-3F, -4.3511653e-4F, -1.1499657e-3F,
     -8.6469244e-4F, -4.2381242e-4F, -1.5432795e-4F, -4.385661e-5F, -9.969845e-6F, -1.8395822e-6F, -2.781116e-7F},
    {-8.189407e-5F, -1.7457277e-2F, -2.2541158e-2F, -1.4554173e-2F, -2.6577928e-3F, 4.74966e-3F, 6.070862e-3F, 4.2159553e-3F,
     2.08972e-3F, 7.974955e-4F, 2.4223536e-4F, 5.9623148e-5F, 1.2023542e-5F, 2.0010496e-6F, 2.762605e-7F},
    {6.6499464e-2F, 5.1119015e-2F, 1.6244233e-2F, -1.5355109e-2F, -2.91312e-2F, -2.6412064e-2F, -1.6844422e-2F, -8.263654e-3F,
     -3.2338093e-3F, -1.0284719e-3F, -2.687732e-4F, -5.8126454e-5F, -1.0453626e-5F, -1.5688497e-6F, -1.9699056e-7F},
    {-3.9637246e-7F, 7.4614e-2F, 1.1650436e-1F, 1.1567832e-1F, 8.6563356e-2F, 5.148843e-2F, 2.4927301e-2F, 9.947663e-3F,
     3.297021e-3F, 9.11983e-4F, 2.1122917e-4F, 4.1062536e-5F, 6.711421e-6F, 9.2348137e-7F, 1.0708413e-7F},
    {-3.9894226e-1F, -3.6734343e-1F, -2.8678668e-1F, -1.8983229e-1F, -1.06538266e-1F, -5.0695058e-2F, -2.0452673e-2F, -6.996148e-3F,
     -2.029048e-3F, -4.9894216e-4F, -1.0402377e-4F, -1.8388215e-5F, -2.75595e-6F, -3.502095e-7F, -3.7731972e-8F},
    {5.0e-1F, 3.4227946e-1F, 2.082524e-1F, 1.1146955e-1F, 5.2081276e-2F, 2.1114817e-2F, 7.394606e-3F, 2.2293008e-3F,
     5.7702546e-4F, 1.2796622e-4F, 2.4275132e-5F, 3.933955e-6F, 5.440565e-7F, 6.4155685e-8F, 6.446124e-9F},
}};

/// GELU's slope at −x, which is Φ(−x) − x·φ(x), to within 6.7e-8.
alignas(64) constexpr Pieces normal_slope{{
    {-5.763569e-2F, -3.0434439e-2F, 2.1128375e-2F, 4.0321082e-2F, 2.0847395e-2F, -3.928101e-3F, -1.1824624e-2F, -7.1735024e-3F,
     -1.48847e-3F, 7.845137e-4F, 8.2984427e-4F, 3.9782154e-4F, 1.2970601e-4F, 3.169321e-5F, 6.0474804e-6F},
    {-6.5351644e-4F, -9.951123e-2F, -1.0742432e-1F, -3.7388418e-2F, 2.8668268e-2F, 4.4015765e-2F, 2.505495e-2F, 4.777e-3F,
     -3.573282e-3F, -3.7545976e-3F, -1.9264593e-3F, -6.845566e-4F, -1.8409542e-4F, -3.8924096e-5F, -6.6050156e-6F},
    {2.6603398e-1F, 1.7582946e-1F, -8.851089e-3F, -1.3259801e-1F, -1.3337608e-1F, -6.6397645e-2F, -7.806319e-3F, 1.4913174e-2F,
     1.4078384e-2F, 7.412146e-3F, 2.788779e-3F, 8.0599176e-4F, 1.848288e-4F, 3.4235254e-5F, 5.1790016e-6F},
    {-3.1618813e-6F, 2.861319e-1F, 3.89099e-1F, 2.9089376e-1F, 1.17681794e-1F, -6.4793155e-3F, -4.839305e-2F, -4.0657803e-2F,
     -2.1639487e-2F, -8.545279e-3F, -2.6418976e-3F, -6.5598503e-4F, -1.3271294e-4F, -2.2075104e-5F, -3.0375018e-6F},
    {-7.978845e-1F, -6.740609e-1F, -3.8424933e-1F, -9.76969e-2F, 6.825107e-2F, 1.07776515e-1F, 8.06123e-2F, 4.2584952e-2F,
     1.7373722e-2F, 5.6720544e-3F, 1.5087501e-3F, 3.3043086e-4F, 5.9984868e-5F, 9.06746e-6F, 1.1450726e-6F},
    {5.0e-1F, 1.9304623e-1F, -2.4761736e-2F, -1.1988855e-1F, -1.2104343e-1F, -8.185954e-2F, -4.2458784e-2F, -1.766599e-2F,
     -6.0173776e-3F, -1.6962903e-3F, -3.9832172e-4F, -7.823868e-5F, -1.2891326e-5F, -1.7854256e-6F, -2.081627e-7F},
}};

/// A curve whose values at x and −x add up to 1, from its pieces for −|x|.
HWY_INLINE Vector<float> mirrored_curve(Vector<float> x, const Pieces& pieces) {
  const Vector<float> size = at_most(abs(x), 15 * piece_width);
  // Adding this rounds to a whole number, and leaves it in the lowest bits.
  const Vector<float> rounder = number(x, 0x1p23);
  const Vector<float> rounded = multiply_add(size, number(x, 1 / piece_width), rounder);
  const Vector<float> rest = multiply_add(subtract(rounded, rounder), number(x, -piece_width), size);
  const auto coefficient = [&](std::size_t place) HWY_ATTR {
    return Vector<float>{_mm512_maskz_permutexvar_ps(0xffff, _mm512_castps_si512(rounded.raw), load(pieces[place].data()).raw)};
  };
  Vector<float> sum = coefficient(0);
  WEFT_UNROLLED for (std::size_t place = 1; place < pieces.size(); ++place) sum = multiply_add(sum, rest, coefficient(place));
  return select(less(number(x, 0), x), subtract(number(x, 1), sum), sum);
}

HWY_INLINE Vector<float> normal_distribution(Vector<float> x) { return mirrored_curve(x, normal_tail); }

HWY_INLINE Vector<float> gelu_gradient(Vector<float> upstream, Vector<float> x) {
  // As in the formula, an infinite x gives NaN.
  return multiply(upstream, multiply_add(x, number(x, 0), mirrored_curve(x, normal_slope)));
}

#endif
