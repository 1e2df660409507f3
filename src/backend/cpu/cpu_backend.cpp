#include "backend/cpu/cpu_backend.h"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>

#include "backend/cpu/finite_guard.h"
#include "backend/cpu/plan_runner.h"
#include "backend/cpu/simd.h"
#include "compiler/plan.h"
#include "core/fail.h"
#include "core/system.h"

namespace weft::cpu {
namespace {

const Simd& allowed_simd() {
  if (const char* value = std::getenv("WEFT_INSTRUCTIONS")) {
    const std::string_view most = value;
    if (most != "avx2" && most != "sse4") fail("WEFT_INSTRUCTIONS must be avx2 or sse4, not \"{}\"", most);
    // Newer sets have lower bits.
    hwy::DisableTargets((most == "avx2" ? HWY_AVX2 : HWY_SSE4) - 1);
  }
  return best_simd();
}

Simd without_pairs(Simd simd) {
  simd.paired = {};
  return simd;
}

/// A few samples often make up most of a gradient, so that many of its lines are tiny, and matter as little.
Simd for_training(Simd simd) {
  simd.paired.checks_each_line = false;
  return simd;
}

/// Integer products are sums in float32 that must not round, and end as integers.
bool needs_exact_sums(const ir::Program& program) {
  const auto keeps_sums = [](const ir::Primitive& primitive) {
    return ir::is_view(primitive) || primitive == ir::Primitive{ir::Map{Function::round}};
  };
  return std::ranges::any_of(program.nodes, [&](const ir::Node& node) {
    if (!ir::is<ir::Cast>(node.primitive) || node.type != DType::int64) return false;
    const ir::Node* source = &program[node.operands[0]];
    while (keeps_sums(source->primitive)) source = &program[source->operands[0]];
    return ir::is_product(source->primitive);
  });
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int workers)
      : simd_(allowed_simd()),
        plain_simd_(without_pairs(simd_)),
        training_simd_(for_training(simd_)),
        workers_(workers),
        arena_(memory_) {}

  std::string id() const override { return "cpu"; }

  std::string description() const override {
    return fmt::format("CPU ({}, {} thread{})", simd_.name, workers_.count(), workers_.count() == 1 ? "" : "s");
  }

  bool is_host() const override { return true; }
  bool has_float64() const override { return true; }
  MemoryUse memory() override {
    const auto [total, available] = host_memory();
    return {total, total - available};
  }

  std::byte* allocate(std::size_t bytes) override { return memory_.allocate(bytes); }
  void release(std::byte* memory, std::size_t bytes) noexcept override { memory_.release(memory, bytes); }
  void upload(std::byte* to, std::span<const std::byte> from) override { std::copy_n(from.data(), from.size(), to); }
  void download(std::span<std::byte> to, const std::byte* from) override { std::copy_n(from, to.size(), to.data()); }

  std::unique_ptr<Executable> load(const ir::Program& program) override { return load_with(plain_simd_, program, {}); }

  std::unique_ptr<Executable> load_with_fixed(const ir::Program& program, const std::vector<bool>& inputs) override {
    if (needs_exact_sums(program)) return load_with(plain_simd_, program, inputs);
    const bool trains = std::ranges::any_of(program.nodes, ir::is<ir::Assign>, &ir::Node::primitive);
    return load_with(trains ? training_simd_ : simd_, program, inputs);
  }

 private:
  std::unique_ptr<Executable> load_with(const Simd& simd, const ir::Program& program, const std::vector<bool>& fixed) {
    const auto load_plan = [this, &simd](const ir::Program& own, const std::vector<bool>& inputs, Shortcuts& taken) {
      const Machine machine{workers_.count(), std::max<Index>(simd.vector_bytes, 16)};
      return make_plan_runner(make_plan(own, machine, inputs, taken), simd, workers_, arena_);
    };
    return load_guarded(program, fixed, load_plan);
  }

  const Simd& simd_;
  /// For eager code, whose products are plain sums.
  const Simd plain_simd_;
  const Simd training_simd_;
  MemoryPool memory_;
  Workers workers_;
  Arena arena_;
};

}  // namespace

std::shared_ptr<Backend> make_backend(int workers) { return std::make_shared<CpuBackend>(workers); }

}  // namespace weft::cpu
