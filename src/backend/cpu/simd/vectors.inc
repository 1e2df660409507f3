// Vectors, their partial loads and stores, and the basic arithmetic functions on them.

#undef WEFT_FORMULA
#define WEFT_FORMULA HWY_INLINE
#undef WEFT_UNROLLED
#define WEFT_UNROLLED _Pragma("GCC unroll 16")

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class V>
using ElementOf = hn::TFromV<V>;
template <class T>
constexpr Index lanes = hn::MaxLanes(Tag<T>());

constexpr bool is_x86_vector = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4;
constexpr bool has_mask_registers = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
constexpr int registers = has_mask_registers || HWY_ARCH_ARM_A64 ? 32 : 16;

template <class T>
HWY_INLINE T* elements(std::byte* address) {
  return reinterpret_cast<T*>(address);
}

template <class T>
HWY_INLINE const T* elements(const std::byte* address) {
  return reinterpret_cast<const T*>(address);
}

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(Vector<T> value, T* to) {
  hn::StoreU(value, Tag<T>(), to);
}

/// Copies fewer elements than a vector holds, in pieces of fixed sizes.
template <class T>
HWY_INLINE void copy_few(T* to, const T* from, Index count) {
  WEFT_UNROLLED for (Index piece = lanes<T> / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    std::memcpy(to, from, piece * sizeof(T));
    to += piece;
    from += piece;
  }
}

/// The first `count` lanes, and zeros after them.
template <class T>
HWY_INLINE Vector<T> load(const T* from, Index count) {
  if (count >= lanes<T>) return load(from);
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) {
    return hn::MaskedLoad(hn::FirstN(Tag<T>(), count), Tag<T>(), from);
  } else {
    T padded[lanes<T>]{};
    copy_few(padded, from, count);
    return load(padded);
  }
}

template <class T>
HWY_INLINE void store(Vector<T> value, T* to, Index count) {
  if (count >= lanes<T>) return store(value, to);
  if constexpr (has_mask_registers) {
    hn::BlendedStore(value, hn::FirstN(Tag<T>(), count), Tag<T>(), to);
  } else {
    // AVX2's masked store is slow on AMD processors, and the other sets would rewrite the neighbours.
    T all[lanes<T>];
    store(value, all);
    copy_few(to, all, count);
  }
}

template <class T>
HWY_INLINE Vector<T> load(const T* from, Index count, Index stride) {
  if (stride == 1) return load(from, count);
  if (stride == 0) return splat(*from);
  T gathered[lanes<T>]{};
  for (Index lane = 0; lane < count; ++lane) gathered[lane] = from[lane * stride];
  return load(gathered);
}

template <class T>
HWY_INLINE void store(Vector<T> value, T* to, Index count, Index stride) {
  if (stride == 1) return store(value, to, count);
  T all[lanes<T>];
  store(value, all);
  for (Index lane = 0; lane < count; ++lane) to[lane * stride] = all[lane];
}

/// Stops GCC from loading a vector again for each use of it, which makes the loads the bottleneck.
template <class V>
HWY_INLINE V in_register(V value) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4 && !HWY_COMPILER_MSVC
  asm("" : "+v"(value.raw));
#endif
  return value;
}

/// Stops GCC from turning an offset that many arrays share into pointers and differences, which take more instructions.
HWY_INLINE Index opaque(Index offset) {
#if HWY_ARCH_X86 && !HWY_COMPILER_MSVC
  asm("" : "+r"(offset));
#endif
  return offset;
}

/// Also stops GCC from working a value out early, for several branches at once, and then spilling it.
template <class Word>
HWY_INLINE Word made_here(Word word) {
#if !HWY_COMPILER_MSVC
  asm volatile("" : "+r"(word));
#endif
  return word;
}

/// A predicate's lanes. It stays a mask for `select`, and becomes 0 or 1 where a number is needed.
template <class V>
struct Truth {
  hn::Mask<Tag<ElementOf<V>>> mask;
};

template <class V>
HWY_INLINE V number(V /*like*/, double value) {
  return splat(static_cast<ElementOf<V>>(value));
}

template <class V>
HWY_INLINE V smallest_normal(V /*like*/) {
  return splat(std::numeric_limits<ElementOf<V>>::min());
}

template <class V>
HWY_INLINE V as_number(V value) {
  return value;
}

template <class V>
HWY_INLINE V as_number(Truth<V> truth) {
  return hn::IfThenElseZero(truth.mask, splat(ElementOf<V>{1}));
}

template <class V>
HWY_INLINE V negate(V x) {
  return hn::Neg(x);
}

template <class V>
HWY_INLINE V abs(V x) {
  return hn::Abs(x);
}

template <class V>
HWY_INLINE V add(V a, V b) {
  return hn::Add(a, b);
}

template <class V>
HWY_INLINE V subtract(V a, V b) {
  return hn::Sub(a, b);
}

template <class V>
HWY_INLINE V multiply(V a, V b) {
  return hn::Mul(a, b);
}

template <class V>
HWY_INLINE V divide(V a, V b) {
#if HWY_TARGET == HWY_EMU128
  // Highway's emulated division by zero gives zero.
  for (Index lane = 0; lane < lanes<ElementOf<V>>; ++lane) a.raw[lane] /= b.raw[lane];
  return a;
#else
  return hn::Div(a, b);
#endif
}

template <class V>
HWY_INLINE V multiply_add(V a, V b, V c) {
  return hn::MulAdd(a, b, c);
}

template <class V>
HWY_INLINE Truth<V> equal(V a, V b) {
  return {hn::Eq(a, b)};
}

/// Not Highway's `Ne`, which is false for NaN on some instruction sets.
template <class V>
HWY_INLINE Truth<V> not_equal(V a, V b) {
  return {hn::Not(hn::Eq(a, b))};
}

template <class V>
HWY_INLINE Truth<V> less(V a, V b) {
  return {hn::Lt(a, b)};
}

template <class V>
HWY_INLINE Truth<V> less_equal(V a, V b) {
  return {hn::Le(a, b)};
}

template <class V>
HWY_INLINE V select(Truth<V> condition, V a, V b) {
  return hn::IfThenElse(condition.mask, a, b);
}

template <class V>
HWY_INLINE V select(V condition, V a, V b) {
  return select(equal(condition, number(a, 0)), b, a);
}

/// Whether `challenger` takes over as the maximum: if it is greater, or NaN.
template <class V>
HWY_INLINE Truth<V> beats(V challenger, V best) {
  return {hn::Or(hn::Lt(best, challenger), hn::IsNaN(challenger))};
}

template <class V>
HWY_INLINE V maximum(V a, V b) {
  return select(beats(b, a), b, a);
}

template <class V>
HWY_INLINE V minimum(V a, V b) {
  return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(b)), b, a);
}

// These two pass NaN on. x86's own instructions do so for their second operand.

template <class V>
HWY_INLINE V at_most(V x, double limit) {
  if constexpr (is_x86_vector) return hn::Min(number(x, limit), x);
  return select(less(number(x, limit), x), number(x, limit), x);
}

template <class V>
HWY_INLINE V at_least(V x, double limit) {
  if constexpr (is_x86_vector) return hn::Max(number(x, limit), x);
  return select(less(x, number(x, limit)), number(x, limit), x);
}
