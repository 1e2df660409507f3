// The register-blocked loops behind every matrix product and convolution.

/// Finishes sums of any shape and strides, which come `width` vectors to a row.
template <class T>
HWY_NOINLINE void finish_generally(const ProductTask& task, const Line* columns, Index row_count, Index column_count,
                                   Index width, const T* sums) {
  const ProductBody finish = task.finish;
  const Index result_stride = task.result_stride;
  const Index extra_stride = task.extra_stride;
  for (Index row = 0; row < row_count; ++row) {
    for (Index column = 0; column < column_count; ++column) {
      const Index count = columns[column].lanes;
      T* result = elements<T>(task.result) + task.rows[row].result + columns[column].result;
      const T* extra = elements<T>(task.extra) + task.rows[row].extra + columns[column].extra;
      Vector<T> value = load(sums + (row * width + column) * lanes<T>);
      if (finish.accumulates) value = add(value, load(result, count, result_stride));
      if (finish.adds) value = add(value, load(extra, count, extra_stride));
      if (finish.rectifies) value = relu(value);
      if (finish.gates) value = relu_gradient(value, load(extra, count, extra_stride));
      store(value, result, count, result_stride);
    }
  }
}

/// Replaces each sum by `change(sum, row, column)`.
template <class V, int row_count, int width, class Change>
HWY_INLINE void change_each(V (&sums)[row_count][width], Change change) {
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
    WEFT_UNROLLED for (int column = 0; column < width; ++column) sums[row][column] = change(sums[row][column], row, column);
  }
}

#undef WEFT_EACH_SUM
#define WEFT_EACH_SUM [&](Vector<T> sum, [[maybe_unused]] int row, [[maybe_unused]] int column) __attribute__((always_inline)) HWY_ATTR

/// Finishes sums whose lanes lie side by side in every array, with one branch for each step and none for each vector.
/// The last column has `last_lanes`.
template <class T, int row_count, int width>
HWY_INLINE void finish_vectors(const ProductTask& task, const Line* columns, Vector<T> (&sums)[row_count][width],
                               Index last_lanes) {
  // Copied, because the compiler must assume that a vector store changes anything.
  const ProductBody finish = task.finish;
  const Line* rows = task.rows;
  T* results[width];
  const T* extras[width];
  Index counts[width];
  WEFT_UNROLLED for (int column = 0; column < width; ++column) {
    results[column] = elements<T>(task.result) + columns[column].result;
    extras[column] = elements<T>(task.extra) + columns[column].extra;
    counts[column] = column + 1 == width ? last_lanes : lanes<T>;
  }
  if (finish.adds && task.extra_stride == 0) {
    change_each(sums, WEFT_EACH_SUM { return add(sum, splat(extras[column][rows[row].extra])); });
  } else if (finish.adds) {
    change_each(sums, WEFT_EACH_SUM { return add(sum, load(extras[column] + rows[row].extra, counts[column])); });
  }
  // Positions may overlap, so each sum is stored before the next is read.
  if (finish.accumulates) {
    change_each(sums, WEFT_EACH_SUM {
      T* result = results[column] + rows[row].result;
      sum = add(sum, load(result, counts[column]));
      store(sum, result, counts[column]);
      return sum;
    });
    if (!finish.rectifies && !finish.gates) return;
  }
  if (finish.rectifies) change_each(sums, WEFT_EACH_SUM { return relu(sum); });
  if (finish.gates) {
    change_each(sums, WEFT_EACH_SUM { return relu_gradient(sum, load(extras[column] + rows[row].extra, counts[column])); });
  }
  change_each(sums, WEFT_EACH_SUM {
    store(sum, results[column] + rows[row].result, counts[column]);
    return sum;
  });
}

template <class T, int row_count, int width>
HWY_INLINE void finish_spilled(const ProductTask& task, const Line* columns, Index count, Vector<T> (&sums)[row_count][width]) {
  HWY_ALIGN T spilled[row_count][width][lanes<T>];
  change_each(sums, WEFT_EACH_SUM {
    store(sum, spilled[row][column]);
    return sum;
  });
  finish_generally(task, columns, row_count, count, width, spilled[0][0]);
}

