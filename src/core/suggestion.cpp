#include "core/suggestion.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace weft {
namespace {

/// Comparing two names takes the product of their lengths, and nobody types longer ones.
constexpr std::size_t longest_typed_name = 64;

/// Without ASCII's punctuation and capitals, so that `layer_lr` is `--layer-lr` and `close` is `<CLOSE>`.
std::string bare_letters(std::string_view name) {
  std::string letters;
  for (const char letter : name) {
    if (letter >= 'A' && letter <= 'Z') {
      letters += static_cast<char>(letter - 'A' + 'a');
    } else if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || (letter & 0x80) != 0) {
      letters += letter;
    }
  }
  return letters;
}

/// How many letters must be added, dropped, replaced or swapped with a neighbour.
std::size_t slips_between(std::string_view a, std::string_view b) {
  std::array<std::array<std::size_t, longest_typed_name + 1>, 3> rows{};
  std::iota(rows[0].begin(), rows[0].end(), std::size_t{0});
  for (std::size_t i = 1; i <= a.size(); ++i) {
    auto& row = rows[i % 3];
    const auto& above = rows[(i - 1) % 3];
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], rows[(i - 2) % 3][j - 2] + 1);
      }
    }
  }
  return rows[a.size() % 3][b.size()];
}

/// As `val` is of `validation`, and `batch` of `batchsize`.
bool one_starts_the_other(std::string_view a, std::string_view b) {
  return std::min(a.size(), b.size()) >= 3 && (a.starts_with(b) || b.starts_with(a));
}

}  // namespace

std::string_view nearest_name(std::string_view name, std::span<const std::string_view> candidates) {
  if (name.size() > longest_typed_name) return {};
  const std::string typed = bare_letters(name);
  if (typed.empty()) return {};
  const std::size_t most_slips = (typed.size() + 1) / 3;
  std::string_view nearest;
  std::size_t least = 2 * longest_typed_name;
  for (const std::string_view candidate : candidates) {
    if (candidate == name || candidate.size() > longest_typed_name) continue;
    const std::string letters = bare_letters(candidate);
    const std::size_t extra_letters = std::max(typed.size(), letters.size()) - std::min(typed.size(), letters.size());
    const bool is_shortened = one_starts_the_other(typed, letters);
    if (!is_shortened && extra_letters > most_slips) continue;
    const std::size_t slips = is_shortened ? extra_letters : slips_between(typed, letters);
    if (slips < least && (is_shortened || slips <= most_slips)) {
      least = slips;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace weft
