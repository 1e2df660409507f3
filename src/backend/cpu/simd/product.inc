// The register-blocked loops behind every matrix product and convolution.

/// Finishes sums of any shape and strides, which come `width` vectors to a row.
template <class T>
HWY_NOINLINE void finish_generally(const ProductTask& task, const Line* rows, const Line* columns, Index row_count,
                                   Index column_count, Index width, const T* sums) {
  const ProductBody finish = task.finish;
  const Index result_stride = task.result_stride;
  const Index extra_stride = task.extra_stride;
  for (Index row = 0; row < row_count; ++row) {
    for (Index column = 0; column < column_count; ++column) {
      const Index count = columns[column].lanes;
      T* result = elements<T>(task.result) + rows[row].result + columns[column].result;
      const T* extra = elements<T>(task.extra) + rows[row].extra + columns[column].extra;
      Vector<T> value = load(sums + (row * width + column) * lanes<T>);
      if (finish.accumulates) value = add(value, load(result, count, result_stride));
      if (finish.adds) value = add(value, load(extra, count, extra_stride));
      if (finish.rectifies) value = relu(value);
      if (finish.gates) value = relu_gradient(value, load(extra, count, extra_stride));
      store(value, result, count, result_stride);
    }
  }
}

/// Which lanes of a panel's vectors are columns: all, or with `is_masked` as many as each says.
template <class T, int width, bool is_masked>
class PanelLanes {
 public:
  HWY_INLINE explicit PanelLanes(const Line* columns) {
    WEFT_UNROLLED for (int column = 0; is_masked && column < width; ++column) masks_[column] = hn::FirstN(Tag<T>(), columns[column].lanes);
  }
  HWY_INLINE Vector<T> read(const T* from, int column) const {
    if constexpr (is_masked) return hn::MaskedLoad(masks_[column], Tag<T>(), from);
    return load(from);
  }
  HWY_INLINE void write(Vector<T> value, T* to, int column) const {
    if constexpr (is_masked) return hn::BlendedStore(value, masks_[column], Tag<T>(), to);
    store(value, to);
  }

 private:
  hn::Mask<Tag<T>> masks_[width];
};

/// Replaces each sum by `change(sum, its place in the array, column)`. An address is a column's pointer and a row's
/// offset, both in registers.
template <Index Line::* offset, class T, int row_count, int width, class Change>
HWY_INLINE void change_each(Vector<T> (&sums)[row_count][width], T* array, const Line* rows, const Line* columns, Change change) {
  T* starts[width];
  WEFT_UNROLLED for (int column = 0; column < width; ++column) starts[column] = made_here(array + columns[column].*offset);
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
    const Index at = made_here(rows[row].*offset);
    WEFT_UNROLLED for (int column = 0; column < width; ++column) sums[row][column] = change(sums[row][column], starts[column] + at, column);
  }
}

#undef WEFT_EACH_SUM
#define WEFT_EACH_SUM [&](Vector<T> sum, T* place, [[maybe_unused]] int column) __attribute__((always_inline)) HWY_ATTR