HWY_INLINE bool lanes_are_adjacent(const ProductTask& task) {
  return task.result_stride == 1 && (task.extra_stride == 1 || (task.extra_stride == 0 && !task.finish.gates));
}

/// The last vector of `b` has `last_lanes`.
template <class T, int row_count, int width>
HWY_INLINE void outer_segments(const ProductTask& task, const T* const (&a)[row_count], const T* const (&b)[width],
                               Index last_lanes, Vector<T> (&sums)[row_count][width]) {
  const Index a_step = task.a_step;
  const Index b_step = task.b_step;
  const Segment* segment = task.segments;
  const Segment* const end = segment + task.segment_count;
  do {
    Index in_a = segment->a;
    Index in_b = segment->b;
    Index steps = segment->steps;
    do {
      Vector<T> loaded[width];
      WEFT_UNROLLED for (int column = 0; column < width; ++column) {
        loaded[column] = load(b[column] + in_b, column + 1 == width ? last_lanes : lanes<T>);
      }
      WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
        const Vector<T> factor = splat(a[row][in_a]);
        WEFT_UNROLLED for (int column = 0; column < width; ++column) {
          sums[row][column] = multiply_add(factor, loaded[column], sums[row][column]);
        }
      }
      in_a += a_step;
      in_b += b_step;
      if constexpr (row_count + width > 7) {
        in_a = opaque(in_a);
        in_b = opaque(in_b);
      }
    } while (--steps != 0);
  } while (++segment != end);
}

template <class T>
HWY_INLINE void claim_results(const ProductTask& task, const Line* columns, int row_count, int width) {
  _Pragma("GCC unroll 1") for (int row = 0; row < row_count; ++row) {
    const T* results = elements<T>(task.result) + task.rows[row].result;
    WEFT_UNROLLED for (int column = 0; column < width; ++column) claim_line(results + columns[column].result);
    claim_line(results + columns[width - 1].result + columns[width - 1].lanes - 1);
  }
}

/// Takes the columns `width` vectors at a time, and hands the rest to a narrower loop.
template <class T, int row_count, int width>
void outer_columns(const ProductTask& task, const Line* columns, Index count) {
  const T* a[row_count];
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) a[row] = elements<T>(task.a) + task.rows[row].operand;
  // One vector left over would have too few sums in flight, so two narrower panels share it.
  for (; count >= width && (width <= 2 || count != width + 1); count -= width, columns += width) {
    Vector<T> sums[row_count][width];
    const T* b[width];
    bool is_regular = lanes_are_adjacent(task);
    WEFT_UNROLLED for (int column = 0; column < width; ++column) {
      b[column] = elements<T>(task.b) + columns[column].operand;
      if (column + 1 < width && columns[column].lanes < lanes<T>) is_regular = false;
      WEFT_UNROLLED for (int row = 0; row < row_count; ++row) sums[row][column] = splat(T{0});
    }
    if (task.claims_results) claim_results<T>(task, columns, row_count, width);
    const bool is_short = columns[width - 1].lanes < lanes<T>;
    const Index short_lanes = columns[width - 1].lanes & (lanes<T> - 1);
    if (has_mask_registers && is_short && task.ends_short) {
      outer_segments(task, a, b, short_lanes, sums);
    } else {
      outer_segments(task, a, b, lanes<T>, sums);
    }
    if (!is_regular || (is_short && !has_mask_registers)) {
      finish_spilled<T>(task, columns, width, sums);
    } else if (is_short) {
      finish_vectors<T>(task, columns, sums, short_lanes);
    } else {
      finish_vectors<T>(task, columns, sums, lanes<T>);
    }
  }
  if constexpr (width > 1) {
    if (count > 0) outer_columns<T, row_count, width - 1>(task, columns, count);
  }
}

template <class T, int row_count>
void outer(const ProductTask& task) {
  outer_columns<T, row_count, outer_vectors(row_count, registers)>(task, task.columns, task.column_count);
}

