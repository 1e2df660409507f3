// One loop for each element-wise function, and for each chain of them.

template <Function function>
struct Formula;

#define WEFT_FORMULA_TYPE(name, count)              \
  template <>                                       \
  struct Formula<Function::name> {                  \
    static constexpr std::size_t arity = count;     \
    template <class V, class... Rest>               \
    static HWY_INLINE V of(V first, Rest... rest) { \
      return as_number(name(first, rest...));       \
    }                                               \
  };
WEFT_ARITHMETIC_FUNCTIONS(WEFT_FORMULA_TYPE)
WEFT_FLOATING_FUNCTIONS(WEFT_FORMULA_TYPE)
#undef WEFT_FORMULA_TYPE

template <class T, class Formula, std::size_t... place>
void apply(std::byte* result, const std::byte* const* arguments, unsigned repeats, Index count) {
  constexpr std::size_t arity = sizeof...(place);
  // A repeated element becomes a vector that the loop does not move on from, so one loop serves every mixture.
  HWY_ALIGN T repeated[arity][lanes<T>];
  const T* from[arity];
  Index moves[arity];
  WEFT_UNROLLED for (std::size_t argument = 0; argument < arity; ++argument) {
    from[argument] = elements<T>(arguments[argument]);
    moves[argument] = lanes<T>;
    if ((repeats >> argument & 1U) == 0) continue;
    store(splat(*from[argument]), repeated[argument]);
    from[argument] = repeated[argument];
    moves[argument] = 0;
  }
  T* to = elements<T>(result);
  const std::byte* ahead = arguments[upcoming_argument];
  for (; count >= 2 * lanes<T>; count -= 2 * lanes<T>, to += 2 * lanes<T>, ahead += 2 * sizeof(Vector<T>)) {
    WEFT_UNROLLED for (std::size_t line = 0; line < 2 * sizeof(Vector<T>); line += 64) hwy::Prefetch(ahead + line);
    const Vector<T> first = Formula::of(load(from[place])...);
    const Vector<T> second = Formula::of(load(from[place] + moves[place])...);
    store(first, to);
    store(second, to + lanes<T>);
    ((from[place] += 2 * moves[place]), ...);
  }
  _Pragma("GCC unroll 1") for (; count > 0; count -= lanes<T>, to += lanes<T>) {
    store(Formula::of(load(from[place], count)...), to, count);
    ((from[place] += moves[place]), ...);
  }
}

template <class T, Function function, std::size_t... place>
ApplyLoop apply_loop(std::index_sequence<place...> /*places*/) {
  return apply<T, Formula<function>, place...>;
}

template <class T>
std::array<ApplyLoop, function_count> apply_loops() {
#define WEFT_LOOP(name, arity) apply_loop<T, Function::name>(std::make_index_sequence<arity>{}),
#define WEFT_NO_LOOP(name, arity) nullptr,
  return {WEFT_ARITHMETIC_FUNCTIONS(WEFT_LOOP) WEFT_INTEGER_FUNCTIONS(WEFT_NO_LOOP) WEFT_FLOATING_FUNCTIONS(WEFT_LOOP)};
#undef WEFT_NO_LOOP
#undef WEFT_LOOP
}

/// A chain at one vector after another.
template <class T, std::size_t number>
class ChainRunner {
 public:
  HWY_INLINE explicit ChainRunner(std::byte* const* places) {
    WEFT_UNROLLED for (int place = 0; place < 4 * chain.length; ++place) {
      places_[place] = elements<T>(places[place]);
      if (place % 4 > 0 && chain.links[place / 4].arguments[place % 4 - 1] == Chain::single) singles_[place] = splat(*places_[place]);
    }
  }

  template <int link = 0>
  HWY_INLINE void run(Index at, Index count) {
    values_[link] = evaluate<link>(at, count, std::make_index_sequence<Formula<chain.links[link].function>::arity>{});
    if constexpr (link + 1 < chain.length) {
      run<link + 1>(at, count);
    } else {
      // Last, because large arrays start at the same place in a page, and a load waits for a store to such a place.
      WEFT_UNROLLED for (int done = 0; done < chain.length; ++done) {
        if (chain.links[done].is_stored) store(values_[done], places_[4 * done] + at, count);
      }
    }
  }

 private:
  static constexpr Chain chain = chains[number];

  template <int link, std::size_t... place>
  HWY_INLINE Vector<T> evaluate(Index at, Index count, std::index_sequence<place...> /*places*/) const {
    return Formula<chain.links[link].function>::of(argument<chain.links[link].arguments[place]>(4 * link + 1 + place, at, count)...);
  }

  template <int source>
  HWY_INLINE Vector<T> argument(std::size_t place, Index at, Index count) const {
    if constexpr (source >= 0) return values_[source];
    return source == Chain::single ? singles_[place] : load(places_[place] + at, count);
  }

  T* places_[4 * Chain::most_links];
  Vector<T> singles_[4 * Chain::most_links];
  Vector<T> values_[Chain::most_links];
};

template <class T, std::size_t number>
void run_chain(std::byte* const* places, Index count) {
  ChainRunner<T, number> runner(places);
  Index at = 0;
  for (; at + lanes<T> <= count; at += lanes<T>) runner.run(at, lanes<T>);
  if (at < count) runner.run(at, count - at);
}

template <class T, std::size_t... number>
std::array<ChainLoop, chains.size()> chain_loops(std::index_sequence<number...> /*numbers*/) {
  return {run_chain<T, number>...};
}

template <class T>
bool any_zero(const std::byte* values, Index count) {
  const T* from = elements<T>(values);
  const Vector<T> zero = splat(T{0});
  auto found = hn::FirstN(Tag<T>(), 0);
  for (; count >= lanes<T>; count -= lanes<T>, from += lanes<T>) found = hn::Or(found, hn::Eq(load(from), zero));
  return !hn::AllFalse(Tag<T>(), found) || std::find(from, from + count, T{0}) != from + count;
}

template <class T>
bool any_not_finite(const std::byte* values, Index count) {
  const T* from = elements<T>(values);
  // x − x is zero, with no bit set, for finite numbers alone.
  const auto mark = [](Vector<T> found, Vector<T> x) HWY_ATTR { return hn::Or(found, subtract(x, x)); };
  Vector<T> even = splat(T{0});
  Vector<T> odd = even;
  for (; count >= 2 * lanes<T>; count -= 2 * lanes<T>, from += 2 * lanes<T>) {
    even = mark(even, load(from));
    odd = mark(odd, load(from + lanes<T>));
  }
  for (; count > 0; count -= lanes<T>, from += lanes<T>) even = mark(even, load(from, count));
  return !hn::AllFalse(Tag<T>(), hn::IsNaN(hn::Or(even, odd)));
}
