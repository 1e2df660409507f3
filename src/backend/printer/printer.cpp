#include "backend/printer/printer.h"

#include <algorithm>
#include <set>

#include "backend/printer/bodies.h"

namespace weft::printer {
namespace {

// Bounds the time that one source takes to compile.
constexpr std::size_t most_kernels_per_launch = 32;
// A longer plan repeats itself, as an unrolled loop does. With their offsets as arguments, the repeats share one text.
constexpr std::size_t most_distinct_phases = 32;

void print_any_body(const Nest& nest, const Share& share) {
  std::visit([&](const auto& body) { print_body(nest, share, body); }, nest.kernel().body);
}

PrintedKernel printed(const Source& source, Index groups, const Options& options) {
  return {source.text(options.group_size), groups, source.arrays(), source.numbers()};
}

/// Independent kernels side by side in one launch, each on its own run of groups. Starting a launch costs more than a
/// small kernel does.
class SideBySide {
 public:
  SideBySide(const Plan& plan, const Options& options, std::size_t offset_arguments)
      : plan_(plan), options_(options), source_(options.takes_shapes, offset_arguments) {}

  PrintedKernel print(std::span<const Kernel> kernels) {
    std::vector<Index> starts{0};
    for (const Kernel& kernel : kernels)
      starts.push_back(starts.back() + groups_per_part(kernel) * kernel.threading.parts);
    source_.note_reach(static_cast<double>(starts.back() * options_.group_size));
    const auto has_lanes = [](const Kernel& kernel) { return kernel.threading.lanes > 1; };
    for (const bool finishes : {false, true}) {
      // The one barrier stands outside every branch, so that all threads meet it.
      if (finishes && std::ranges::any_of(kernels, has_lanes)) source_.line("BARRIER;");
      for (std::size_t number = 0; number < kernels.size(); ++number) {
        if (finishes && !has_lanes(kernels[number])) continue;
        if (kernels.size() == 1) {
          source_.open("");
        } else {
          source_.open("if (group >= {} && group < {})", starts[number], starts[number + 1]);
        }
        print_share(kernels[number], plus("group", source_.number(-starts[number])), finishes);
        source_.close();
      }
    }
    return printed(source_, starts.back(), options_);
  }

 private:
  Index groups_per_part(const Kernel& kernel) const {
    return divide_up(items_of(kernel) * kernel.threading.lanes, options_.group_size);
  }

  void print_share(const Kernel& kernel, Text group, bool finishes) {
    const Nest nest(source_, kernel, plan_);
    const Threading& threading = kernel.threading;
    Share share{.parts = source_.number(threading.parts),
                .lanes = source_.number(threading.lanes),
                .group_size = options_.group_size};
    if (threading.parts > 1) {
      const Text groups = source_.number(groups_per_part(kernel));
      share.part = source_.let_index("part", fmt::format("{} / {}", group, groups));
      group = fmt::format("({} % {})", group, groups);
    }
    const Text items_per_group = source_.let_index("items", fmt::format("{} / {}", options_.group_size, share.lanes));
    Text slot = "thread";
    if (threading.lanes > 1) {
      const bool adjacent = threading.lanes_are_adjacent;
      const Text& divisor = adjacent ? share.lanes : items_per_group;
      slot = source_.let_index("slot", fmt::format("thread {} {}", adjacent ? '/' : '%', divisor));
      share.lane = source_.let_index("lane", fmt::format("thread {} {}", adjacent ? '%' : '/', divisor));
      share.first_thread = adjacent ? times(slot, share.lanes) : slot;
      share.lane_stride = adjacent ? "1" : items_per_group;
    }
    share.item = source_.let_index("item", plus(times(group, items_per_group), slot));

    std::string condition = fmt::format("{} < {}", share.item, items_of(nest));
    if (!plan_.faults.empty() && plan_.writes_to(kernel, Buffer::Kind::input)) {
      condition += fmt::format(" && *(GLOBAL i32*){} == {}", source_.array(fault_array), no_fault);
    }
    source_.open("if ({})", condition);
    if (!finishes) {
      print_any_body(nest, share);
    } else if (const auto* map = std::get_if<MapBody>(&kernel.body)) {
      finish(nest, share, *map);
    } else {
      finish(nest, share, std::get<ProductBody>(kernel.body));
    }
    source_.close();
  }

