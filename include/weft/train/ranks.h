#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "weft/dtype.h"

namespace weft {

/// The processes that train one model together, each on its share of every batch. By default there is only this one.
class Ranks {
 public:
  /// Those that Open MPI's `mpirun` started along with this one. Only if there are others is the library loaded.
  /// Use them from the thread that first calls this.
  static Ranks from_launcher();

  /// From 0.
  int rank() const { return rank_; }
  int count() const { return count_; }
  /// How many of them run on this machine.
  int local_count() const { return local_count_; }

  // Every rank must make the same calls of these, in the same order.

  /// Replaces float32 or float64 numbers by their sums over the ranks.
  void sum(std::span<std::byte> numbers, DType type) const;
  /// Whether it is true of any rank.
  bool any(bool condition) const;
  /// Gives every rank the contents of rank 0's.
  void broadcast(std::span<std::byte> bytes) const;
  void broadcast(std::string& text) const;
  /// The last call, before the process ends well.
  void finish() const;

  /// For a rank that has failed, and would leave the others waiting: ends them all with the exit status 1.
  [[noreturn]] void abort() const;

 private:
  int rank_ = 0;
  int count_ = 1;
  int local_count_ = 1;
};

}  // namespace weft
