// Highway compiles this file once for each instruction set, with the parts in simd/.
#include "backend/cpu/simd.h"

#include <Random123/philox.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <span>
#include <type_traits>
#include <utility>

#include "backend/cpu/cache_lines.h"
#include "ir/approximations.h"
#include "ir/shuffle.h"

// All but the targets we want, since each release of Highway adds some. The others would serve few processors, add
// only instructions that we do not use, or have vectors of no fixed size, which cannot stand in arrays.
// The bit after NEON's is NEON without AES, which early releases have no name for.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | (HWY_NEON << 1) | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h has to come before these.
#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "backend/cpu/simd/vectors.inc"

#include "backend/cpu/simd/math.inc"
#include "backend/cpu/simd/normal_pieces.inc"

#include "ir/formulas.inc"

#include "backend/cpu/simd/apply.inc"
#include "backend/cpu/simd/copy.inc"
#include "backend/cpu/simd/distances.inc"
#include "backend/cpu/simd/fold.inc"
#include "backend/cpu/simd/numbered.inc"
#include "backend/cpu/simd/one_row.inc"
#include "backend/cpu/simd/product.inc"
#include "backend/cpu/simd/sequence.inc"
#include "backend/cpu/simd/whole.inc"
#include "backend/cpu/simd/window.inc"

#include "backend/cpu/simd/paired.inc"

template <class T>
FloatLoops float_loops() {
  using enum Reduction;
  return {
      .lanes = lanes<T>,
      .apply = apply_loops<T>(),
      .chain = chain_loops<T>(std::make_index_sequence<chains.size()>{}),
      .sequence = sequence_loop<T>(),
      .distances = distances<T>,
      .any_zero = any_zero<T>,
      .any_not_finite = any_not_finite<T>,
      .fold_rows = {fold_rows<T, sum>, fold_rows<T, maximum>, fold_rows<T, minimum>, fold_rows<T, Reduction::product>},
      .fold_columns = {fold_columns<T, sum>, fold_columns<T, maximum>, fold_columns<T, minimum>,
                       fold_columns<T, Reduction::product>},
      .copy = copy_block<T>,
      .transpose = transpose<T>,
      .stream = stream_block<T>,
      .uniform = uniform<T>,
      .outer = {outer<T, 1>, outer<T, 2>, outer<T, 3>, outer<T, 4>, outer<T, 5>, outer<T, 6>},
      .dot = dot_loops<T, false>(std::make_integer_sequence<int, dot_rows(registers)>{}),
      .lanewise = dot_loops<T, true>(std::make_integer_sequence<int, dot_rows(registers)>{}),
      .one_row = one_row_loops<T>(std::make_integer_sequence<int, most_one_row_vectors>{}),
      .window = window<T>,
  };
}

}  // namespace

const Simd* loops() {
  static const Simd simd{HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET),
                         lanes<float> * 4,
                         registers,
                         has_mask_registers,
                         float_loops<float>(),
                         float_loops<double>(),
                         shuffle,
                         paired_loops(),
                         whole_loop()};
  return &simd;
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(loops);

const Simd& best_simd() { return *HWY_DYNAMIC_DISPATCH(loops)(); }

}  // namespace weft::cpu
#endif
