#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "studio/typed_inputs.h"
#include "weft/model/runner.h"

namespace weft::studio {

class Devices;
struct Studio;

/// Throws if a run of the set would read a file that the studio does not reach. Paths may come from its variables.
void confine_sources(const DesignSet& set, const RunOptions& options);

/// A finished run of a set. It keeps what it was given, so that it can run again for a wire that is no output.
class Result {
 public:
  /// Runs what the request describes.
  Result(Studio& studio, const Fields& request);

  /// On the shared host. `graph` is its position in the set.
  Tensor value(Devices& devices, std::size_t graph, const std::string& wire);
  /// Gives the files that the outputs name.
  std::vector<std::string> save_outputs() const;
  const Json& description() const { return description_; }

 private:
  using Address = std::pair<std::size_t, std::string>;

  Runner runner_for(const WeightedDesign& weighted) const;
  Device place(Devices& devices, Runner& runner) const;
  State run_all(Runner& runner) const;
  /// From runs of its own, so that the shown values' buffers do not move on.
  Json node_profiles() const;

  TypedInputs typed_;
  RunOptions options_;
  const WeightedDesign set_;
  std::string device_;
  const Index runs_;
  Json description_;
  /// Kept only if an output names a file.
  std::optional<Runner> saver_;
  State outputs_;
  std::map<Address, Tensor> output_values_;
  std::mutex mutex_;
  /// The last few other wires that were asked for.
  std::deque<std::pair<Address, Tensor>> probed_;
};

/// The last few results.
class Results {
 public:
  /// Gives its id.
  std::string add(std::shared_ptr<Result> result);
  std::shared_ptr<Result> get(const std::string& id);

 private:
  std::mutex mutex_;
  std::deque<std::pair<std::string, std::shared_ptr<Result>>> kept_;
};

}  // namespace weft::studio
