#include "backend/cpu/scalar_loops.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "backend/cpu/element_loops.h"
#include "core/element.h"

namespace weft::cpu {
namespace {

template <class From, class To, class Combine>
void for_each_pair(const BlockTask& task, Combine combine) {
  const Index columns = task.columns;
  const Index to_stride = task.to_strides.column;
  const Index from_stride = task.from_strides.column;
  for (Index row = 0; row < task.rows; ++row) {
    To* to = reinterpret_cast<To*>(task.to) + row * task.to_strides.row;
    const From* from = reinterpret_cast<const From*>(task.from) + row * task.from_strides.row;
    if (to_stride == 1 && from_stride == 1) {
#pragma omp simd
      for (Index column = 0; column < columns; ++column) to[column] = combine(to[column], from[column]);
    } else if (to_stride == 1 && from_stride == 0) {
      const From value = *from;
#pragma omp simd
      for (Index column = 0; column < columns; ++column) to[column] = combine(to[column], value);
    } else {
      for (Index column = 0; column < columns; ++column) {
        to[column * to_stride] = combine(to[column * to_stride], from[column * from_stride]);
      }
    }
  }
}

template <class From, class To>
void overwrite(const BlockTask& task) {
  for_each_pair<From, To>(task, [](const To& /*old*/, From value) { return static_cast<To>(value); });
}

template <Reduction reduction, class T>
T fold(T total, T value) {
  // Integers wrap around, which is defined for unsigned ones.
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  if constexpr (reduction == Reduction::sum) return static_cast<T>(static_cast<Wide>(total) + static_cast<Wide>(value));
  if constexpr (reduction == Reduction::product)
    return static_cast<T>(static_cast<Wide>(total) * static_cast<Wide>(value));
  const T extreme = reduction == Reduction::maximum ? std::max(total, value) : std::min(total, value);
  return std::isnan(value) ? value : extreme;
}

template <Reduction reduction, class From, class To>
void merge(const BlockTask& task) {
  for_each_pair<From, To>(task, [](To total, From value) { return fold<reduction, To>(total, value); });
}

template <Reduction reduction, class T, bool along_rows>
void fold_block(const BlockTask& task) {
  const auto [outer_stride, inner_stride] =
      along_rows ? Strides{task.from_strides.row, 1} : Strides{1, task.from_strides.row};
  for (Index outer = 0; outer < (along_rows ? task.rows : task.columns); ++outer) {
    const T* from = reinterpret_cast<const T*>(task.from) + outer * outer_stride;
    T total = *from;
    for (Index inner = 1; inner < (along_rows ? task.columns : task.rows); ++inner) {
      total = fold<reduction>(total, from[inner * inner_stride]);
    }
    reinterpret_cast<T*>(task.to)[outer] = total;
  }
}

template <Reduction reduction, class T>
void scan_block(const BlockTask& task) {
  using Total = std::conditional_t<std::is_floating_point_v<T>, double, T>;
  std::array<Total, most_scanned_columns> totals;
  const auto [to_start, to_strides, from_start, from_strides, rows, columns] = task;
  for (Index row = 0; row < rows; ++row) {
    const T* from = reinterpret_cast<const T*>(from_start) + row * from_strides.row;
    T* to = reinterpret_cast<T*>(to_start) + row * to_strides.row;
    for (Index column = 0; column < columns; ++column) {
      const Total value = from[column * from_strides.column];
      totals[column] = row == 0 ? value : fold<reduction>(totals[column], value);
      to[column * to_strides.column] = static_cast<T>(totals[column]);
    }
  }
}

/// Calls `move` with each pick's place in the table, and its place in the other array.
template <class Move>
[[gnu::always_inline]] inline bool for_each_pick(PickTask task, Move move) {
#pragma GCC unroll 4
  for (Index pick = 0; pick < task.count; ++pick) {
    const Index index = task.indices[pick * task.index_stride];
    if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(task.size)) return false;
    move(index * task.table_stride, pick * task.other_stride);
  }
  return true;
}

/// Lists a block's picks first, since a branch on each would be guessed wrong half of the time.
template <class T, class Move>
[[gnu::always_inline]] inline bool for_each_pick_in_range(const PickTask& task, Index table_stride, Move move) {
  constexpr Index batch = 8, ahead = 48;
  const T* table = reinterpret_cast<const T*>(task.to);
  const Index other_stride = task.other_stride;
  std::array<Index, listed_picks + ahead> list;
  for (Index start = 0; start < task.count; start += listed_picks) {
    const Index found = list_in_range(task, start, list.data());
    if (found < 0) return false;
    std::fill_n(&list[found], ahead, 0);
    const auto place_of = [&](Index entry) { return (entry >> listed_pick_bits) * table_stride; };
    const auto take = [&](Index entry) {
      move(place_of(entry), (start + (entry & (listed_picks - 1))) * other_stride);
    };
    Index done = 0;
    for (; done + batch <= found; done += batch) {
      // A load may have to wait for the addresses of all earlier stores, so a batch's are read first.
      std::array<Index, batch> next;
#pragma GCC unroll 8
      for (Index at = 0; at < batch; ++at) {
        hwy::Prefetch(table + place_of(list[done + at + ahead]));
        next[at] = list[done + at];
        asm volatile("" : "+r"(next[at]));
      }
#pragma GCC unroll 8
      for (const Index entry : next) take(entry);
    }
    for (; done < found; ++done) take(list[done]);
  }
  return true;
}

template <Index size, Index run = 1>
bool gather_picks(const PickTask& task) {
  const auto take = [to = task.to, from = task.from](Index picked, Index other) {
    std::memcpy(to + other * size, from + picked * size, run * size);
  };
  // Strides that the compiler knows halve the instructions.
  if (run == 1 && task.table_stride == 1 && task.other_stride == 1 && task.index_stride == 1)
    return for_each_pick({task.to, task.from, task.indices, 1, 1, 1, task.count, task.size}, take);
  return for_each_pick(task, take);
}

template <class T>
T later(T /*earlier*/, T value) {
  return value;
}

template <class T, T (*combine)(T, T)>
bool scatter_picks(const PickTask& task) {
  T* to = reinterpret_cast<T*>(task.to);
  const T* from = reinterpret_cast<const T*>(task.from);
  const auto send = [=](Index picked, Index other) { to[picked] = combine(to[picked], from[other]); };
  if (task.end - task.first == task.size) return for_each_pick(task, send);
  return task.table_stride == 1 ? for_each_pick_in_range<T>(task, 1, send)
                                : for_each_pick_in_range<T>(task, task.table_stride, send);
}

/// Gives `choose` a zero of the type that arithmetic on `type` is done in.
template <class Loop, class Choose>
Loop for_arithmetic_type(DType type, Choose choose) {
  return with_element_type(type, [&]<class T>(T element) -> Loop {
    if constexpr (std::is_same_v<T, Half>) {
      return nullptr;
    } else if constexpr (std::is_same_v<T, bool>) {
      return choose(std::uint8_t{});
    } else {
      return choose(element);
    }
  });
}

template <class Choose>
auto for_reduction(Reduction reduction, Choose choose) {
  using enum Reduction;
  if (reduction == sum) return choose(std::integral_constant<Reduction, sum>{});
  if (reduction == product) return choose(std::integral_constant<Reduction, product>{});
  if (reduction == maximum) return choose(std::integral_constant<Reduction, maximum>{});
  return choose(std::integral_constant<Reduction, minimum>{});
}

}  // namespace

