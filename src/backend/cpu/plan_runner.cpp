#include "backend/cpu/plan_runner.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "backend/cpu/cache_lines.h"
#include "backend/cpu/routine.h"
#include "compiler/cost.h"
#include "core/element.h"

namespace weft::cpu {
namespace {

/// An operand's address: `bases[base] + offset + tile·tile_stride`.
struct Address {
  int base;
  Index offset, tile_stride;
};
constexpr int arena_base = 0;
constexpr int constants_base = 1;
constexpr int kept_base = 2;
constexpr int first_binding_base = 3;

struct Invocation {
  const Routine* routine;
  std::vector<Address> addresses;
  Index origin;
  Origin asked_by;
  /// Of one call, and of those since the ledger was last charged.
  Expense work, spent{};
};

/// What one worker does in one phase: the same calls for each of a run of tiles. Whole arrays count as one tile.
struct Share {
  std::vector<Invocation> calls;
  /// For the tile `end_tile` − 1, if it is short.
  std::vector<Invocation> short_tile_calls;
  Index first_tile = 0, end_tile = 1;
};

class PlanRunner final : public Executable, private Workers::Job {
 public:
  PlanRunner(const Plan& plan, const Simd& simd, Workers& workers, Arena& arena)
      : workers_(workers),
        arena_(arena),
        kept_(arena.pool()),
        kept_bytes_(plan.kept_bytes + cache_line),
        preparing_phases_(plan.preparing_phases),
        prepared_from_(plan.prepared_from),
        faults_(plan.faults),
        tile_rows_(plan.tiling.tile_rows),
        shares_(plan.workers) {
    for (const Phase& phase : plan.phases) {
      for (std::vector<Share>& shares : shares_) shares.emplace_back();
      if (phase.tiled) {
        add_tiled(phase, plan, simd);
      } else {
        for (const Kernel& kernel : phase.kernels) add_whole(kernel, plan, simd);
      }
    }
    const auto is_idle = [](const Share& share) { return share.calls.empty() && share.short_tile_calls.empty(); };
    while (shares_.size() > 1 && std::ranges::all_of(shares_.back(), is_idle)) shares_.pop_back();
    scratch_start_ = round_up(plan.arena_bytes, cache_line);
    operands_bytes_ = round_up(operands_bytes_, cache_line);
    scratch_bytes_ = round_up(operands_bytes_ + scratch_bytes_, 2 * cache_line);
    constant_offsets_.clear();
    product_routines_.clear();
  }

  void run(Bindings bindings) override {
    const int team = static_cast<int>(shares_.size());
    set_base(arena_base, arena_.reserve(scratch_start_ + team * scratch_bytes_));
    set_base(constants_base, reinterpret_cast<std::byte*>(constants_.data()));
    for (int binding = 0; binding < std::ssize(bindings); ++binding)
      set_base(first_binding_base + binding, bindings[binding]);
    const bool prepares = first_phase_ < preparing_phases_;
    if (prepares) {
      set_base(kept_base, kept_.reserve(kept_bytes_));
      // Stale bytes in a packed array's spare lanes could be subnormal numbers, which are slow.
      std::fill_n(bases_[kept_base], kept_bytes_, std::byte{0});
    }
    Ledger* ledger = Ledger::current();
    if (is_timed_ != (ledger != nullptr)) is_timed_ = !is_timed_;
    if (team == 1 || workers_.are_crowded_out()) {
      work_as(0, team);
    } else {
      workers_.run(team, *this);
    }
    if (ledger != nullptr) charge(*ledger);
    if (prepares && fault_.number() < 0) first_phase_ = preparing_phases_;
    if (fault_.number() < 0) return;
    const ir::Fault& fault = faults_[fault_.number()];
    fault_.clear();
    throw_fault(fault);
  }

  std::size_t bytes() const override { return bytes_; }

  std::span<const int> prepared_from() const override { return prepared_from_; }
  std::size_t prepared_bytes() const override { return kept_.size(); }
  void forget_prepared() override {
    kept_.release();
    first_phase_ = 0;
  }

 private:
  /// Leaves an unchanged entry alone, so that it stays in the other workers' caches.
  void set_base(int base, std::byte* address) {
    if (base >= std::ssize(bases_)) bases_.resize(base + 1);
    if (bases_[base] != address) bases_[base] = address;
  }

  void work(int worker) noexcept override { work_as(worker, worker + 1); }

