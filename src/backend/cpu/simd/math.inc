// The basic floating-point functions on vectors. Highway's are wrong outside their stated ranges (its exp(200) is 0),
// so each is kept inside its range here, and libm takes the rare lanes that are not.

template <class T>
HWY_NOINLINE void mend_lanes(T* values, const T* arguments, const T* is_right, T (*exact)(T)) {
  for (Index lane = 0; lane < lanes<T>; ++lane) {
    if (is_right[lane] == 0) values[lane] = exact(arguments[lane]);
  }
}

/// `fast` where `x` is from `low` to `high`, and `exact(x)` elsewhere.
template <class V, class T = ElementOf<V>>
HWY_INLINE V guarded(V fast, V x, double low, double high, std::type_identity_t<T (*)(T)> exact) {
  const Truth<V> inside{hn::And(hn::Le(number(x, low), x), hn::Le(x, number(x, high)))};
  if (HWY_LIKELY(hn::AllTrue(Tag<T>(), inside.mask))) return fast;
  T values[lanes<T>];
  T arguments[lanes<T>];
  T is_right[lanes<T>];
  store(fast, values);
  store(x, arguments);
  store(as_number(inside), is_right);
  mend_lanes(values, arguments, is_right, exact);
  return load(values);
}

template <class V>
HWY_INLINE V floor(V x) {
  return hn::Floor(x);
}

template <class V>
HWY_INLINE V ceil(V x) {
  return hn::Ceil(x);
}

template <class V>
HWY_INLINE V round(V x) {
  return hn::Round(x);
}

template <class V>
HWY_INLINE V sqrt(V x) {
  return hn::Sqrt(x);
}

/// Highest power first.
template <class V>
HWY_INLINE V polynomial(V x, std::span<const double> coefficients) {
  V sum = number(x, coefficients.front());
  WEFT_UNROLLED for (const double coefficient : coefficients.subspan(1)) {
    sum = multiply_add(sum, x, number(x, coefficient));
  }
  return sum;
}

/// exp(x) as 2^n·(1 + excess), in float32. Activations spend their time here, and this takes half of Highway's.
template <class V>
struct Exponential {
  HWY_INLINE explicit Exponential(V x) {
    // Adding this rounds to a whole number, and leaves it in the lowest bits with the exponent's bias.
    const V rounder = number(x, 0x1.8p23 + 127);
    const V rounded = multiply_add(x, number(x, std::numbers::log2e), rounder);
    n = subtract(rounded, rounder);
    const V rest = multiply_add(n, number(x, approximation::excess_of_short_ln2),
                                multiply_add(n, number(x, -approximation::short_ln2), x));
    // Fitted for |rest| ≤ ln 2 / 2, to a relative error of 1.3e-8.
    constexpr std::array fit{0.00138825146, 0.00836655741, 0.041667201, 0.166665433, 0.499999981};
    excess = multiply_add(multiply(rest, rest), polynomial(rest, fit), rest);
    biased = hn::BitCast(Tag<std::int32_t>(), rounded);
  }

  static HWY_INLINE V power_of_two(Vector<std::int32_t> exponent) { return hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(exponent)); }

  V n, excess;
  Vector<std::int32_t> biased;
};

/// For |x| up to 80.
template <class V, class T = ElementOf<V>>
HWY_INLINE V moderate_expm1(V x) {
  if constexpr (sizeof(T) == 8) {
    return hn::IfThenElse(hn::IsNaN(x), x, hn::Expm1(Tag<T>(), x));
  } else {
    const Exponential parts(x);
    const V scale = parts.power_of_two(parts.biased);
    return multiply_add(scale, parts.excess, subtract(scale, number(x, 1)));
  }
}

template <class V, class T = ElementOf<V>>
HWY_INLINE V exp(V x) {
  if constexpr (sizeof(T) == 8) {
    // At this limit the result has overflowed, and the exponent still fits in two halves.
    return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(Tag<T>(), at_most(x, 720)));
  } else {
    const Exponential parts(at_least(at_most(x, approximation::highest_exponent), approximation::lowest_exponent));
#if HWY_TARGET == HWY_AVX3
    // With a mask of all lanes, because the plain form makes GCC 12 warn of its own header.
    return V{_mm512_maskz_scalef_ps(0xffff, add(parts.excess, number(x, 1)).raw, parts.n.raw)};
#else
    const auto doubly_biased = hn::Add(parts.biased, splat(std::int32_t{127}));
    const auto half = hn::ShiftRight<1>(doubly_biased);
    const V scale = parts.power_of_two(half);
    return multiply(multiply_add(scale, parts.excess, scale), parts.power_of_two(hn::Sub(doubly_biased, half)));
#endif
  }
}

