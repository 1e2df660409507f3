// The product of one row and packed weights.

/// Each sum would wait for its last term, so a narrow panel deals its terms out to several.
template <class T, int width>
void multiply_one_row(const OneRowPanel& panel, const std::byte* row, const std::byte* weights, const std::byte* bias,
                      std::byte* result) {
  constexpr int ways = std::min(4, most_one_row_vectors / width);
  const auto [terms, row_stride, weights_stride, last_lanes, rectifies] = panel;
  const T* factor = elements<T>(row);
  const T* line = elements<T>(weights);
  Vector<T> sums[ways][width];
  WEFT_UNROLLED for (int way = 0; way < ways; ++way) {
    WEFT_UNROLLED for (int column = 0; column < width; ++column) sums[way][column] = splat(T{0});
  }
  Index left = terms;
  for (; left >= ways; left -= ways) {
    WEFT_UNROLLED for (int way = 0; way < ways; ++way, factor += row_stride, line += weights_stride) {
      WEFT_UNROLLED for (int column = 0; column < width; ++column) sums[way][column] =
          multiply_add(splat(*factor), load(line + column * lanes<T>), sums[way][column]);
    }
  }
  WEFT_UNROLLED for (int way = 0; way + 1 < ways; ++way, factor += row_stride, line += weights_stride) {
    if (way == left) break;
    WEFT_UNROLLED for (int column = 0; column < width; ++column) sums[way][column] =
        multiply_add(splat(*factor), load(line + column * lanes<T>), sums[way][column]);
  }
  WEFT_UNROLLED for (int column = 0; column < width; ++column) {
    const Index count = column + 1 == width ? last_lanes : lanes<T>;
    Vector<T> sum = sums[0][column];
    if (bias != nullptr) sum = add(sum, load(elements<T>(bias) + column * lanes<T>, count));
    if constexpr (ways > 1) sum = add(sum, sums[1][column]);
    if constexpr (ways > 2) sum = add(sum, add(sums[2][column], sums[3][column]));
    store(rectifies ? relu(sum) : sum, elements<T>(result) + column * lanes<T>, count);
  }
}

template <class T, int... width>
constexpr std::array<OneRowLoop, sizeof...(width)> one_row_loops(std::integer_sequence<int, width...> /*widths*/) {
  return {multiply_one_row<T, width + 1>...};
}