  /// Does the shares of a range of workers: one, or all.
  void work_as(int first, int end) {
    const bool is_alone = end - first == std::ssize(shares_);
    for (int phase = first_phase_; phase < std::ssize(shares_[first]); ++phase) {
      for (int worker = first; worker < end; ++worker) run_share(worker, shares_[worker][phase]);
      // After a fault the barriers still have to be met.
      if (!is_alone && phase + 1 < std::ssize(shares_[first])) workers_.barrier(first);
    }
  }

  void run_share(int worker, Share& share) {
    std::byte* own = bases_[arena_base] + scratch_start_ + worker * scratch_bytes_;
    Call call{reinterpret_cast<std::byte**>(own), own + operands_bytes_, 0, false, &fault_};
    for (Index tile = share.first_tile; tile < share.end_tile && fault_.number() < 0; ++tile) {
      call.continues = tile > share.first_tile;
      const bool is_short = tile + 1 == share.end_tile && !share.short_tile_calls.empty();
      for (Invocation& invocation : is_short ? share.short_tile_calls : share.calls) {
        std::byte** operand = call.operands;
        for (const Address& address : invocation.addresses) {
          *operand++ = bases_[address.base] + address.offset + tile * address.tile_stride;
        }
        call.origin = invocation.origin + tile * tile_rows_;
        is_timed_ ? run_timed(invocation, call) : invocation.routine->run(call);
      }
    }
  }

  static void run_timed(Invocation& invocation, const Call& call) {
    const auto start = std::chrono::steady_clock::now();
    invocation.routine->run(call);
    invocation.work.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    invocation.spent += invocation.work;
  }

  /// The workers run side by side, so an origin's time is that of the one that spent the most on it.
  void charge(Ledger& ledger) {
    std::map<Origin, double> longest;
    for (std::vector<Share>& shares : shares_) {
      std::map<Origin, double> own;
      for (Share& share : shares) {
        for (std::vector<Invocation>* calls : {&share.calls, &share.short_tile_calls}) {
          for (Invocation& invocation : *calls) {
            own[invocation.asked_by] += std::exchange(invocation.spent.seconds, 0);
            ledger.charge(invocation.asked_by, std::exchange(invocation.spent, {}));
          }
        }
      }
      for (const auto& [origin, seconds] : own) longest[origin] = std::max(longest[origin], seconds);
    }
    for (const auto& [origin, seconds] : longest) ledger.charge(origin, {.seconds = seconds});
  }

  void add_tiled(const Phase& phase, const Plan& plan, const Simd& simd) {
    const Tiling& tiling = plan.tiling;
    for (int worker = 0; worker < tiling.workers; ++worker) {
      shares_[worker].back().first_tile = tiling.first_tile(worker);
      shares_[worker].back().end_tile = tiling.first_tile(worker + 1);
    }
    for (const Kernel& kernel : phase.kernels) {
      if (tiling.rows < tiling.tile_rows) break;
      const Routine* routine = add_routine(kernel, plan, simd);
      for (int worker = 0; worker < tiling.workers; ++worker) {
        shares_[worker].back().calls.push_back(invocation_of(routine, kernel, plan, worker, 0));
      }
    }
    const int last = tiling.workers - 1;
    for (const Kernel& kernel : phase.short_tile_kernels) {
      shares_[last].back().short_tile_calls.push_back(
          invocation_of(add_routine(kernel, plan, simd), kernel, plan, last, 0));
    }
  }

  void add_whole(const Kernel& kernel, const Plan& plan, const Simd& simd) {
    if (kernel.divided < 0) {
      shares_[kernel.owner].back().calls.push_back(
          invocation_of(add_routine(kernel, plan, simd), kernel, plan, kernel.owner, 0));
      return;
    }
    std::map<Index, const Routine*> by_extent;
    Kernel part = kernel;
    for (int worker = 0; worker < kernel.parts; ++worker) {
      const Index origin = plan.part_start(kernel, worker);
      part.extents[kernel.divided] = plan.part_start(kernel, worker + 1) - origin;
      const Routine*& routine = by_extent[part.extents[kernel.divided]];
      if (routine == nullptr) routine = add_routine(part, plan, simd);
      shares_[worker].back().calls.push_back(invocation_of(routine, part, plan, worker, origin));
    }
  }