template <class V>
HWY_INLINE V expm1(V x) {
  return guarded(moderate_expm1(at_least(x, -80)), x, -std::numeric_limits<double>::infinity(), 80, std::expm1);
}

template <class V, class T = ElementOf<V>>
HWY_INLINE V log(V x) {
  using Limits = std::numeric_limits<T>;
  return guarded(hn::Log(Tag<T>(), x), x, Limits::min(), Limits::max(), std::log);
}

template <class V, class T = ElementOf<V>>
HWY_INLINE V log1p(V x) {
  return guarded(hn::Log1p(Tag<T>(), x), x, -0.999, std::numeric_limits<T>::max(), std::log1p);
}

// Without a fused multiply-add, the reduction to the first period loses digits much sooner.
constexpr double largest_angle = HWY_NATIVE_FMA ? 39000 : 100;

template <class V>
HWY_INLINE V sin(V x) {
  return guarded(hn::Sin(Tag<ElementOf<V>>(), x), x, -largest_angle, largest_angle, std::sin);
}

template <class V>
HWY_INLINE V cos(V x) {
  return guarded(hn::Cos(Tag<ElementOf<V>>(), x), x, -largest_angle, largest_angle, std::cos);
}

template <class V>
HWY_INLINE V sinh(V x) {
  const V grown = moderate_expm1(at_most(abs(x), 80));
  const V size = multiply(add(grown, divide(grown, add(grown, number(x, 1)))), number(x, 0.5));
  return guarded(hn::CopySign(size, x), x, -80, 80, std::sinh);
}

template <class V>
HWY_INLINE V cosh(V x) {
  const V grown = exp(abs(x));
  return guarded(multiply_add(grown, number(x, 0.5), divide(number(x, 0.5), grown)), x, -80, 80, std::cosh);
}

#define WEFT_INVERSE(name, fast, low, high) \
  template <class V>                        \
  HWY_INLINE V name(V x) { return guarded(hn::fast(Tag<ElementOf<V>>(), x), x, low, high, std::name); }
WEFT_INVERSE(asin, Asin, -1, 1) WEFT_INVERSE(acos, Acos, -1, 1) WEFT_INVERSE(atan, Atan, -1e30, 1e30)
WEFT_INVERSE(asinh, Asinh, -1e8, 1e8) WEFT_INVERSE(acosh, Acosh, 1, 1e8) WEFT_INVERSE(atanh, Atanh, -0.9999, 0.9999)
#undef WEFT_INVERSE

template <class V>
HWY_INLINE V tanh(V x) {
  const V grown = moderate_expm1(at_most(add(abs(x), abs(x)), 2 * approximation::tanh_limit));
  return hn::CopySignToAbs(divide(grown, add(grown, number(x, 2))), x);
}

template <class V, class T = ElementOf<V>>
HWY_INLINE V erf(V x) {
  if constexpr (sizeof(T) == 8) {
    return guarded(x, x, 0, 0, std::erf);
  } else {
    const V size = at_most(abs(x), approximation::erf_limit);
    return hn::CopySign(moderate_expm1(multiply(size, polynomial(size, approximation::erf_rate))), x);
  }
}

template <class V, class T = ElementOf<V>>
HWY_INLINE V lane_by_lane(V a, V b, std::type_identity_t<T (*)(T, T)> exact) {
  T firsts[lanes<T>];
  T seconds[lanes<T>];
  store(a, firsts);
  store(b, seconds);
  for (Index lane = 0; lane < lanes<T>; ++lane) firsts[lane] = exact(firsts[lane], seconds[lane]);
  return load(firsts);
}

template <class V, class T = ElementOf<V>>
HWY_INLINE V atan2(V y, V x) {
  if constexpr (sizeof(T) == 8) return lane_by_lane(y, x, std::atan2);
  const V slope = divide(y, x);
  // Zeros and infinities have rules of their own.
  const auto is_ordinary = hn::And(hn::Le(number(x, 1e-30), abs(slope)), hn::Le(abs(slope), number(x, 1e30)));
  const V turned = hn::Atan(Tag<T>(), slope);
  const V angle = select(less(x, number(x, 0)), add(turned, hn::CopySign(number(x, std::numbers::pi), y)), turned);
  return hn::AllTrue(Tag<T>(), is_ordinary) ? angle : hn::IfThenElse(is_ordinary, angle, lane_by_lane(y, x, std::atan2));
}

// Highway has none of these three, so libm takes every lane.

template <class V>
HWY_INLINE V tan(V x) {
  // No number is from 1 to 0.
  return guarded(x, x, 1, 0, std::tan);
}

template <class V>
HWY_INLINE V power(V base, V exponent) {
  return lane_by_lane(base, exponent, std::pow);
}

template <class V>
HWY_INLINE V remainder(V a, V b) {
  return lane_by_lane(a, b, std::fmod);
}
