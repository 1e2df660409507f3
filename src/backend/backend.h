#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/program.h"
#include "weft/device.h"

namespace weft {

/// The addresses of a program's inputs, then of its outputs.
using Bindings = std::span<std::byte* const>;

/// A program that one back end has made ready to run.
class Executable {
 public:
  virtual ~Executable() = default;
  /// Allocates nothing after the first time. Throws the program's fault if it meets one.
  virtual void run(Bindings bindings) = 0;
  /// About how much host memory it holds.
  virtual std::size_t bytes() const = 0;

  /// The fixed inputs from which it computes something once, and the bytes in which it keeps that.
  virtual std::span<const int> prepared_from() const { return {}; }
  virtual std::size_t prepared_bytes() const { return 0; }
  /// Frees those bytes. The next run computes them again.
  virtual void forget_prepared() {}
};

/// An operand of a primitive that runs at once.
struct ArrayView {
  std::byte* data;
  const Layout* layout;
  DType type;
};

/// An executable, with the shape and type of each of its results.
struct ReadyProgram {
  std::unique_ptr<Executable> executable;
  std::vector<std::pair<Shape, DType>> results;
};

class PlanCache;

/// What a device supplies: memory, and a way to run programs. Safe from several threads, which take turns.
class Backend {
 public:
  Backend();
  virtual ~Backend();

  virtual std::string id() const = 0;
  virtual std::string description() const = 0;
  /// Whether the program can follow its addresses.
  virtual bool is_host() const = 0;
  virtual bool has_float64() const = 0;
  virtual MemoryUse memory() = 0;
  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void release(std::byte* memory, std::size_t bytes) noexcept = 0;
  /// Both are done with the host's memory when they return.
  virtual void upload(std::byte* to, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, const std::byte* from) = 0;
  /// The result must not outlive the back end.
  virtual std::unique_ptr<Executable> load(const ir::Program& program) = 0;
  /// The same, given which inputs seldom change. When one has, the caller calls `forget_prepared` before the next run.
  virtual std::unique_ptr<Executable> load_with_fixed(const ir::Program& program, const std::vector<bool>& /*inputs*/) {
    return load(program);
  }
  /// See `Device::run_ahead`.
  virtual void run_ahead(const std::function<void()>& calls) { calls(); }

  void run(Executable& executable, Bindings bindings);
  /// Runs one primitive as a program of its own, so that eager code needs no kernels of its own.
  /// `result` is row-major, or null for an effect.
  void run(const ir::Primitive& primitive, std::span<const ArrayView> operands, const Shape& shape, DType type,
           std::byte* result);
  /// Runs the program that `name` stands for, which `describe` gives when the cache lacks it for these layouts.
  /// `allocate_result` is called for each result in turn.
  void run_named(std::string_view name, std::span<const ArrayView> operands,
                 const std::function<ir::Program()>& describe,
                 const std::function<std::byte*(const Shape&, DType)>& allocate_result);

  /// Keeps other threads from the device while it lasts.
  std::unique_lock<std::recursive_mutex> take_turn() { return std::unique_lock(turn_); }

 protected:
  /// For a back end whose plans hold on to its members, before those go.
  void forget_plans();

 private:
  void bind(std::span<const ArrayView> operands);

  std::recursive_mutex turn_;
  std::unique_ptr<PlanCache> plans_;
  std::vector<std::byte*> bindings_;
};

/// Copies between any two devices, through the host if neither is one.
void copy_bytes(Backend& to_device, std::byte* to, Backend& from_device, const std::byte* from, std::size_t bytes);

/// Throws what a failed check stands for.
[[noreturn]] void throw_fault(const ir::Fault& fault);

}  // namespace weft
