#include "cli/given_weights.h"

#include <functional>

#include "cli/files.h"
#include "cli/output.h"
#include "weft/model/weights_file.h"
#include "weft/random.h"

namespace weft::cli {
namespace {

/// `assign` loads what fits, and lists the rest.
void load_by(const std::function<std::vector<std::string>(const State&)>& assign, const Arguments& arguments) {
  if (arguments.weights.empty()) return;
  require_separate(arguments.out, {arguments.weights});
  const std::vector<std::string> mismatches = assign(read_weights(arguments.weights));
  if (mismatches.empty()) return;
  const std::string list =
      fmt::format("{} does not fit the network:\n  {}\n", arguments.weights, fmt::join(mismatches, "\n  "));
  if (!arguments.allow_mismatch) fail("{}--allow-mismatch loads the tensors that fit", list);
  tell(list + "The other tensors were loaded\n");
}

}  // namespace

void require_network(const std::filesystem::path& path) {
  // `train` saves a model under any name that is not another format's, such as .bin.
  if (!has_extension(path, ".pth") && !has_extension(path, ".pt")) return;
  fail("{0} holds weights, but no network: name a design, a model or --layers, and add --weights {0}", path.string());
}

void load_given_weights(const Model& model, const Arguments& arguments) {
  load_by([&](const State& given) { return assign_state(model.network().state(), given, {.allow_mismatch = true}); },
          arguments);
}

void load_given_weights(WeightedDesign& weighted, const Arguments& arguments) {
  load_by(
      [&](const State& given) {
        seed(arguments.seed);
        return give_weights(weighted, given, {.allow_mismatch = true}, arguments.page, arguments.variables);
      },
      arguments);
}

}  // namespace weft::cli
