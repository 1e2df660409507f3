#pragma once

#include <unordered_map>

#include "core/origin.h"

namespace weft {

struct Expense {
  double seconds = 0, flops = 0, bytes = 0;

  void operator+=(const Expense& more) {
    seconds += more.seconds;
    flops += more.flops;
    bytes += more.bytes;
  }
};

/// While one lives, the CPU times the kernels of the calling thread's programs, and enters them here.
class Ledger {
 public:
  Ledger();
  ~Ledger();
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  static Ledger* current();

  /// A kernel with no origin, as an eager primitive's is, takes the current one.
  void charge(Origin origin, const Expense& expense);
  Expense expense_of(Origin origin) const;

 private:
  Ledger* outer_;
  std::unordered_map<Origin, Expense> expenses_;
};

}  // namespace weft