  const Routine* add_routine(const Kernel& kernel, const Plan& plan, const Simd& simd) {
    const auto* product = std::get_if<ProductBody>(&kernel.body);
    if (product == nullptr) return add_new_routine(kernel, plan, simd);
    // A loop's steps and a convolution's bands differ only in their addresses, and their tables would crowd the cache.
    std::vector<Index> key{product->adds,        product->rectifies, product->gates,
                           product->accumulates, kernel.is_tiled(),  std::ssize(kernel.extents)};
    key.insert(key.end(), kernel.extents.begin(), kernel.extents.end());
    for (const auto* operands : {&kernel.reads, &kernel.writes}) {
      for (const Access& operand : *operands) {
        const Buffer& buffer = plan.buffer_of(operand);
        key.insert(key.end(),
                   {static_cast<Index>(buffer.kind), static_cast<Index>(buffer.type), buffer.elements, buffer.is_kept});
        key.insert(key.end(), operand.strides.begin(), operand.strides.end());
      }
    }
    const Routine*& routine = product_routines_[key];
    if (routine == nullptr) routine = add_new_routine(kernel, plan, simd);
    return routine;
  }

  const Routine* add_new_routine(const Kernel& kernel, const Plan& plan, const Simd& simd) {
    routines_.push_back(
        std::visit([&](const auto& body) { return make_routine(body, kernel, plan, simd); }, kernel.body));
    const Routine& routine = *routines_.back();
    const std::size_t operands = kernel.reads.size() + kernel.writes.size() + 1;
    operands_bytes_ = std::max(operands_bytes_, static_cast<Index>(operands * sizeof(std::byte*)));
    scratch_bytes_ = std::max(scratch_bytes_, routine.scratch_bytes());
    bytes_ += routine.table_bytes();
    return &routine;
  }

  Invocation invocation_of(const Routine* routine, const Kernel& kernel, const Plan& plan, int worker, Index origin) {
    Invocation invocation{routine, {}, origin, kernel.origin, work_of(kernel, plan)};
    const auto add = [&](const Access& operand, bool writes) {
      const Buffer& buffer = plan.buffer_of(operand);
      const auto size = static_cast<Index>(size_of(buffer.type));
      Address address{arena_base, buffer.offset + operand.offset * size, buffer.tile_stride};
      if (buffer.binding >= 0) address.base = first_binding_base + buffer.binding;
      if (buffer.is_kept) address.base = kept_base;
      if (buffer.kind == Buffer::Kind::tile || (buffer.kind == Buffer::Kind::partial && writes)) {
        address.offset += worker * buffer.worker_stride;
      } else if (buffer.kind == Buffer::Kind::constant) {
        address = {constants_base, constant_offset(operand.buffer, buffer), 0};
      } else if (kernel.divided >= 0) {
        const Index stride = operand.strides[kernel.divided] * size;
        address.offset += origin * stride;
        if (kernel.is_tiled()) address.tile_stride = tile_rows_ * stride;
      }
      invocation.addresses.push_back(address);
    };
    for (const Access& read : kernel.reads) add(read, false);
    for (const Access& write : kernel.writes) add(write, true);
    return invocation;
  }

  Index constant_offset(int number, const Buffer& buffer) {
    const auto [entry, is_new] = constant_offsets_.try_emplace(number, constants_.size() * sizeof(double));
    if (is_new) {
      constants_.resize(constants_.size() + buffer.values.size());
      std::byte* address = reinterpret_cast<std::byte*>(constants_.data()) + entry->second;
      for (const double value : buffer.values) {
        fill_elements(address, 1, buffer.type, value);
        address += size_of(buffer.type);
      }
    }
    return entry->second;
  }

  Workers& workers_;
  Arena& arena_;
  /// What the preparing phases leave for all later runs, which start after them.
  Arena kept_;
  Index kept_bytes_;
  int preparing_phases_, first_phase_ = 0;
  std::vector<int> prepared_from_;
  std::vector<ir::Fault> faults_;
  Index tile_rows_;
  /// By worker, then by phase.
  std::vector<std::vector<Share>> shares_;
  std::vector<std::unique_ptr<Routine>> routines_;
  std::map<std::vector<Index>, const Routine*> product_routines_;
  /// Room for elements of any type.
  std::vector<double> constants_;
  std::map<int, Index> constant_offsets_;
  std::vector<std::byte*> bases_;
  /// After the plan's buffers, each worker has its operands' addresses and then its routines' scratch.
  Index scratch_start_ = 0, operands_bytes_ = 0, scratch_bytes_ = 0;
  std::size_t bytes_ = 0;
  bool is_timed_ = false;
  RaisedFault fault_;
};

}  // namespace

std::unique_ptr<Executable> make_plan_runner(const Plan& plan, const Simd& simd, Workers& workers, Arena& arena) {
  return std::make_unique<PlanRunner>(plan, simd, workers, arena);
}

}  // namespace weft::cpu