BlockLoop copy_loop(DType type, const Simd& simd) {
  if (size_of(type) == 1) return overwrite<std::uint8_t, std::uint8_t>;
  return size_of(type) == 2 ? overwrite<std::uint16_t, std::uint16_t> : simd.of(type).copy;
}

PickLoop gather_loop(DType type) {
  return with_element_type(type, []<class T>(T /*element*/) -> PickLoop { return gather_picks<sizeof(T)>; });
}

PickLoop short_run_gather_loop(Index length) {
  constexpr std::array<PickLoop, 7> loops{gather_picks<4, 2>, gather_picks<4, 3>, gather_picks<4, 4>,
                                          gather_picks<4, 5>, gather_picks<4, 6>, gather_picks<4, 7>,
                                          gather_picks<4, 8>};
  return length >= 2 && length - 2 < std::ssize(loops) ? loops[length - 2] : nullptr;
}

PickLoop scatter_loop(Reduction reduction, DType type) {
  return for_arithmetic_type<PickLoop>(type, [&]<class T>(T /*element*/) {
    return for_reduction(reduction, [](auto kind) -> PickLoop { return scatter_picks<T, fold<kind(), T>>; });
  });
}

PickLoop overwriting_loop(DType type) {
  return for_arithmetic_type<PickLoop>(type, []<class T>(T /*element*/) { return scatter_picks<T, later<T>>; });
}

BlockLoop scan_loop(Reduction reduction, DType type) {
  return for_arithmetic_type<BlockLoop>(type, [&]<class T>(T /*element*/) {
    return reduction == Reduction::sum ? scan_block<Reduction::sum, T> : scan_block<Reduction::product, T>;
  });
}

BlockLoop merge_loop(Reduction reduction, DType from, DType to, bool starts) {
  if (from != to) return starts ? overwrite<float, double> : merge<Reduction::sum, float, double>;
  return for_arithmetic_type<BlockLoop>(from, [&]<class T>(T /*element*/) {
    return starts ? overwrite<T, T>
                  : for_reduction(reduction, [](auto kind) -> BlockLoop { return merge<kind(), T, T>; });
  });
}

BlockLoop fold_loop(Reduction reduction, DType type, bool along_rows, const Simd& simd) {
  if (is_floating(type))
    return (along_rows ? simd.of(type).fold_rows : simd.of(type).fold_columns)[static_cast<std::size_t>(reduction)];
  return for_arithmetic_type<BlockLoop>(type, [&]<class T>(T /*element*/) {
    return for_reduction(reduction, [&](auto kind) -> BlockLoop {
      return along_rows ? fold_block<kind(), T, true> : fold_block<kind(), T, false>;
    });
  });
}

}  // namespace weft::cpu
