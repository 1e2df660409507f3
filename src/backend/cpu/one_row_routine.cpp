#include "backend/cpu/one_row_routine.h"

#include <algorithm>
#include <optional>

#include "backend/cpu/nest.h"

// One row uses each weight once, so there is nothing to block for, and starting the general loops would take as long as
// a small layer's arithmetic.
namespace weft::cpu {
namespace {

class OneRowRoutine final : public Routine {
 public:
  struct Axes {
    Axis terms, panels, columns;
    /// Which read is which.
    std::size_t row, weights;
  };

  OneRowRoutine(const ProductBody& body, const Axes& axes, DType type, const FloatLoops& loops)
      : row_(axes.row), weights_(axes.weights), result_(body.adds ? 3 : 2), adds_(body.adds) {
    const auto size = static_cast<Index>(size_of(type));
    const Index lanes = loops.lanes;
    const Index vectors = divide_up(axes.columns.extent, lanes);
    const Index cuts = divide_up(vectors, most_one_row_vectors);
    for (Index panel = 0; panel < axes.panels.extent; ++panel) {
      for (Index cut = 0; cut < cuts; ++cut) {
        const Index first = vectors * cut / cuts;
        const Index end = vectors * (cut + 1) / cuts;
        const auto offset = [&](std::size_t operand) {
          return (panel * axes.panels.strides[operand] + first * lanes) * size;
        };
        pieces_.push_back({loops.one_row[end - first - 1],
                           {axes.terms.extent, axes.terms.strides[row_], axes.terms.strides[weights_],
                            std::min(lanes, axes.columns.extent - (end - 1) * lanes), body.rectifies},
                           offset(weights_),
                           offset(bias),
                           offset(result_)});
      }
    }
  }

  std::size_t table_bytes() const override { return pieces_.size() * sizeof(Piece); }

  void run(const Call& call) const override {
    std::byte** at = call.operands;
    for (const Piece& piece : pieces_) {
      piece.loop(piece.panel, at[row_], at[weights_] + piece.weights, adds_ ? at[bias] + piece.bias : nullptr,
                 at[result_] + piece.result);
    }
  }

 private:
  static constexpr std::size_t bias = 2;

  struct Piece {
    OneRowLoop loop;
    OneRowPanel panel;
    /// In bytes.
    Index weights, bias, result;
  };

  std::size_t row_, weights_, result_;
  bool adds_;
  std::vector<Piece> pieces_;
};

}  // namespace

std::unique_ptr<Routine> make_one_row_routine(const ProductBody& body, const Kernel& kernel, const Plan& plan,
                                              const Simd& simd) {
  if (kernel.is_tiled() || body.gates || body.accumulates || plan.writes_to(kernel, Buffer::Kind::partial))
    return nullptr;
  const std::size_t result = kernel.reads.size();
  std::vector<Axis> axes = nest_of(kernel, result);
  const auto take = [&](std::size_t operand, Index stride) -> std::optional<Axis> {
    const auto found = std::ranges::find(axes, stride, [&](const Axis& axis) { return axis.strides[operand]; });
    if (found == axes.end()) return std::nullopt;
    std::rotate(found, found + 1, axes.end());
    return take_innermost(axes, result + 1);
  };
  const std::optional<Axis> terms = take(result, 0);
  const std::optional<Axis> columns = take(result, 1);
  const Axis panels = take_innermost(axes, result + 1);
  // The general loops add a longer sum up in blocks, which rounds less.
  constexpr Index most_terms = 2048;
  if (!terms || !columns || !axes.empty() || terms->extent > most_terms) return nullptr;
  const std::size_t row = columns->strides[0] == 0 ? 0 : 1;
  const Buffer& weights = plan.buffer_of(kernel.reads[1 - row]);
  if (!weights.is_kept || columns->strides[row] != 0 || columns->strides[1 - row] != 1 || panels.strides[row] != 0 ||
      (panels.extent > 1 && panels.strides[result] == 0) || (body.adds && columns->strides[2] != 1)) {
    return nullptr;
  }
  return std::make_unique<OneRowRoutine>(body, OneRowRoutine::Axes{*terms, panels, *columns, row, 1 - row},
                                         weights.type, simd.of(weights.type));
}

}  // namespace weft::cpu
