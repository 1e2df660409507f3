// Reductions of a block along its rows or its columns, into a contiguous run.

template <Reduction reduction, class V>
HWY_INLINE V fold(V a, V b) {
  if constexpr (reduction == Reduction::sum) return add(a, b);
  if constexpr (reduction == Reduction::product) return multiply(a, b);
  return reduction == Reduction::maximum ? maximum(a, b) : minimum(a, b);
}

template <class T, Reduction reduction>
HWY_INLINE Vector<T> neutral() {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  if constexpr (reduction == Reduction::sum) return splat(T{0});
  if constexpr (reduction == Reduction::product) return splat(T{1});
  return splat(reduction == Reduction::maximum ? -infinity : infinity);
}

template <class T, Reduction reduction>
HWY_INLINE T fold_lanes(Vector<T> value) {
  const Tag<T> tag;
  if constexpr (reduction == Reduction::sum) return hn::GetLane(hn::SumOfLanes(tag, value));
  if constexpr (reduction == Reduction::product) {
    T factors[lanes<T>];
    store(value, factors);
    for (Index lane = 1; lane < lanes<T>; ++lane) factors[0] *= factors[lane];
    return factors[0];
  }
  if (!hn::AllFalse(tag, hn::IsNaN(value))) return std::numeric_limits<T>::quiet_NaN();
  return hn::GetLane(reduction == Reduction::maximum ? hn::MaxOfLanes(tag, value) : hn::MinOfLanes(tag, value));
}

#if HWY_TARGET != HWY_SCALAR
template <class V>
HWY_INLINE V add_interleaved(V a, V b) {
  const Tag<ElementOf<V>> tag;
  return add(hn::InterleaveLower(tag, a, b), hn::InterleaveUpper(tag, a, b));
}

/// Adds up a vector's 16-byte blocks, and stores the one that is left, or adds it to what is there.
template <class D, class T>
HWY_INLINE void store_block_sum(D tag, hn::Vec<D> value, T* to, bool adds) {
  if constexpr (hn::MaxLanes(D()) * sizeof(T) <= 16) {
    hn::StoreU(adds ? hn::Add(value, hn::LoadU(tag, to)) : value, tag, to);
  } else {
    const hn::Half<D> half;
    store_block_sum(half, hn::Add(hn::LowerHalf(half, value), hn::UpperHalf(half, value)), to, adds);
  }
}
#endif

/// Adds up the lanes of each of four vectors. Interleaving them first shares the steps among them.
template <class T>
HWY_INLINE void store_totals(const Vector<T> (&sums)[4], T* totals, bool adds) {
#if HWY_TARGET == HWY_SCALAR
  for (int column = 0; column < 4; ++column) totals[column] = hn::GetLane(sums[column]) + (adds ? totals[column] : 0);
#else
  const Tag<T> tag;
  if constexpr (sizeof(T) == 4) {
    store_block_sum(tag, add_interleaved(add_interleaved(sums[0], sums[2]), add_interleaved(sums[1], sums[3])), totals, adds);
  } else {
    store_block_sum(tag, add_interleaved(sums[0], sums[1]), totals, adds);
    store_block_sum(tag, add_interleaved(sums[2], sums[3]), totals + 2, adds);
  }
#endif
}

/// Sums four rows at a time, as long as there are so many. Gives the number of rows done.
template <class T>
HWY_INLINE Index sum_rows_in_fours(const BlockTask& task) {
  const Index stride = task.from_strides.row;
  const Index columns = task.columns;
  Index row = 0;
  for (; row + 4 <= task.rows; row += 4) {
    const T* from = elements<T>(task.from) + row * stride;
    Vector<T> sums[4];
    WEFT_UNROLLED for (Index part = 0; part < 4; ++part) sums[part] = splat(T{0});
    for (Index column = 0; column < columns; column += lanes<T>) {
      WEFT_UNROLLED for (Index part = 0; part < 4; ++part) {
        sums[part] = add(sums[part], load(from + part * stride + column, columns - column));
      }
    }
    store_totals(sums, elements<T>(task.to) + row, false);
  }
  return row;
}