/// Finishes sums whose lanes lie side by side in every array, with one branch for each step and none for each vector.
template <class T, int row_count, int width, bool is_masked>
HWY_INLINE void finish_vectors(const ProductTask& task, const Line* rows, const Line* columns,
                               Vector<T> (&sums)[row_count][width], const PanelLanes<T, width, is_masked>& used) {
  const auto with_extra = [&](auto change) __attribute__((always_inline)) HWY_ATTR {
    change_each<&Line::extra>(sums, const_cast<T*>(elements<T>(task.extra)), rows, columns, change);
  };
  const auto with_result = [&](auto change) __attribute__((always_inline)) HWY_ATTR {
    change_each<&Line::result>(sums, elements<T>(task.result), rows, columns, change);
  };
  if (task.finish.adds && task.extra_stride == 0) {
    with_extra(WEFT_EACH_SUM { return add(sum, splat(*place)); });
  } else if (task.finish.adds) {
    with_extra(WEFT_EACH_SUM { return add(sum, used.read(place, column)); });
  }
  // Positions may overlap, so each sum is stored before the next is read.
  if (task.finish.accumulates) {
    with_result(WEFT_EACH_SUM {
      sum = add(sum, used.read(place, column));
      used.write(sum, place, column);
      return sum;
    });
    if (!task.finish.rectifies && !task.finish.gates) return;
  }
  if (task.finish.rectifies) {
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
      WEFT_UNROLLED for (int column = 0; column < width; ++column) sums[row][column] = relu(sums[row][column]);
    }
  }
  if (task.finish.gates) with_extra(WEFT_EACH_SUM { return relu_gradient(sum, used.read(place, column)); });
  with_result(WEFT_EACH_SUM {
    used.write(sum, place, column);
    return sum;
  });
}

template <class T, int row_count, int width>
HWY_INLINE void finish_spilled(const ProductTask& task, const Line* rows, const Line* columns, Index count,
                               const Vector<T> (&sums)[row_count][width], Index used_rows = row_count) {
  HWY_ALIGN T spilled[row_count][width][lanes<T>];
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
    WEFT_UNROLLED for (int column = 0; column < width; ++column) store(sums[row][column], spilled[row][column]);
  }
  finish_generally(task, rows, columns, used_rows, count, width, spilled[0][0]);
}

template <class T, int row_count, int width, bool is_masked>
HWY_INLINE void outer_segments(const ProductTask& task, const T* const (&a)[row_count], const T* const (&b)[width],
                               const PanelLanes<T, width, is_masked>& used, Vector<T> (&sums)[row_count][width]) {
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
      WEFT_UNROLLED for (int column = 0; column < width; ++column) loaded[column] = used.read(b[column] + in_b, column);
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
HWY_INLINE void claim_results(const ProductTask& task, const Line* rows, const Line* columns, int row_count, int width) {
  _Pragma("GCC unroll 1") for (int row = 0; row < row_count; ++row) {
    const T* results = elements<T>(task.result) + rows[row].result;
    WEFT_UNROLLED for (int column = 0; column < width; ++column) claim_line(results + columns[column].result);
    claim_line(results + columns[width - 1].result + columns[width - 1].lanes - 1);
  }
}

/// One tile of rows against one panel of columns.
template <class T, int row_count, int width>
HWY_INLINE void outer_block(const ProductTask& task, const T* const (&a)[row_count], const Line* rows, const Line* columns) {
  if (task.claims_results) claim_results<T>(task, rows, columns, row_count, width);
  Vector<T> sums[row_count][width];
  if (task.starts_from_extra) {
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) sums[row][0] = splat(elements<T>(task.extra)[rows[row].extra]);
  } else {
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) sums[row][0] = splat(T{0});
  }
  const T* b[width];
  Index used_lanes = 0;
  WEFT_UNROLLED for (int column = 0; column < width; ++column) {
    b[column] = elements<T>(task.b) + columns[column].operand;
    used_lanes += columns[column].lanes;
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) sums[row][column] = in_register(sums[row][0]);
  }
  const bool is_whole = used_lanes == width * lanes<T>;
  if constexpr (has_mask_registers) {
    if (!is_whole) {
      const PanelLanes<T, width, true> used(columns);
      outer_segments(task, a, b, used, sums);
      if (!task.has_adjacent_lanes) return finish_spilled<T>(task, rows, columns, width, sums);
      return finish_vectors(task, rows, columns, sums, used);
    }
  }
  const PanelLanes<T, width, false> all(columns);
  outer_segments(task, a, b, all, sums);
  if (!is_whole || !task.has_adjacent_lanes) return finish_spilled<T>(task, rows, columns, width, sums);
  finish_vectors(task, rows, columns, sums, all);
}

