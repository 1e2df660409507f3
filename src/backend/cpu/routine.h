#pragma once

#include <atomic>
#include <memory>

#include "backend/cpu/simd.h"
#include "compiler/plan.h"

namespace weft::cpu {

/// The lowest-numbered fault that any worker has raised.
class RaisedFault {
 public:
  void raise(int fault) {
    int known = number_.load(std::memory_order_relaxed);
    while ((known < 0 || fault < known) && !number_.compare_exchange_weak(known, fault, std::memory_order_relaxed)) {
    }
  }
  /// −1 if none.
  int number() const { return number_.load(std::memory_order_relaxed); }
  void clear() { number_.store(-1, std::memory_order_relaxed); }

 private:
  std::atomic<int> number_{-1};
};

/// One run of a routine on one worker.
struct Call {
  /// The addresses of the kernel's reads, then its writes, then room for one more. The routine may change them.
  std::byte** operands;
  std::byte* scratch;
  /// Where the range starts on the kernel's divided loop.
  Index origin;
  /// Whether the worker's partial results already hold earlier tiles.
  bool continues;
  RaisedFault* fault;
};

/// A kernel with all its choices made and its tables worked out, so that a run does arithmetic alone.
/// Workers may share one.
class Routine {
 public:
  virtual ~Routine() = default;
  virtual void run(const Call& call) const = 0;
  virtual Index scratch_bytes() const { return 0; }
  virtual std::size_t table_bytes() const { return 0; }
};

std::unique_ptr<Routine> make_routine(const MapBody& body, const Kernel& kernel, const Plan& plan, const Simd& simd);
std::unique_ptr<Routine> make_routine(const ProductBody& body, const Kernel& kernel, const Plan& plan,
                                      const Simd& simd);
std::unique_ptr<Routine> make_routine(const WindowBody& body, const Kernel& kernel, const Plan& plan, const Simd& simd);
std::unique_ptr<Routine> make_routine(const IndexedBody& body, const Kernel& kernel, const Plan& plan,
                                      const Simd& simd);
std::unique_ptr<Routine> make_routine(const ScanBody& body, const Kernel& kernel, const Plan& plan, const Simd& simd);
std::unique_ptr<Routine> make_routine(const SortBody& body, const Kernel& kernel, const Plan& plan, const Simd& simd);
std::unique_ptr<Routine> make_routine(const NumberedBody& body, const Kernel& kernel, const Plan& plan,
                                      const Simd& simd);

}  // namespace weft::cpu