// Independent totals hide the latency of each step.
constexpr Index fold_totals = 4;

/// Takes the extremes of a run of whole groups of vectors in the processor's own way, which does not pass NaN on.
/// The sum does, so this gives false if there may be one.
template <class T, Reduction reduction>
HWY_INLINE bool find_extremes(const T* from, Index count, Vector<T>& total) {
  Vector<T> extremes[fold_totals] = {total, total, total, total};
  Vector<T> sums[fold_totals] = {splat(T{0}), splat(T{0}), splat(T{0}), splat(T{0})};
  for (Index at = 0; at < count; at += fold_totals * lanes<T>) {
    WEFT_UNROLLED for (Index part = 0; part < fold_totals; ++part) {
      const Vector<T> next = in_register(load(from + at + part * lanes<T>));
      extremes[part] = reduction == Reduction::maximum ? hn::Max(next, extremes[part]) : hn::Min(next, extremes[part]);
      sums[part] = add(sums[part], next);
    }
  }
  if (!hn::AllFalse(Tag<T>(), hn::IsNaN(add(add(sums[0], sums[1]), add(sums[2], sums[3]))))) return false;
  total = fold<reduction>(fold<reduction>(extremes[0], extremes[1]), fold<reduction>(extremes[2], extremes[3]));
  return true;
}

template <class T, Reduction reduction>
void fold_rows(const BlockTask& task) {
  const Index first = reduction == Reduction::sum ? sum_rows_in_fours<T>(task) : 0;
  const T* from = elements<T>(task.from) + first * task.from_strides.row;
  const Index columns = task.columns;
  const Vector<T> nothing = neutral<T, reduction>();
  for (Index row = first; row < task.rows; ++row, from += task.from_strides.row) {
    Vector<T> total = nothing;
    Index column = 0;
    const Index grouped = columns / (fold_totals * lanes<T>) * (fold_totals * lanes<T>);
    const bool is_long = grouped >= 2 * fold_totals * lanes<T>;
    constexpr bool is_extreme = reduction == Reduction::maximum || reduction == Reduction::minimum;
    if (is_extreme && is_long && find_extremes<T, reduction>(from, grouped, total)) {
      column = grouped;
    } else if (is_long) {
      Vector<T> totals[fold_totals] = {nothing, nothing, nothing, nothing};
      for (; column + fold_totals * lanes<T> <= columns; column += fold_totals * lanes<T>) {
        WEFT_UNROLLED for (Index part = 0; part < fold_totals; ++part) {
          totals[part] = fold<reduction>(totals[part], load(from + column + part * lanes<T>));
        }
      }
      total = fold<reduction>(fold<reduction>(totals[0], totals[1]), fold<reduction>(totals[2], totals[3]));
    }
    for (; column + lanes<T> <= columns; column += lanes<T>) total = fold<reduction>(total, load(from + column));
    if (const Index rest = columns - column; rest > 0) {
      total = fold<reduction>(total, hn::IfThenElse(hn::FirstN(Tag<T>(), rest), load(from + column, rest), nothing));
    }
    elements<T>(task.to)[row] = fold_lanes<T, reduction>(total);
  }
}

template <class T, Reduction reduction>
void fold_columns(const BlockTask& task) {
  const Index stride = task.from_strides.row;
  for (Index column = 0; column < task.columns; column += lanes<T>) {
    const Index count = task.columns - column;
    const T* from = elements<T>(task.from) + column;
    Vector<T> even = neutral<T, reduction>();
    Vector<T> odd = even;
    Index row = 0;
    for (; row + 2 <= task.rows; row += 2) {
      even = fold<reduction>(even, load(from + row * stride, count));
      odd = fold<reduction>(odd, load(from + (row + 1) * stride, count));
    }
    if (row < task.rows) even = fold<reduction>(even, load(from + row * stride, count));
    store(fold<reduction>(even, odd), elements<T>(task.to) + column, count);
  }
}
