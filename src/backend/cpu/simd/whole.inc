// Products of small whole numbers that are held in float32. As 16-bit integers, two terms share each lane, and one
// instruction multiplies and adds them both.

#if HWY_TARGET == HWY_AVX3

using Words = Vector<std::int32_t>;

HWY_INLINE Words whole_numbers(const float* from, Index count) {
  return hn::ConvertTo(Tag<std::int32_t>(), load(from, count));
}

/// Each row's terms follow one another, with zeros after the last.
void pack_whole_rows(const WholeTask& task, std::int16_t* to) {
  const hn::Rebind<std::int16_t, Tag<float>> narrow;
  for (const Line& row : task.rows) {
    for (Index term = 0; term < task.terms; term += lanes<float>, to += lanes<float>)
      hn::StoreU(hn::DemoteTo(narrow, whole_numbers(task.a + row.operand + term, task.terms - term)), narrow, to);
  }
}

/// Each lane takes two terms of its column. Vectors past the last column are zeros.
void pack_whole_panel(const WholeTask& task, std::span<const Line> columns, std::int32_t* to) {
  const Words zero = splat<std::int32_t>(0);
  for (Index term = 0; term < task.terms; term += 2) {
    for (Index vector = 0; vector < whole_vectors; ++vector, to += lanes<float>) {
      const auto terms_at = [&](Index at) HWY_ATTR {
        if (vector >= std::ssize(columns) || at == task.terms) return zero;
        return whole_numbers(task.b + columns[vector].operand + at * task.b_step, columns[vector].lanes);
      };
      const Words low = hn::And(terms_at(term), splat<std::int32_t>(0xffff));
      store(hn::Or(low, hn::ShiftLeft<16>(terms_at(term + 1))), to);
    }
  }
}

template <int row_count>
void multiply_whole_tile(const WholeTask& task, Index first, std::span<const Line> columns) {
  const Index pitch = round_up(task.terms, lanes<float>);
  const std::int16_t* a = task.packed_rows + first * pitch;
  const std::int32_t* b = task.packed_panel;
  Words sums[row_count][whole_vectors];
  WEFT_UNROLLED for (auto& row : sums) {
    WEFT_UNROLLED for (Words& sum : row) sum = splat<std::int32_t>(0);
  }
  for (const std::int16_t* end = a + task.terms; a < end; a += 2, b += whole_vectors * lanes<float>) {
    Words pairs[whole_vectors];
    WEFT_UNROLLED for (int vector = 0; vector < whole_vectors; ++vector) pairs[vector] = load(b + vector * lanes<float>);
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
      std::int32_t pair;
      std::memcpy(&pair, a + row * pitch, sizeof(pair));
      const Words repeated = splat(pair);
      // This target is compiled without VNNI, so the compiler has no name for the instruction.
      WEFT_UNROLLED for (int vector = 0; vector < whole_vectors; ++vector)
        asm("vpdpwssd %2, %1, %0" : "+v"(sums[row][vector].raw) : "v"(repeated.raw), "v"(pairs[vector].raw));
    }
  }
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
    float* result = task.result + task.rows[first + row].result;
    WEFT_UNROLLED for (int vector = 0; vector < whole_vectors; ++vector) {
      if (vector < std::ssize(columns))
        store(hn::ConvertTo(Tag<float>(), sums[row][vector]), result + columns[vector].result, columns[vector].lanes);
    }
  }
}

void multiply_whole(const WholeTask& task) {
  pack_whole_rows(task, task.packed_rows);
  const Index rows = std::ssize(task.rows);
  for (std::span<const Line> rest = task.columns; !rest.empty();) {
    const std::span<const Line> columns = rest.first(std::min<std::size_t>(rest.size(), whole_vectors));
    rest = rest.subspan(columns.size());
    pack_whole_panel(task, columns, task.packed_panel);
    Index row = 0;
    for (; row + most_outer_rows <= rows; row += most_outer_rows) multiply_whole_tile<most_outer_rows>(task, row, columns);
    for (; row + 2 <= rows; row += 2) multiply_whole_tile<2>(task, row, columns);
    if (row < rows) multiply_whole_tile<1>(task, row, columns);
  }
}

WholeLoop whole_loop() { return __builtin_cpu_supports("avx512vnni") ? multiply_whole : nullptr; }

#else

WholeLoop whole_loop() { return nullptr; }

#endif
