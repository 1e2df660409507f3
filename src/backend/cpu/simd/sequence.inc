// The interpreter of sequences: see turns.h.

template <class T>
using HeldBlock = Vector<T>[sequence_vectors];

template <class T, int form, std::size_t place>
HWY_INLINE Vector<T> turn_argument(Vector<T> held, const T* from, Index at) {
  if constexpr (static_cast<int>(place) == turn_forms[form].held) return held;
  if constexpr ((turn_forms[form].repeats >> place & 1U) != 0) return splat(*from);
  return load(from + at);
}

template <class T, int form, std::size_t... place>
HWY_INLINE void take_turn(HeldBlock<T>& held, const Turn& turn, Index at, std::index_sequence<place...> /*places*/) {
  WEFT_UNROLLED for (int part = 0; part < sequence_vectors; ++part) {
    held[part] = Formula<turn_forms[form].function>::of(
        turn_argument<T, form, place>(held[part], elements<T>(turn.arguments[place]), at + part * lanes<T>)...);
  }
}

template <class T>
void run_sequence(const Turn* first, const Turn* end, Index count) {
  HeldBlock<T> held;
  WEFT_UNROLLED for (int part = 0; part < sequence_vectors; ++part) held[part] = splat(T{0});
  for (Index next = 0; next < count; next += sequence_vectors * lanes<T>) {
    for (const Turn* turn = first; turn != end; ++turn) {
      const Index at = opaque(next);
      if (turn->start != nullptr) {
        const T* from = elements<T>(turn->start) + at;
        WEFT_UNROLLED for (int part = 0; part < sequence_vectors; ++part) held[part] = load(from + part * lanes<T>);
      }
      if (turn->upcoming != nullptr) {
        const std::byte* ahead = turn->upcoming + at * sizeof(T);
        WEFT_UNROLLED for (std::size_t line = 0; line < sizeof held; line += cache_line) hwy::Prefetch(ahead + line);
      }
      // Only within one function does the block stay in registers, so this cannot be a table of functions.
#define WEFT_TURN(form)                                                                                           \
  case form:                                                                                                      \
    take_turn<T, form>(held, *turn, at, std::make_index_sequence<Formula<turn_forms[form].function>::arity>{}); \
    break;
#define WEFT_3_TURNS(form) WEFT_TURN(form) WEFT_TURN((form) + 1) WEFT_TURN((form) + 2)
#define WEFT_9_TURNS(form) WEFT_3_TURNS(form) WEFT_3_TURNS((form) + 3) WEFT_3_TURNS((form) + 6)
#define WEFT_27_TURNS(form) WEFT_9_TURNS(form) WEFT_9_TURNS((form) + 9) WEFT_9_TURNS((form) + 18)
      static_assert(turn_form_count == 3 * 27 + 9);
      switch (turn->form) {
        WEFT_27_TURNS(0) WEFT_27_TURNS(27) WEFT_27_TURNS(54) WEFT_9_TURNS(81)
        default: break;
      }
#undef WEFT_27_TURNS
#undef WEFT_9_TURNS
#undef WEFT_3_TURNS
#undef WEFT_TURN
      if (turn->result != nullptr) {
        T* to = elements<T>(turn->result) + at;
        WEFT_UNROLLED for (int part = 0; part < sequence_vectors; ++part) store(held[part], to + part * lanes<T>);
      }
    }
  }
}

template <class T>
SequenceLoop sequence_loop() {
  // It is long to compile, and with few lanes the arithmetic takes longer than the loads and stores that it saves.
  if constexpr (sizeof(T) == 4 && lanes<T> >= 8) return run_sequence<T>;
  return nullptr;
}
