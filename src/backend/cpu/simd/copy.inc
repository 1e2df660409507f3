// Copies of blocks, with any strides.

#if HWY_TARGET != HWY_SCALAR
/// The same 16 bytes of every `step`th row, side by side.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D tag, const T* const* rows, Index step, Index column) {
  if constexpr (hn::MaxLanes(D()) * sizeof(T) <= 16) {
    return hn::LoadU(tag, rows[0] + column);
  } else {
    const hn::Half<D> half;
    constexpr Index blocks = hn::MaxLanes(hn::Half<D>()) * sizeof(T) / 16;
    return hn::Combine(tag, load_blocks(half, rows + blocks * step, step, column),
                       load_blocks(half, rows, step, column));
  }
}
#endif

/// Transposes 16 bytes of each of a vector's worth of rows. Shuffles within 16-byte blocks are the cheap ones on
/// every instruction set, so the loads do the rest.
template <class T>
HWY_INLINE void transpose_block(T* to, Index stride, const T* const* rows, Index column, [[maybe_unused]] Index row_count) {
#if HWY_TARGET == HWY_SCALAR
  for (Index place = 0; place < Index{16 / sizeof(T)}; ++place) to[place * stride] = rows[0][column + place];
#else
  const Tag<T> tag;
  constexpr Index side = 16 / sizeof(T);
  Vector<T> blocks[side];
  WEFT_UNROLLED for (Index row = 0; row < side; ++row) blocks[row] = load_blocks(tag, rows + row, side, column);
  WEFT_UNROLLED for (Index round = 1; round < side; round *= 2) {
    Vector<T> mixed[side];
    WEFT_UNROLLED for (Index pair = 0; pair < side / 2; ++pair) {
      mixed[2 * pair] = hn::InterleaveLower(tag, blocks[pair], blocks[pair + side / 2]);
      mixed[2 * pair + 1] = hn::InterleaveUpper(tag, blocks[pair], blocks[pair + side / 2]);
    }
    WEFT_UNROLLED for (Index row = 0; row < side; ++row) blocks[row] = mixed[row];
  }
  WEFT_UNROLLED for (Index row = 0; row < side; ++row) store(blocks[row], to + row * stride, row_count);
#endif
}

template <class T>
void transpose(std::byte* result, Index stride, const std::byte* const* sources, Index row_count, Index columns) {
  T* to = elements<T>(result);
  const auto* rows = reinterpret_cast<const T* const*>(sources);
  constexpr Index side = 16 / sizeof(T);
  constexpr Index line = 64 / sizeof(T);
  if (row_count < (has_mask_registers ? lanes<T> / 4 : lanes<T>) || columns < side) {
    for (Index column = 0; column < columns; ++column) {
      for (Index row = 0; row < row_count; ++row)
        std::memcpy(to + column * stride + row, rows[row] + column, sizeof(T));
    }
    return;
  }
  if (has_mask_registers && row_count < lanes<T>) {
    const T* padded[lanes<T>];
    WEFT_UNROLLED for (Index lane = 0; lane < lanes<T>; ++lane) padded[lane] = rows[lane < row_count ? lane : 0];
    for (Index next_column = 0; next_column < columns; next_column += side) {
      const Index column = std::min(next_column, columns - side);
      transpose_block(to + column * stride, stride, padded, column, row_count);
    }
    return;
  }
  // A cache line of each row at a time. The last block on either side steps back to overlap the one before.
  for (Index first = 0; first < columns; first += line) {
    const Index last = std::min(first + line, columns);
    for (Index next_row = 0; next_row < row_count; next_row += lanes<T>) {
      const Index row = std::min(next_row, row_count - lanes<T>);
      if (first + 2 * line < columns) {
        WEFT_UNROLLED for (Index lane = 0; lane < lanes<T>; ++lane) hwy::Prefetch(rows[row + lane] + first + 2 * line);
      }
      for (Index next_column = first; next_column < last; next_column += side) {
        const Index column = std::min(next_column, columns - side);
        transpose_block(to + column * stride + row, stride, rows + row, column, lanes<T>);
      }
    }
  }
}

