// Pooling and its gradients, on one vector of windows at a time.

/// One cell of each of `count` windows that start `step` apart.
template <Index step, class T>
HWY_INLINE Vector<T> load_cells(const T* from, Index count) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (step == 2) {
    const Index span = 2 * count - 1;
    const Vector<T> upper = span > lanes<T> ? load(from + lanes<T>, span - lanes<T>) : splat(T{0});
    return hn::ConcatEven(Tag<T>(), upper, load(from, span));
  }
#endif
  return load(from, count);
}

template <WindowBody::Kind kind, Index step, class T, class Taps>
HWY_INLINE void pool_vector(T* large, T* small, T* choice, Index count, const Taps& taps, bool accumulates) {
  using Kind = WindowBody::Kind;
  const Vector<T> zero = splat(T{0});
  const Vector<T> one = splat(T{1});
  const std::size_t tap_count = taps.size();
  Vector<T> tap_number = zero;
  if constexpr (kind == Kind::spread || kind == Kind::send_chosen) {
    const Vector<T> value = load(small, count);
    const Vector<T> chosen = kind == Kind::spread ? zero : load(choice, count);
    _Pragma("GCC unroll 4") for (std::size_t place = 0; place < tap_count; ++place) {
      const Index tap = taps[place];
      Vector<T> sent = kind == Kind::spread ? value : select(equal(chosen, tap_number), value, zero);
      if (accumulates) sent = add(sent, load(large + tap, count));
      store(sent, large + tap, count);
      tap_number = add(tap_number, one);
    }
  } else if constexpr (kind == Kind::take_chosen) {
    const Vector<T> chosen = load(choice, count);
    Vector<T> value = load_cells<step>(large + taps[0], count);
    _Pragma("GCC unroll 4") for (std::size_t place = 1; place < tap_count; ++place) {
      const Index tap = taps[place];
      tap_number = add(tap_number, one);
      value = select(equal(chosen, tap_number), load_cells<step>(large + tap, count), value);
    }
    store(value, small, count);
  } else if (kind == Kind::maximum && choice == nullptr) {
    // With NaN noted apart, each tap waits for one instruction only.
    Vector<T> value = load_cells<step>(large + taps[0], count);
    auto has_nan = hn::IsNaN(value);
    _Pragma("GCC unroll 4") for (std::size_t place = 1; place < tap_count; ++place) {
      const Index tap = taps[place];
      const Vector<T> next = load_cells<step>(large + tap, count);
      has_nan = hn::Or(has_nan, hn::IsNaN(next));
      value = hn::Max(next, value);
    }
    store(hn::IfThenElse(has_nan, splat(std::numeric_limits<T>::quiet_NaN()), value), small, count);
  } else {
    Vector<T> value = load_cells<step>(large + taps[0], count);
    Vector<T> chosen = zero;
    _Pragma("GCC unroll 4") for (std::size_t place = 1; place < tap_count; ++place) {
      const Index tap = taps[place];
      const Vector<T> next = load_cells<step>(large + tap, count);
      tap_number = add(tap_number, one);
      chosen = select(beats(next, value), tap_number, chosen);
      value = kind == Kind::sum ? add(value, next) : maximum(value, next);
    }
    if constexpr (kind != Kind::choice) store(value, small, count);
    if (kind != Kind::sum && choice != nullptr) store(chosen, choice, count);
  }
}

template <WindowBody::Kind kind, class T, Index step = 1, class Taps>
HWY_NOINLINE void pool_rows(const WindowTask task, const Taps taps) {
  const bool accumulates = task.body->accumulates;
  for (Index row = 0; row < task.rows; ++row) {
    T* large = elements<T>(task.large) + row * task.large_stride;
    T* small = elements<T>(task.small) + row * task.small_stride;
    T* choice = elements<T>(task.choice) + row * task.choice_stride;
    const Index choice_moves = choice == nullptr ? 0 : lanes<T>;
    Index count = task.columns;
    for (; count >= lanes<T>; count -= lanes<T>, large += step * lanes<T>, small += lanes<T>, choice += choice_moves) {
      pool_vector<kind, step>(large, small, choice, lanes<T>, taps, accumulates);
    }
    if (count > 0) pool_vector<kind, step>(large, small, choice, count, taps, accumulates);
  }
}

/// The usual windows keep their taps in registers.
template <WindowBody::Kind kind, class T>
void pool_block(const WindowTask& task) {
  const std::span<const Index> taps = task.body->taps;
  if constexpr (kind != WindowBody::Kind::spread && kind != WindowBody::Kind::send_chosen) {
    if (task.skips_cells) return pool_rows<kind, T, 2>(task, taps);
  }
  if constexpr (sizeof(T) == 4 && lanes<T> >= 8) {
    if (taps.size() == 2) return pool_rows<kind, T>(task, std::array{taps[0], taps[1]});
    if (taps.size() == 4) return pool_rows<kind, T>(task, std::array{taps[0], taps[1], taps[2], taps[3]});
  }
  pool_rows<kind, T>(task, taps);
}

template <class T>
void window(const WindowTask& task) {
  using Kind = WindowBody::Kind;
  switch (task.body->kind) {
    case Kind::sum: return pool_block<Kind::sum, T>(task);
    case Kind::maximum: return pool_block<Kind::maximum, T>(task);
    case Kind::choice: return pool_block<Kind::choice, T>(task);
    case Kind::take_chosen: return pool_block<Kind::take_chosen, T>(task);
    case Kind::spread: return pool_block<Kind::spread, T>(task);
    case Kind::send_chosen: return pool_block<Kind::send_chosen, T>(task);
  }
}
