#pragma once

#include <functional>
#include <limits>
#include <map>
#include <span>

#include "backend/printer/serial.h"
#include "compiler/plan.h"

namespace weft::printer {

/// The values of a program's last inputs, and copies of them in other orders.
class StoredArrays {
 public:
  StoredArrays(int input_count, std::vector<Bytes> values);

  /// Null unless the buffer is stored.
  const Bytes* values_of(const Buffer& buffer) const;
  /// The buffer for a copy of some of a stored operand's elements, in order. `find_offsets` is called once for each
  /// `key`, and gives `padding` for a zero.
  int copy_of(const Access& operand, std::vector<Index> key, const std::function<std::vector<Index>()>& find_offsets,
              Plan& plan);

  /// Makes the copies now that kernels would make of stored arrays on every run, and drops those kernels.
  void take_over_copies(std::vector<Kernel>& kernels, Plan& plan);

  static constexpr Index padding = std::numeric_limits<Index>::min();

 private:
  /// Stores some of an operand's elements, and gives their binding.
  int add(const Access& operand, std::span<const Index> offsets, const Plan& plan);

  int first_binding_;
  std::vector<Bytes> values_;
  std::map<std::vector<Index>, int> copies_;
};

/// How far an operand has moved at each turn of these loops, in row-major order.
std::vector<Index> offsets_along(const Kernel& kernel, const Access& operand, const std::vector<int>& loops);

}  // namespace weft::printer