  const Plan& plan_;
  const Options& options_;
  Source source_;
};

/// What a group's threads have touched since their last barrier.
class Hazards {
 public:
  explicit Hazards(const Plan& plan) : plan_(plan) {}

  /// Notes a kernel, and tells whether a barrier must come before it.
  bool needs_barrier(const Kernel& kernel) {
    const bool clashes = meet(kernel.reads, written_) || meet(kernel.writes, written_) || meet(kernel.writes, read_);
    if (clashes) read_ = written_ = {};
    read_.insert(read_.end(), kernel.reads.begin(), kernel.reads.end());
    written_.insert(written_.end(), kernel.writes.begin(), kernel.writes.end());
    return clashes;
  }

 private:
  bool meet(const std::vector<Access>& some, const std::vector<Access>& others) const {
    const auto end_of = [](const Buffer& buffer) {
      return buffer.offset + buffer.elements * static_cast<Index>(size_of(buffer.type));
    };
    const auto overlap = [&](const Access& one, const Access& other) {
      const Buffer& a = plan_.buffer_of(one);
      const Buffer& b = plan_.buffer_of(other);
      return &a == &b || (a.is_local && b.is_local && a.offset < end_of(b) && b.offset < end_of(a));
    };
    return std::ranges::find_first_of(some, others, overlap) != some.end();
  }

  const Plan& plan_;
  std::vector<Access> read_, written_;
};

/// Each group carries its tiles through all the kernels.
PrintedKernel print_tiled(const Phase& phase, const Plan& plan, const Options& options) {
  const Tiling& tiling = plan.tiling;
  Source source(false);
  source.need_local(plan.local_bytes);
  source.note_reach(static_cast<double>(tiling.rows));
  const bool repeats = tiling.tiles() > tiling.workers;
  if (repeats) {
    source.open("for (count tile = group; tile < {}; tile += {})", tiling.tiles(), tiling.workers);
  } else {
    source.line("const count tile = group;");
  }
  source.line("const bool continues = tile != group;");
  source.line("const count tile_rows = tile == {} ? {} : {};", tiling.tiles() - 1, tiling.last_tile_rows(),
              tiling.tile_rows);
  Hazards hazards(plan);
  for (const Kernel& kernel : phase.kernels) {
    if (hazards.needs_barrier(kernel)) source.line("BARRIER;");
    source.open("");
    const Nest nest(source, kernel, plan);
    const Share share{.item = source.fresh("item")};
    source.open("for (count {0} = thread; {0} < {1}; {0} += {2})", share.item, items_of(nest), options.group_size);
    print_any_body(nest, share);
    source.close(2);
  }
  if (repeats) {
    source.line("BARRIER;");
    source.close();
  }
  return printed(source, tiling.workers, options);
}

}  // namespace

std::size_t arrays_of(std::span<const Kernel> kernels, const Plan& plan) {
  std::set<int> arrays{arena_array, fault_array};
  for (const Kernel& kernel : kernels) {
    for (const Access& read : kernel.reads) arrays.insert(array_of(plan.buffer_of(read)));
    for (const Access& write : kernel.writes) arrays.insert(array_of(plan.buffer_of(write)));
  }
  return arrays.size();
}

std::vector<PrintedKernel> print_phase(const Phase& phase, const Plan& plan, const Options& options) {
  if (phase.tiled) return {print_tiled(phase, plan, options)};
  std::vector<Kernel> own = phase.kernels;
  std::erase_if(own, [](const Kernel& kernel) { return kernel.library_call() >= 0; });
  const std::size_t most_kernels = options.takes_shapes ? 1 : most_kernels_per_launch;
  std::vector<PrintedKernel> launches;
  for (std::span<const Kernel> rest(own); !rest.empty();) {
    std::size_t count = std::min(rest.size(), most_kernels);
    while (count > 1 && arrays_of(rest.first(count), plan) > options.most_arrays) --count;
    // Two numbers take the room of one array among the arguments.
    const std::size_t spare =
        2 * (options.most_arrays - std::min(options.most_arrays, arrays_of(rest.first(count), plan)));
    launches.push_back(
        SideBySide(plan, options, plan.phases.size() > most_distinct_phases ? spare : 0).print(rest.first(count)));
    rest = rest.subspan(count);
  }
  return launches;
}

}  // namespace weft::printer
