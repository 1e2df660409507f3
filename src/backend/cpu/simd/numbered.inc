// Random numbers and shuffles. These are plain loops, which the compiler turns into each instruction set's vectors.

using u32 = std::uint32_t;

HWY_INLINE u32 low_half(std::uint64_t value) { return static_cast<u32>(value); }

HWY_INLINE void write_philox_block(u32* words, Index block, std::uint64_t seed, std::uint64_t draw) {
  const philox4x32_ctr_t counter{{low_half(block), low_half(block >> 32), low_half(draw), low_half(draw >> 32)}};
  const philox4x32_key_t key{{low_half(seed), low_half(seed >> 32)}};
  const philox4x32_ctr_t bits = philox4x32(counter, key);
  WEFT_UNROLLED for (int word = 0; word < 4; ++word) words[word] = bits.v[word];
}

/// Element number n takes word n mod 4 of Philox's block n / 4, so its value does not depend on who computes it.
/// Both types take their digits from the same word, so they agree to float32's precision.
template <class T>
void uniform(std::byte* result, Index first, Index count, const std::uint64_t* state, u32* words) {
  const std::uint64_t seed = state[0];
  const std::uint64_t draw = state[1];
  const Index first_block = first / 4;
  const Index blocks = (first + count + 3) / 4 - first_block;
  _Pragma("omp simd") for (Index block = 0; block < blocks; ++block) write_philox_block(words + 4 * block, first_block + block, seed, draw);
  const u32* from = words + first % 4;
  T* to = elements<T>(result);
  _Pragma("omp simd") for (Index at = 0; at < count; ++at) {
    to[at] = sizeof(T) == 4 ? static_cast<T>(static_cast<std::int32_t>(from[at] >> 8)) * T{0x1p-24} : from[at] * T{0x1p-32};
  }
}

#undef FUNCTION
#define FUNCTION HWY_INLINE
#define WEFT_COMPILED(...) __VA_ARGS__
WEFT_SHUFFLE_FUNCTIONS(WEFT_COMPILED)

template <u32 rounds>
void shuffle_in(Index* to, u32 first, u32 count, u32 key, Index size) {
  const ir::ShuffleHalves halves(size);
  _Pragma("omp simd") for (Index at = 0; at < count; ++at) to[at] = scrambled(first + low_half(at), key, halves.low_bits, halves.highs, rounds);
  for (Index& place : std::span(to, count)) {
    while (place >= size) place = scrambled(static_cast<u32>(place), key, halves.low_bits, halves.highs, rounds);
  }
}

void shuffle(Index* to, u32 first, u32 count, u32 key, Index size) {
  using Halves = ir::ShuffleHalves;
  (Halves(size).rounds == Halves::few ? shuffle_in<Halves::few> : shuffle_in<Halves::many>)(to, first, count, key, size);
}