template <bool whole, class T, int row_count>
HWY_INLINE void dot_segment(const ProductTask& task, const Segment& segment, const T* const (&a)[row_count],
                            const T* const (&b)[dot_columns], Vector<T> (&sums)[row_count][dot_columns]) {
  const Index count = whole ? lanes<T> : std::min(segment.lanes, lanes<T> - 1);
  Index in_a = segment.a;
  Index in_b = segment.b;
  Index steps = segment.steps;
  const Index a_step = task.a_step;
  const Index b_step = task.b_step;
  do {
    Vector<T> loaded[row_count];
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) loaded[row] = load(a[row] + in_a, count);
    WEFT_UNROLLED for (int column = 0; column < dot_columns; ++column) {
      const Vector<T> factor = in_register(load(b[column] + in_b, count));
      WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
        sums[row][column] = multiply_add(loaded[row], factor, sums[row][column]);
      }
    }
    in_a = opaque(in_a + a_step);
    in_b = opaque(in_b + b_step);
  } while (--steps != 0);
}

/// Adds up the lanes of each sum, and finishes the first `count` columns.
template <class T, int row_count>
HWY_INLINE void finish_totals(const ProductTask& task, const Line* columns, Index count,
                              const Vector<T> (&sums)[row_count][dot_columns]) {
  const ProductBody finish = task.finish;
  if (count == dot_columns && task.result_stride == 1 && !finish.adds && !finish.rectifies && !finish.gates) {
    T* results = elements<T>(task.result) + columns[0].result;
    const Line* rows = task.rows;
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) store_totals(sums[row], results + rows[row].result, finish.accumulates);
    return;
  }
  T totals[row_count][dot_columns];
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) store_totals(sums[row], totals[row], false);
  _Pragma("GCC unroll 1") for (int row = 0; row < row_count; ++row) {
    T* results = elements<T>(task.result) + task.rows[row].result;
    const T* extras = elements<T>(task.extra) + task.rows[row].extra;
    for (Index column = 0; column < count; ++column) {
      T& result = results[columns[column].result];
      T total = totals[row][column];
      if (finish.accumulates) total += result;
      if (finish.adds) total += extras[columns[column].extra];
      if (finish.rectifies) total = hn::GetLane(relu(splat(total)));
      if (finish.gates) total = hn::GetLane(relu_gradient(splat(total), splat(extras[columns[column].extra])));
      result = total;
    }
  }
}

/// The segments of whole vectors come first. A last group of fewer columns repeats one, and drops its sums.
template <class T, int row_count, bool is_lanewise>
void dot(const ProductTask& task) {
  const T* a[row_count];
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) a[row] = elements<T>(task.a) + task.rows[row].operand;
  for (Index first = 0; first < task.column_count; first += dot_columns) {
    const Line* columns = task.columns + first;
    const Index count = std::min<Index>(dot_columns, task.column_count - first);
    Vector<T> sums[row_count][dot_columns];
    const T* b[dot_columns];
    WEFT_UNROLLED for (int column = 0; column < dot_columns; ++column) {
      b[column] = elements<T>(task.b) + columns[std::min<Index>(column, count - 1)].operand;
      WEFT_UNROLLED for (int row = 0; row < row_count; ++row) sums[row][column] = splat(T{0});
    }
    if (task.claims_results) claim_results<T>(task, columns, row_count, 1);
    const Segment* segment = task.segments;
    const Segment* const end = segment + task.segment_count;
    for (; segment != end && segment->lanes == lanes<T>; ++segment) dot_segment<true>(task, *segment, a, b, sums);
    if constexpr (!is_lanewise) {
      for (; segment != end; ++segment) dot_segment<false>(task, *segment, a, b, sums);
      finish_totals<T>(task, columns, count, sums);
    } else if (count == dot_columns && lanes_are_adjacent(task)) {
      finish_vectors<T>(task, columns, sums, lanes<T>);
    } else {
      finish_spilled<T>(task, columns, count, sums);
    }
  }
}

template <class T, bool is_lanewise, int... row>
std::array<ProductLoop, most_dot_rows> dot_loops(std::integer_sequence<int, row...> /*rows*/) {
  return {dot<T, row + 1, is_lanewise>...};
}
