#include "data/split.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "core/fail.h"
#include "core/hash.h"
#include "weft/ops/comparison.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

/// Each row's class, or nothing if rows do not have just one.
std::vector<Index> classes_of(const Examples& examples, Loss loss) {
  if (examples.labelled) return examples.targets.to_vector<Index>();
  if (loss == Loss::cross_entropy) return argmax(examples.targets.to(DType::float32)).to_vector<Index>();
  if (classifies(loss) && examples.targets.elements() == examples.rows()) {
    return (examples.targets > 0.5).to_vector<Index>();
  }
  return {};
}

/// The margin keeps 0.29 of 100 rows from being 28.
std::size_t share_of(std::size_t rows, double fraction) {
  return static_cast<std::size_t>((fraction * static_cast<double>(rows)) + 1e-6);
}

RowSplit split_by_time(const Series& series, double fraction) {
  const Rows& windows = series.answered;
  const auto cut = windows.end() - static_cast<Index>(share_of(windows.size(), fraction));
  if (cut == windows.end()) return {.training = windows};
  const Index gap_start = Index{*cut} - series.horizon;
  const auto end = std::partition_point(
      windows.begin(), cut, [&](std::uint32_t window) { return series.last_row(window) + series.horizon < gap_start; });
  if (end == windows.begin()) {
    fail(
        "{} windows of {} rows are too few to hold out the last {} after a gap: choose a smaller --window or "
        "--horizon, or --validation 0",
        windows.size(), series.window, windows.end() - cut);
  }
  return {.training = {windows.begin(), end}, .validation = {cut, windows.end()}, .by_time = true};
}

}  // namespace

Rows all_rows(const Examples& examples) {
  if (examples.series) return examples.series->answered;
  constexpr Index most = std::numeric_limits<Rows::value_type>::max();
  if (examples.rows() > most) fail("the data has {} rows, past the limit of {}", examples.rows(), most);
  Rows rows(static_cast<std::size_t>(examples.rows()));
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

RowSplit split_rows(const Examples& examples, Loss loss, double fraction, Shuffler& shuffler) {
  if (fraction == 0) return {.training = all_rows(examples)};
  if (examples.series) return split_by_time(*examples.series, fraction);
  const DeviceScope on_host(host_device());
  const std::vector<Index> classes = classes_of(examples, loss);
  std::map<Index, Rows> strata;
  for (const std::uint32_t row : all_rows(examples)) strata[classes.empty() ? 0 : classes[row]].push_back(row);

  RowSplit split{.stratified = !classes.empty()};
  std::size_t seen = 0;
  for (auto& [label, rows] : strata) {
    shuffler.shuffle(rows);
    seen += rows.size();
    // Rounding the running total, not each class, keeps many small classes from all rounding to none.
    const std::size_t due = share_of(seen, fraction);
    const auto cut = rows.begin() + static_cast<Index>(std::min(due - split.validation.size(), rows.size() - 1));
    split.validation.insert(split.validation.end(), rows.begin(), cut);
    split.training.insert(split.training.end(), cut, rows.end());
  }
  std::ranges::sort(split.validation);
  return split;
}

Index count_duplicates(const Examples& examples, const RowSplit& split) {
  if (split.validation.empty() || split.by_time) return 0;
  const DeviceScope on_host(host_device());
  const std::array arrays{examples.inputs.contiguous(), examples.targets.contiguous()};
  const std::array contents{arrays[0].bytes(), arrays[1].bytes()};
  const auto rows = static_cast<std::size_t>(examples.rows());
  const auto hash_of = [&](std::size_t row) {
    Hash hash;
    for (const std::span<const std::byte> bytes : contents) {
      const std::size_t width = bytes.size() / rows;
      hash.add(std::hash<std::string_view>{}({reinterpret_cast<const char*>(&bytes[row * width]), width}));
    }
    return hash.value();
  };
  std::unordered_map<std::uint64_t, Index> held_out(split.validation.size());
  for (const std::uint32_t row : split.validation) ++held_out[hash_of(row)];
  Index duplicates = 0;
  for (const std::uint32_t row : split.training) {
    if (const auto found = held_out.find(hash_of(row)); found != held_out.end()) {
      duplicates += std::exchange(found->second, 0);
    }
  }
  return duplicates;
}

}  // namespace weft
