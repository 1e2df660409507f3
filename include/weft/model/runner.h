#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "weft/model/weighted_design.h"

namespace weft {

/// What takes the place of an input's own source. A tensor must have the input's shape. A file's path is taken as it
/// is, not from the design's folder.
using GivenInput = std::variant<Tensor, Graph::Source>;

struct RunOptions {
  /// The design's own file, beside which its sources lie.
  std::filesystem::path file{};
  /// The first set if empty.
  std::string set{};
  /// Values for variables, as `--set` takes them, and for free sizes such as "batch". A free size that is not given
  /// here follows the inputs that are tensors or files, and is otherwise 1.
  TextMap variables{};
  /// "x" gives every graph's input of that name, and "GRAPH/x" one graph's.
  std::map<std::string, GivenInput, std::less<>> inputs{};
  /// Whether an input that has no value gets random numbers from 0 to 1. Otherwise it is a fault.
  bool fill_at_random = false;
  /// Decides random sources, and seeds the calling thread's generator for initial weights and random operators.
  std::uint64_t seed = 0;
};

/// Runs the active graphs of one set in order, in evaluation mode. Use it from one thread at a time.
class Runner {
 public:
  /// Reads the sources and checks the set for their shapes, and throws every fault in one error. It starts on the
  /// default device.
  explicit Runner(const WeightedDesign& weighted, const RunOptions& options = {});
  Runner(Runner&&) noexcept;
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  /// Gives every graph's outputs, which stay on the device. `given` replaces inputs from this run on, and is named as
  /// `RunOptions::inputs` is. A run that fails leaves the buffers as they were.
  State run(const State& given = {});
  /// Saves those of a run's outputs that name a file, and gives their files by their names. It writes only inside
  /// the current folder, and never over the design, its weights or its sources.
  TextMap save(const State& outputs) const;
  /// Throws what `save` would throw for a file's name, and changes nothing.
  void require_savable() const;

  /// The values of the inputs that read no buffer, under names that `run` takes.
  State inputs() const;
  std::vector<std::string> output_names() const;
  /// The active graphs, as they run.
  std::vector<const Graph*> graphs() const;
  /// The design's file, its weights' and those of the sources.
  const std::vector<std::filesystem::path>& files_read() const;
  /// What a user should know, such as that an input was rounded to a narrower float.
  const std::vector<std::string>& notes() const;

  /// What one run asks of a device, for `choose_device`. A loop counts as one trip.
  Workload workload() const;
  void to(const Device& device);

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace weft
