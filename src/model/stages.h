#pragma once

#include <functional>
#include <list>
#include <optional>
#include <unordered_map>

#include "model/wiring.h"
#include "weft/compile.h"

namespace weft {

/// Runs a block as compiled stages. A step that needs values on the host ends one stage, runs alone, and starts the
/// next. Which steps do is found by trying, since it depends on whether those values come from constants and shapes
/// alone.
class Stages {
 public:
  using RunStep = std::function<void(const Step&, Frame&)>;

  Stages(const Block& block, Slot slot_count, RunStep run_step);
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;

  /// The block's inputs, and what it reads of enclosing blocks, are in `frame`. Its outputs are left there.
  void run(Frame& frame);

 private:
  struct Stage {
    /// Places in `order_`.
    std::size_t first, end;
    std::vector<Slot> reads{}, writes{};
    /// The capture refers to their tensors rather than take them as arguments, so that it can pack them once.
    std::vector<const Step*> weights{};
    /// Absent for one step that runs alone.
    std::optional<CompiledFunction> compiled{};
  };
  using Position = std::list<Stage>::iterator;

  void add_compiled(Position before, std::size_t first, std::size_t end);
  void run_stage(const Stage& stage, Frame& frame) const;

  Slot slot_count_;
  RunStep run_step_;
  std::vector<const Step*> order_;
  /// The place in `order_` of each slot's last reader.
  std::unordered_map<Slot, std::size_t> last_read_;
  std::unordered_map<Slot, const Step*> weights_;
  std::list<Stage> stages_;
  /// The step that is being captured.
  std::size_t current_ = 0;
};

}  // namespace weft
