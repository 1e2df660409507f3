#include "weft/ops/philox.h"

#include "core/axes.h"
#include "core/fail.h"
#include "ops/entry.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/bitwise.h"
#include "weft/ops/layout.h"

// Words are held in uint64, where a product or a carry fits. Only their low halves count.
namespace weft {
namespace {

constexpr Index counter_words = 4, state_words = 6;

Tensor low_half(const Tensor& x) { return bitwise_and(x, 0xffffffffU); }
Tensor high_half(const Tensor& x) { return shift_right(x, 32); }

/// The rounds of Salmon, Moraes, Dror and Shaw (2011).
Tensors scrambled(Tensors words, const Tensor& first_key, const Tensor& second_key) {
  for (Index turn = 0; turn < 10; ++turn) {
    const Tensor first = low_half(words[0]) * 0xd2511f53U;
    const Tensor second = low_half(words[2]) * 0xcd9e8d57U;
    words = {bitwise_xor(bitwise_xor(high_half(second), words[1]), first_key + turn * 0x9e3779b9), second,
             bitwise_xor(bitwise_xor(high_half(first), words[3]), second_key + turn * 0xbb67ae85), first};
  }
  return words;
}

}  // namespace

RandomBits philox(const Tensor& state, const Shape& shape) {
  if (state.dtype() != DType::uint32 || state.elements() != state_words) {
    fail("philox: the state must be six uint32, a counter of four and a key of two, not {} {}", state.dtype(),
         state.shape());
  }
  const Tensor wide = state.reshape({state_words}).to(DType::uint64);
  const auto word = [&](Index place) { return wide.slice(0, place, place + 1); };
  const auto counters_after = [&](Tensor carry) {
    Tensors words;
    for (Index place = 0; place < counter_words; ++place) {
      if (place > 0) carry = high_half(words.back());
      words.push_back(word(place) + carry);
    }
    return words;
  };

  const Index blocks = divide_up(shape.elements(), counter_words);
  const Tensors words = scrambled(counters_after(Tensor::arange(blocks, DType::uint64)), word(4), word(5));
  const Tensor values = stack(words, 1).to(DType::uint32).reshape({-1}).slice(0, 0, shape.elements());
  Tensors next = counters_after(Tensor::from_scalar(static_cast<double>(blocks), {}, DType::uint64));
  next.push_back(wide.slice(0, counter_words, state_words));
  return {values.reshape(shape), concatenate(next).to(DType::uint32).reshape(state.shape())};
}

std::vector<Operator> philox_entries() {
  return {{.name = "RandomGenerator",
           .aliases = {"Philox"},
           .category = Category::source,
           .help = "Raw uint32 values from Philox 4x32-10, whose state is a counter of four words and a key of two, "
                   "lowest first",
           .inputs = {{"state"}},
           .outputs = {{"values"}, {"next_state"}},
           .attributes = {required(integers_attribute("shape", "The shape of the values", 0))},
           .apply = [](const Call& call) {
             const RandomBits drawn = philox(call.inputs[0], list_of(call, "shape"));
             return Tensors{drawn.values, drawn.state};
           }}};
}

}  // namespace weft
