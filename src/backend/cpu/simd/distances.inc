// Sums of squared differences between every two of some vectors, blocked in registers as a product is.

template <class T>
void distances(const DistanceTask& task) {
  constexpr Index height = 4;
  constexpr Index vectors = registers / 8;
  constexpr Index width = vectors * lanes<T>;
  const auto [a_start, a_strides, b_start, result, b_stride, result_stride, rows, columns, terms, streams] = task;
  for (Index top = 0; top < rows; top += height) {
    // Rows past the end repeat the last.
    Index row_of[height];
    WEFT_UNROLLED for (Index row = 0; row < height; ++row) row_of[row] = std::min(top + row, rows - 1);
    for (Index left = 0; left < columns; left += width) {
      Vector<T> sums[height][vectors];
      WEFT_UNROLLED for (Index at = 0; at < height * vectors; ++at) sums[at / vectors][at % vectors] = splat(T{0});
      const T* a = elements<T>(a_start);
      const T* b = elements<T>(b_start) + left;
      for (Index term = 0; term < terms; ++term, a += a_strides.column, b += b_stride) {
        Vector<T> others[vectors];
        WEFT_UNROLLED for (Index part = 0; part < vectors; ++part) others[part] = in_register(load(b + part * lanes<T>));
        WEFT_UNROLLED for (Index row = 0; row < height; ++row) {
          const Vector<T> own = splat(a[row_of[row] * a_strides.row]);
          WEFT_UNROLLED for (Index part = 0; part < vectors; ++part) {
            const Vector<T> difference = subtract(own, others[part]);
            sums[row][part] = multiply_add(difference, difference, sums[row][part]);
          }
        }
      }
      WEFT_UNROLLED for (Index row = 0; row < height; ++row) {
        T* to = elements<T>(result) + row_of[row] * result_stride + left;
        const bool fills_lines = width * sizeof(T) >= cache_line && left + width <= columns &&
                                 reinterpret_cast<std::uintptr_t>(to) % cache_line == 0;
        WEFT_UNROLLED for (Index part = 0; part < vectors; ++part, to += lanes<T>) {
          if (streams && fills_lines) {
            hn::Stream(sums[row][part], Tag<T>(), to);
          } else if (const Index rest = columns - left - part * lanes<T>; rest > 0) {
            store(sums[row][part], to, rest);
          }
        }
      }
    }
  }
}
