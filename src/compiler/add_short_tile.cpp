#include "compiler/passes.h"

// A short tile still runs on whole vectors. Its spare rows start as zeros and go through the same arithmetic as the
// others, but never reach a sum over the rows, a check or an array of the whole batch.
namespace weft {
namespace {

class ShortTile {
 public:
  ShortTile(const Machine& machine, Plan& plan) : plan_(plan), rows_(plan.tiling.last_tile_rows()) {
    // A tile's full length joins the next axis into one long run, which is worth a few more spare rows.
    const Index whole_vectors = round_up(rows_, machine.lanes(DType::float32));
    padded_rows_ = 3 * whole_vectors >= 2 * plan.tiling.tile_rows ? plan.tiling.tile_rows : whole_vectors;
  }

  void adapt(Kernel kernel, std::vector<Kernel>& kernels) {
    auto* map = std::get_if<MapBody>(&kernel.body);
    const bool only_reads = map == nullptr || (map->instructions.size() == 1 && kernel.writes.size() == 1);
    const bool exact = plan_.crosses_tile_edge(kernel) ||
                       (only_reads && (kernel.can_fault() || plan_.writes_to(kernel, Buffer::Kind::partial)));
    kernel.extents[kernel.divided] = padded_rows_;
    if (exact) {
      if (rows_ < padded_rows_ && plan_.writes_to(kernel, Buffer::Kind::tile)) kernels.push_back(zeroing(kernel));
      kernel.extents[kernel.divided] = rows_;
    } else if (map != nullptr && rows_ < padded_rows_) {
      for (std::size_t number = 0; number < kernel.writes.size(); ++number) {
        MapBody::Result& result = map->results[number];
        if (plan_.buffer_of(kernel.writes[number]).kind != Buffer::Kind::partial) continue;
        result.value = masked(kernel, result.value, identity_of(result.reduction.value()));
      }
      for (MapBody::Check& check : map->checks) check.value = masked(kernel, check.value, 1);
    }
    kernels.push_back(std::move(kernel));
  }

 private:
  Access constant(const Kernel& kernel, DType type, std::vector<double> values) {
    Access operand{0, 0, std::vector<Index>(kernel.extents.size())};
    operand.strides[kernel.divided] = values.size() > 1 ? 1 : 0;
    const Index elements = std::ssize(values);
    operand.buffer = plan_.add_buffer(
        {.kind = Buffer::Kind::constant, .type = type, .elements = elements, .values = std::move(values)});
    return operand;
  }

  /// Stale bytes in the spare rows could be subnormal numbers, which are slow.
  Kernel zeroing(Kernel kernel) {
    const DType type = plan_.buffer_of(kernel.writes[0]).type;
    kernel.reads = {constant(kernel, type, {0})};
    kernel.body = copy_body(type, type);
    return kernel;
  }

  /// Appends to a map the value that has `spare` in the spare rows.
  int masked(Kernel& kernel, int value, double spare) {
    auto& instructions = std::get<MapBody>(kernel.body).instructions;
    const DType type = instructions[value].type;
    const auto append = [&](const Instruction& instruction) {
      instructions.push_back(instruction);
      return static_cast<int>(instructions.size()) - 1;
    };
    const auto read = [&](std::vector<double> values) {
      kernel.reads.push_back(constant(kernel, type, std::move(values)));
      return append({Instruction::Kind::read, type, {static_cast<int>(kernel.reads.size()) - 1}});
    };
    std::vector<double> is_real(padded_rows_, 0);
    std::fill_n(is_real.begin(), rows_, 1);
    return append({Instruction::Kind::apply, type, {read(std::move(is_real)), value, read({spare})}, Function::select});
  }

  Plan& plan_;
  Index rows_;
  Index padded_rows_;
};

}  // namespace

void add_short_tile(const Machine& machine, Plan& plan) {
  if (plan.tiling.rows == 0 || plan.tiling.last_tile_rows() == plan.tiling.tile_rows) return;
  ShortTile short_tile(machine, plan);
  for (Phase& phase : plan.phases) {
    if (!phase.tiled) continue;
    for (const Kernel& kernel : phase.kernels) short_tile.adapt(kernel, phase.short_tile_kernels);
  }
}

}  // namespace weft