template <class T>
void transpose_evenly(T* to, Index to_stride, const T* from, Index from_stride, Index row_count, Index columns) {
  constexpr Index most_rows = 64;
  const std::byte* rows[most_rows];
  for (Index first = 0; first < row_count; first += most_rows) {
    const Index count = std::min(most_rows, row_count - first);
    for (Index row = 0; row < count; ++row) {
      rows[row] = reinterpret_cast<const std::byte*>(from + (first + row) * from_stride);
      hwy::Prefetch(rows[row] + cache_line);
    }
    transpose<T>(reinterpret_cast<std::byte*>(to + first), to_stride, rows, count, columns);
  }
}

/// Copies every other element of a row that is longer than a vector.
template <class T>
HWY_INLINE void copy_even(T* to, const T* from, Index count) {
#if HWY_TARGET == HWY_SCALAR
  for (Index at = 0; at < count; ++at) std::memcpy(to + at, from + 2 * at, sizeof(T));
#else
  const Index last = count - lanes<T>;
  for (Index at = 0; at < last; at += lanes<T>)
    store(hn::ConcatEven(Tag<T>(), load(from + 2 * at + lanes<T>), load(from + 2 * at)), to + at);
  // The element after the last need not exist.
  store(hn::ConcatOdd(Tag<T>(), load(from + 2 * last - 1 + lanes<T>), load(from + 2 * last - 1)), to + last);
#endif
}

template <class T>
void copy_block(const BlockTask& task) {
  T* to = elements<T>(task.to);
  const T* from = elements<T>(task.from);
  const auto [to_row, to_column] = task.to_strides;
  const auto [from_row, from_column] = task.from_strides;
  const Index rows = task.rows;
  const Index columns = task.columns;
  const Index last = columns - lanes<T>;
  if (to_column == 1 && from_column == 1) {
    for (Index row = 0; row < rows; ++row, to += to_row, from += from_row) {
      if (last < 0) {
        copy_few(to, from, columns);
        continue;
      }
      for (Index column = 0; column < last; column += lanes<T>) store(load(from + column), to + column);
      store(load(from + last), to + last);
    }
  } else if (to_column == 1 && from_column == 0 && last >= 0) {
    for (Index row = 0; row < rows; ++row, to += to_row, from += from_row) {
      T element;
      std::memcpy(&element, from, sizeof element);
      const Vector<T> value = splat(element);
      for (Index column = 0; column < last; column += lanes<T>) store(value, to + column);
      store(value, to + last);
    }
  } else if (to_column == 1 && from_column == 2 && last > 0) {
    for (Index row = 0; row < rows; ++row) copy_even(to + row * to_row, from + row * from_row, columns);
  } else if (to_column == 1 && from_row == 1) {
    transpose_evenly(to, to_row, from, from_column, columns, rows);
  } else if (to_row == 1 && from_column == 1) {
    transpose_evenly(to, to_column, from, from_row, rows, columns);
  } else {
    for (Index row = 0; row < rows; ++row, to += to_row, from += from_row) {
      for (Index column = 0; column < columns; ++column)
        std::memcpy(to + column * to_column, from + column * from_column, sizeof(T));
    }
  }
}

template <class T>
void stream_block(const BlockTask& task) {
  constexpr Index line = cache_line / sizeof(T);
  const Index columns = task.columns;
  for (Index row = 0; row < task.rows; ++row) {
    T* to = elements<T>(task.to) + row * task.to_strides.row;
    const T* from = elements<T>(task.from) + row * task.from_strides.row;
    // Only whole lines gain from it.
    const Index first = std::min<Index>(-reinterpret_cast<std::uintptr_t>(to) % cache_line / sizeof(T), columns);
    const Index end = first + (columns - first) / line * line;
    for (Index at = first; at < end; at += lanes<T>) hn::Stream(load(from + at), Tag<T>(), to + at);
    for (Index at = 0; at < first; at += lanes<T>) store(load(from + at, first - at), to + at, first - at);
    for (Index at = end; at < columns; at += lanes<T>) store(load(from + at, columns - at), to + at, columns - at);
  }
}
