// Products by Winograd's inner product: a₁b₁ + a₂b₂ = (a₁ + b₂)(a₂ + b₁) − a₁a₂ − b₁b₂, where the last two belong to
// one row or one column alone. With a third, plain term, two multiply-adds and two additions do the work of three
// multiply-adds, and a processor that has adders beside its multipliers does all four in the time of two.

#if HWY_TARGET == HWY_AVX3

using Floats = Vector<float>;

// GCC would broadcast to a register first, which takes a turn of an arithmetic unit.

HWY_INLINE Floats add_element(Floats vector, const float& element) {
  Floats sum;
  asm("vaddps %2%{1to16%}, %1, %0" : "=v"(sum.raw) : "v"(vector.raw), "m"(element));
  return sum;
}

HWY_INLINE void add_times_element(Floats& sum, Floats vector, const float& element) {
  asm("vfmadd231ps %2%{1to16%}, %1, %0" : "+v"(sum.raw) : "v"(vector.raw), "m"(element));
}

HWY_INLINE const float* terms_of(const PanelHead* panel) { return reinterpret_cast<const float*>(panel + 1); }

/// Notes each line's unit, which is the power of two at or below its mean magnitude. Gives the units' reciprocals.
HWY_INLINE Floats choose_units(Floats magnitudes, Index terms, PanelHead& head) {
  // The product of any two units is finite.
  constexpr float largest = 0x1p60F;
  const Floats zero = splat(0.F);
  const Floats mean = multiply(magnitudes, splat(1.F / static_cast<float>(terms)));
  const Floats power = hn::And(mean, splat(std::numeric_limits<float>::infinity()));
  const Floats unit = hn::Min(hn::Max(power, smallest_normal(mean)), splat(largest));
  store(select(equal(magnitudes, zero), zero, unit), head.units.data());
  store(select(less(mean, splat(largest)), zero, splat(std::numeric_limits<float>::quiet_NaN())), head.excess.data());
  // That also clears the spare lines of a short panel.
  return select(equal(magnitudes, zero), zero, divide(splat(1.F), unit));
}

HWY_INLINE void turn_square(Floats (&square)[panel_lines]) {
  const Tag<float> tag;
  Floats mixed[panel_lines];
  // Two rounds turn each block of 4 × 4, and two more move the blocks.
  WEFT_UNROLLED for (int round = 0; round < 4; ++round) {
    WEFT_UNROLLED for (int pair = 0; pair < panel_lines / 2; ++pair) {
      if (round < 2) {
        const int first = pair / 2 * 4 + pair % 2;
        mixed[2 * pair] = hn::InterleaveLower(tag, square[first], square[first + 2]);
        mixed[2 * pair + 1] = hn::InterleaveUpper(tag, square[first], square[first + 2]);
      } else {
        // With a mask of all lanes, because the plain form makes GCC 12 warn of its own header.
        const int first = pair / 4 * 8 + pair % 4;
        mixed[pair] = {_mm512_maskz_shuffle_f32x4(0xffff, square[first].raw, square[first + 4].raw, 0x88)};
        mixed[pair + 8] = {_mm512_maskz_shuffle_f32x4(0xffff, square[first].raw, square[first + 4].raw, 0xDD)};
      }
    }
    WEFT_UNROLLED for (int line = 0; line < panel_lines; ++line) square[line] = mixed[line];
  }
}

/// Copies lines whose terms lie side by side, and gives the sum of each one's magnitudes. It reads each cache line once,
/// since those of a wide matrix all compete for one set.
HWY_INLINE Floats turn_lines(const PanelTask& task, float* to) {
  const Tag<float> tag;
  const Index terms = task.terms;
  const Index stride = task.from_strides.column;
  const Index lines = task.lines;
  const float* const from = task.from;
  Floats totals[2] = {splat(0.F), splat(0.F)};
  for (Index at = 0; at < terms; at += panel_lines) {
    const auto used = hn::FirstN(tag, std::min(terms - at, panel_lines));
    Floats square[panel_lines];
    Index offset = at;
    WEFT_UNROLLED for (int line = 0; line < panel_lines; ++line) {
      square[line] = hn::MaskedLoad(used, tag, from + offset);
      offset = opaque(offset + (line + 1 < lines ? stride : 0));
    }
    turn_square(square);
    WEFT_UNROLLED for (int term = 0; term < panel_lines; ++term) {
      totals[term % 2] = add(totals[term % 2], abs(square[term]));
      store(square[term], to + (at + term) * panel_lines);
    }
  }
  return hn::IfThenElseZero(hn::FirstN(tag, lines), add(totals[0], totals[1]));
}