template <class T, int row_count, int width>
HWY_NOINLINE void outer_panels(const ProductTask& task, const Line* first, const Line* end) {
  for (const Line* rows = task.rows; rows != task.rows + task.tile_count * row_count; rows += row_count) {
    const T* a[row_count];
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) a[row] = elements<T>(task.a) + rows[row].operand;
    for (const Line* columns = first; columns != end; columns += width) outer_block<T, row_count, width>(task, a, rows, columns);
  }
}

/// Takes the columns `width` vectors at a time, and hands the rest to a narrower loop.
template <class T, int row_count, int width>
HWY_INLINE void outer_columns(const ProductTask& task, const Line* columns, Index count) {
  Index taken = count / width * width;
  // One vector left over would have too few sums in flight, so two narrower panels share it.
  if (width > 2 && taken > 0 && count == taken + 1) taken -= width;
  if (taken > 0) outer_panels<T, row_count, width>(task, columns, columns + taken);
  if constexpr (width > 1) {
    if (count > taken) outer_columns<T, row_count, width - 1>(task, columns + taken, count - taken);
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
HWY_INLINE void finish_totals(const ProductTask& task, const Line* rows, const Line* columns, Index count,
                              const Vector<T> (&sums)[row_count][dot_columns]) {
  const ProductBody finish = task.finish;
  if (count == dot_columns && task.result_stride == 1 && !finish.adds && !finish.rectifies && !finish.gates) {
    T* results = elements<T>(task.result) + columns[0].result;
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) store_totals(sums[row], results + rows[row].result, finish.accumulates);
    return;
  }
  T totals[row_count][dot_columns];
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) store_totals(sums[row], totals[row], false);
  _Pragma("GCC unroll 1") for (int row = 0; row < row_count; ++row) {
    T* results = elements<T>(task.result) + rows[row].result;
    const T* extras = elements<T>(task.extra) + rows[row].extra;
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
HWY_INLINE void dot_tile(const ProductTask& task, const Line* rows) {
  const T* a[row_count];
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) a[row] = elements<T>(task.a) + rows[row].operand;
  for (Index first = 0; first < task.column_count; first += dot_columns) {
    const Line* columns = task.columns + first;
    const Index count = std::min<Index>(dot_columns, task.column_count - first);
    Vector<T> sums[row_count][dot_columns];
    const T* b[dot_columns];
    WEFT_UNROLLED for (int column = 0; column < dot_columns; ++column) {
      b[column] = elements<T>(task.b) + columns[std::min<Index>(column, count - 1)].operand;
      WEFT_UNROLLED for (int row = 0; row < row_count; ++row) sums[row][column] = splat(T{0});
    }
    if (task.claims_results) claim_results<T>(task, rows, columns, row_count, 1);
    const Segment* segment = task.segments;
    const Segment* const end = segment + task.segment_count;
    for (; segment != end && segment->lanes == lanes<T>; ++segment) dot_segment<true>(task, *segment, a, b, sums);
    if constexpr (!is_lanewise) {
      for (; segment != end; ++segment) dot_segment<false>(task, *segment, a, b, sums);
      finish_totals<T>(task, rows, columns, count, sums);
    } else if (count == dot_columns && task.has_adjacent_lanes) {
      finish_vectors(task, rows, columns, sums, PanelLanes<T, dot_columns, false>(columns));
    } else {
      finish_spilled<T>(task, rows, columns, count, sums);
    }
  }
}

template <class T, int row_count, bool is_lanewise>
void dot(const ProductTask& task) {
  for (Index tile = 0; tile < task.tile_count; ++tile) dot_tile<T, row_count, is_lanewise>(task, task.rows + tile * row_count);
}

template <class T, bool is_lanewise, int... row>
std::array<ProductLoop, most_dot_rows> dot_loops(std::integer_sequence<int, row...> /*rows*/) {
  return {dot<T, row + 1, is_lanewise>...};
}
