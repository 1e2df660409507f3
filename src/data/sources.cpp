#include <algorithm>
#include <array>
#include <ranges>

#include "core/platform.h"
#include "core/suggestion.h"
#include "io/file_system.h"
#include "io/stored_array.h"
#include "weft/data/dataset.h"
#include "weft/data/load.h"
#include "weft/io/idx.h"

namespace weft {
namespace {

/// A set of grey images in the four IDX files that MNIST has.
struct NamedSet {
  std::string_view name;
  std::filesystem::path folder;
  std::string_view remedy;
  std::vector<std::string> classes;
};

std::array<NamedSet, 2> named_sets() {
  return {
      {{.name = "mnist",
        .folder = shipped_folder() / "mnist",
        .remedy = is_windows ? "unzip the whole of Weft's archive" : "`make build` and `cmake --install` put it there",
        .classes = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}},
       {.name = "fashion-mnist",
        .folder = is_windows ? shipped_folder() / "fashion-mnist" : "/usr/share/datasets/fashion-mnist",
        .remedy = is_windows ? "put its four IDX files there" : "install Debian's package dataset-fashion-mnist",
        .classes = {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag",
                    "Ankle boot"}}}};
}

Tensor read_inputs(const std::filesystem::path& path) {
  const Tensor inputs = read_array(path).contiguous();
  const bool is_idx = read_file(path, [](InputFile& file) {
    file.decompress_if_gzipped();
    return !file.starts_with(npy_signature);
  });
  return is_idx && inputs.rank() == 3 ? inputs.unsqueeze(1) : inputs;
}

Dataset load_named(const NamedSet& set, DataPart part) {
  const auto find = [&](std::string_view contents) {
    const std::string name = fmt::format("{}-{}", part == DataPart::training ? "train" : "t10k", contents);
    for (const std::string& candidate : {name, name + ".gz"}) {
      if (std::filesystem::exists(set.folder / candidate)) return set.folder / candidate;
    }
    fail("{} is not in {}: {}", set.name, set.folder.string(), set.remedy);
  };
  return {.inputs = read_inputs(find("images-idx3-ubyte")),
          .targets = read_idx(find("labels-idx1-ubyte")),
          .classes = set.classes,
          .scale = 1.0 / 255,
          .inputs_name = std::string(set.name),
          .targets_name = fmt::format("the labels of {}", set.name)};
}

void require_array_file(const std::filesystem::path& source) {
  constexpr std::string_view choices =
      "the data must be mnist, fashion-mnist, a table, a folder of pictures, an .npy file or an IDX file";
  std::error_code problem;
  const std::filesystem::file_type type = std::filesystem::status(source, problem).type();
  if (type != std::filesystem::file_type::not_found) return;
  const std::array sets = named_sets();
  // A name with an extension was meant as a file.
  fail("there is no file {}: {}{}", source.string(), choices,
       source.has_extension() ? "" : did_you_mean(source.string(), std::views::transform(sets, &NamedSet::name)));
}

}  // namespace

Dataset load_dataset(const std::filesystem::path& source, const std::filesystem::path& targets, DataPart part) {
  for (const NamedSet& set : named_sets()) {
    if (source != set.name) continue;
    if (!targets.empty()) fail("{} has its own labels, so it takes no targets from {}", set.name, targets.string());
    return load_named(set, part);
  }
  if (is_table(source) || holds_pictures(source)) return load_data(source, {.target = targets.string(), .part = part});
  require_array_file(source);
  return {.inputs = read_inputs(source),
          .targets = targets.empty() ? Tensor{} : read_array(targets).contiguous(),
          .inputs_name = source.string(),
          .targets_name = targets.string()};
}

}  // namespace weft
