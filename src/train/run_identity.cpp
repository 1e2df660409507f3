#include "train/run_identity.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "core/fail.h"
#include "core/hash.h"
#include "data/windows.h"
#include "weft/model/design.h"

namespace weft {
namespace {

constexpr char hash_mark = '#';

void add_bytes(Hash& hash, std::span<const std::byte> bytes) {
  // Several chains at once keep up with the memory.
  std::array<Hash, 4> chains;
  std::array<std::uint64_t, chains.size()> words{};
  for (; bytes.size() >= sizeof words; bytes = bytes.subspan(sizeof words)) {
    std::memcpy(words.data(), bytes.data(), sizeof words);
    for (std::size_t chain = 0; chain < chains.size(); ++chain) chains[chain].add(words[chain]);
  }
  for (const Hash& chain : chains) hash.add(chain.value());
  for (const std::byte last : bytes) hash.add(static_cast<std::uint64_t>(last));
}

void add_array(Hash& hash, const Tensor& array) {
  hash.add(array.shape());
  hash.add(name_of(array.dtype()));
  const Tensor behind = rows_behind(array);
  const Tensor rows = behind.defined() ? behind : (array.rank() == 0 ? array.reshape({1}) : array);
  // A block at a time, since an array that is not contiguous must be copied.
  const Index block = std::max<Index>((Index{1} << 22) / std::max<Index>(rows.shape().from(1).elements(), 1), 1);
  for (Index first = 0; first < rows.size(0); first += block) {
    const Tensor packed = rows.slice(0, first, std::min(first + block, rows.size(0))).to_host().contiguous();
    add_bytes(hash, packed.bytes());
  }
}

std::string text_of(const Hash& hash) { return fmt::format("{}{:016x}", hash_mark, hash.value()); }

std::string hash_of(const std::vector<Tensor>& arrays) {
  Hash hash;
  for (const Tensor& array : arrays) add_array(hash, array.detached());
  return text_of(hash);
}

std::string hash_of(const std::string& text) {
  Hash hash;
  hash.add(text);
  return text_of(hash);
}

template <class Value>
std::string text_of(const std::optional<Value>& value) {
  if (!value) return "";
  if constexpr (std::is_enum_v<Value>) {
    return std::string(name_of(*value));
  } else {
    return fmt::format("{}", *value);
  }
}

std::string text_of(const std::map<std::string, double>& numbers, std::string text = "") {
  for (const auto& [name, number] : numbers) text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, number);
  return text;
}

}  // namespace

RunIdentity identity_of(const Model& model, const Examples& examples, const TrainOptions& options) {
  const DeviceScope on_host(host_device());
  const ClassWeights& weights = options.class_weights;
  RunIdentity identity{
      {"--batch", std::to_string(options.batch)},
      {"--class-weights", text_of(weights.by_name, weights.balanced ? "balanced" : "")},
      {"--clip", text_of(options.clip)},
      {"--epochs", text_of(options.epochs)},
      {"--freeze", fmt::format("{}", fmt::join(std::set(options.frozen.begin(), options.frozen.end()), ","))},
      {"--layer-lr", text_of(options.node_learning_rates)},
      {"--loss", std::string(name_of(model.task().loss))},
      {"--lr", text_of(options.learning_rate)},
      {"--optimizer", std::string(name_of(options.optimizer))},
      {"--patience", text_of(options.patience)},
      {"--schedule", text_of(options.schedule)},
      {"--seed", std::to_string(options.seed)},
      {"--validation", fmt::format("{}", options.validation)},
      {"the data", hash_of({examples.inputs, examples.targets})},
      {"the list of classes", hash_of(fmt::format("{}", fmt::join(model.task().classes, "\n")))},
      {"the network", hash_of(to_json(design_of(model.graph())))},
      {"the network's start", hash_of(model.network().parameters())}};
  std::erase_if(identity, [](const auto& entry) { return entry.second.empty(); });
  return identity;
}

std::string differences(const RunIdentity& own, const RunIdentity& other) {
  RunIdentity all = own;
  all.insert(other.begin(), other.end());
  std::vector<std::string> found;
  for (const auto& [name, text] : all) {
    const auto value_in = [&](const RunIdentity& run) { return run.contains(name) ? run.at(name) : "left out"; };
    if (value_in(own) == value_in(other)) continue;
    found.push_back(text.starts_with(hash_mark)
                        ? name + " differs"
                        : fmt::format("{} is {}, not {}", name, value_in(own), value_in(other)));
  }
  return fmt::format("{}", fmt::join(found, "; "));
}

}  // namespace weft