/// The same for lines that lie side by side.
HWY_INLINE Floats copy_lines(const PanelTask& task, float* to) {
  const Tag<float> tag;
  const auto used = hn::FirstN(tag, task.lines);
  const Index stride = task.from_strides.row;
  const float* from = task.from;
  Floats even = splat(0.F);
  Floats odd = even;
  for (Index left = task.terms; left > 0; --left, from += stride, to += panel_lines) {
    const Floats term = hn::MaskedLoad(used, tag, from);
    const Floats total = add(even, abs(term));
    even = odd;
    odd = total;
    store(term, to);
  }
  return add(even, odd);
}

void pack_panel(const PanelTask& task) {
  auto* to = reinterpret_cast<float*>(task.to + 1);
  const Floats magnitudes = task.from_strides.column == 1 ? copy_lines(task, to) : turn_lines(task, to);
  const Floats scale = choose_units(magnitudes, task.terms, *task.to);
  float* const end = to + round_up(task.terms, paired_step) * panel_lines;
  std::fill(to + task.terms * panel_lines, end, 0.F);
  // Every other pair has its first term negated in both factors, so that the excess of positive numbers cancels.
  Floats first_scale = scale;
  Floats excess = load(task.to->excess.data());
  for (; to != end; to += paired_step * panel_lines, first_scale = negate(first_scale)) {
    const Floats first = multiply(load(to), first_scale);
    const Floats second = multiply(load(to + panel_lines), scale);
    excess = hn::NegMulAdd(first, second, excess);
    store(first, to);
    store(second, to + panel_lines);
    store(multiply(load(to + 2 * panel_lines), scale), to + 2 * panel_lines);
  }
  store(excess, task.to->excess.data());
}

/// Rounding errors go with the size of the factors, and not with that of their products. So they would swamp sums that
/// are all far smaller than such factors usually give. An infinity would become NaN.
template <int row_count>
HWY_INLINE bool are_trusted(const PairedTask& task, Floats (&sums)[row_count][1]) {
  const Tag<float> tag;
  const Floats zero = splat(0.F);
  Floats parts[4] = {zero, zero, zero, zero};
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
    parts[row % 4] = multiply_add(sums[row][0], sums[row][0], parts[row % 4]);
  }
  const Floats squares = add(add(parts[0], parts[1]), add(parts[2], parts[3]));
  if (!hn::AllTrue(tag, hn::IsFinite(squares))) return false;

  // Terms of size 1 and of any sign add 1 each to a sum's square, and this asks for a sixth of that.
  const Floats least = splat(static_cast<float>(task.steps * paired_step) * (1.F / 6));
  // A bit for each line that is not all zeros.
  const unsigned rows = hn::Gt(load(task.a->units.data()), zero).raw;
  const unsigned columns = hn::Gt(load(task.b->units.data()), zero).raw;
  if (rows == 0 || columns == 0) return true;
  const unsigned large_columns = hn::Ge(squares, multiply(least, splat(static_cast<float>(std::popcount(rows))))).raw & columns;
  if (!task.checks_each_line) return large_columns != 0;
  unsigned large_rows = 0;
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
    large_rows |= static_cast<unsigned>(hn::Ge(multiply(sums[row][0], sums[row][0]), least).raw != 0) << row;
  }
  return large_columns == columns && (large_rows & rows) == rows;
}

HWY_INLINE const float* end_of_terms(const PairedTask& task) {
  return terms_of(task.b) + task.steps * paired_step * panel_lines;
}

template <int row_count>
HWY_INLINE void finish_rows(const PairedTask& task, Floats (&sums)[row_count][1]) {
  const ProductTask& results = task.results;
  const Line* columns = results.columns;
  if (!are_trusted(task, sums)) [[unlikely]] {
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) sums[row][0] = splat(0.F);
    const float* a = terms_of(task.a);
    for (const float* b = terms_of(task.b); b != end_of_terms(task); b += panel_lines, a += panel_lines) {
      WEFT_UNROLLED for (int row = 0; row < row_count; ++row) add_times_element(sums[row][0], load(b), a[row]);
    }
  }
  const Floats units = load(task.b->units.data());
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
    sums[row][0] = multiply(sums[row][0], multiply(units, splat(task.a->units[row])));
  }
  if (task.row_count < row_count || !results.has_adjacent_lanes)
    return finish_spilled<float>(results, results.rows, columns, 1, sums, task.row_count);
  finish_vectors(results, results.rows, columns, sums, PanelLanes<float, 1, true>(columns));
}

HWY_INLINE void claim_results_of(const PairedTask& task) {
  claim_results<float>(task.results, task.results.rows, task.results.columns, static_cast<int>(task.row_count), 1);
}

template <int row_count>
void multiply_rows(const PairedTask& task) {
  const float* const end = end_of_terms(task);
  const float* a = terms_of(task.a);
  const float* const upcoming = task.upcoming;
  const Index* offset = task.upcoming_offsets;
  Floats sums[row_count][1];
  const Floats excess = load(task.b->excess.data());
  WEFT_UNROLLED for (int row = 0; row < row_count; ++row) sums[row][0] = add_element(excess, task.a->excess[row]);
  claim_results_of(task);
  for (const float* b = terms_of(task.b); b != end; b += paired_step * panel_lines, a += paired_step * panel_lines) {
    __builtin_prefetch(upcoming + *offset++, 0, 2);
    const Floats first = load(b);
    const Floats second = load(b + panel_lines);
    const Floats third = load(b + 2 * panel_lines);
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) {
      sums[row][0] = multiply_add(add_element(second, a[row]), add_element(first, a[panel_lines + row]), sums[row][0]);
      const int other = (row + row_count / 2) % row_count;
      add_times_element(sums[other][0], third, a[2 * panel_lines + other]);
    }
  }
  finish_rows(task, sums);
}

void multiply_panels(const PairedTask& task) {
  task.row_count > panel_lines / 2 ? multiply_rows<panel_lines>(task) : multiply_rows<panel_lines / 2>(task);
}

/// Half of the rows at a time, so that each element that is loaded serves both panels of columns.
template <int row_count>
void multiply_rows_by_two(const PairedTask& left, const PairedTask& right) {
  constexpr int half = panel_lines / 2;
  const PairedTask* const tasks[2] = {&left, &right};
  Floats totals[2][row_count][1];
  for (int start = 0; start < row_count; start += half) {
    const PairedTask& fetching = *tasks[start / half];
    const float* const upcoming = fetching.upcoming;
    const Index* offset = fetching.upcoming_offsets;
    Floats sums[half][2];
    WEFT_UNROLLED for (int side = 0; side < 2; ++side) {
      const Floats excess = load(tasks[side]->b->excess.data());
      WEFT_UNROLLED for (int row = 0; row < half; ++row) sums[row][side] = add_element(excess, left.a->excess[start + row]);
    }
    if (start + half == row_count) {
      claim_results_of(left);
      claim_results_of(right);
    }
    const float* a = terms_of(left.a) + start;
    const float* b[2] = {terms_of(left.b), terms_of(right.b)};
    for (const float* const end = end_of_terms(left); b[0] != end; a += paired_step * panel_lines) {
      __builtin_prefetch(upcoming + *offset++, 0, 2);
      Floats terms[2][paired_step];
      WEFT_UNROLLED for (int side = 0; side < 2; ++side) {
        WEFT_UNROLLED for (int term = 0; term < paired_step; ++term) terms[side][term] = in_register(load(b[side] + term * panel_lines));
        b[side] += paired_step * panel_lines;
      }
      WEFT_UNROLLED for (int row = 0; row < half; ++row) {
        const int other = (row + half / 2) % half;
        const Floats first = in_register(splat(a[row]));
        const Floats second = in_register(splat(a[panel_lines + row]));
        const Floats third = in_register(splat(a[2 * panel_lines + other]));
        WEFT_UNROLLED for (int side = 0; side < 2; ++side) {
          sums[row][side] = multiply_add(add(terms[side][1], first), add(terms[side][0], second), sums[row][side]);
          sums[other][side] = multiply_add(terms[side][2], third, sums[other][side]);
        }
      }
    }
    WEFT_UNROLLED for (int side = 0; side < 2; ++side) {
      WEFT_UNROLLED for (int row = 0; row < half; ++row) totals[side][start + row][0] = sums[row][side];
    }
  }
  for (int side = 0; side < 2; ++side) {
    Floats sums[row_count][1];
    WEFT_UNROLLED for (int row = 0; row < row_count; ++row) sums[row][0] = totals[side][row][0];
    finish_rows(*tasks[side], sums);
  }
}

void multiply_two_panels(const PairedTask& left, const PairedTask& right) {
  left.row_count > panel_lines / 2 ? multiply_rows_by_two<panel_lines>(left, right)
                                   : multiply_rows_by_two<panel_lines / 2>(left, right);
}

/// Zen 4 and Zen 5 have such adders. Zen 5's are twice as wide, but it loads no more elements in a cycle.
PairedLoops paired_loops() {
  if (__builtin_cpu_is("amdfam19h")) return {.pack = pack_panel, .multiply = multiply_panels, .most_terms = 384};
  // GCC 12 has no name for Zen 5, which is AMD's first with this instruction.
  if (__builtin_cpu_is("amd") && __builtin_cpu_supports("avx512vp2intersect"))
    return {.pack = pack_panel, .multiply = multiply_panels, .multiply_two = multiply_two_panels, .most_terms = 528};
  return {};
}

#else

PairedLoops paired_loops() { return {}; }

#endif
