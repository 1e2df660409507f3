#include "data/categories.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

#include "core/fail.h"
#include "data/cells.h"
#include "data/listing.h"
#include "data/spelling.h"

namespace weft {
namespace {

std::string loose_category(const std::string& text) {
  const std::string loose = loose_spelling(text);
  const std::optional<double> number = number_of_category(loose);
  return number ? fmt::format("{}", *number) : loose;
}

/// In short codes, such as the genotypes "Aa" and "AA", the case has a meaning, unless one row among many differs.
bool are_one_category(const std::string& loose, const std::vector<Tally>& commonest_first) {
  constexpr Index many = 5;
  if (commonest_first.size() == 1 || loose.size() > 2 || loose == "no") return true;
  const std::string usual = loose_spelling(commonest_first.front().name, /*keeps_case=*/true);
  Index others = 0;
  for (const Tally& tally : commonest_first) {
    if (loose_spelling(tally.name, /*keeps_case=*/true) != usual) others += tally.count;
  }
  return others == 0 || (others == 1 && commonest_first.front().count >= many);
}

}  // namespace

Categories::Categories(const std::vector<std::string>& names) {
  for (double code = 0; const std::string& name : names) {
    exact_[name] = code;
    const auto [entry, is_new] = loose_.emplace(loose_category(name), code++);
    if (!is_new) entry->second = unknown;
  }
}

double Categories::code_of(const std::string& text) const {
  if (const auto found = exact_.find(text); found != exact_.end()) return found->second;
  const auto found = loose_.find(loose_category(text));
  return found == loose_.end() ? unknown : found->second;
}

std::optional<double> number_of_category(const std::string& loose) {
  return loose.size() <= 15 ? number_in(loose) : std::nullopt;
}

std::vector<Tally> merge_spellings(std::vector<Tally> spellings) {
  std::ranges::sort(
      spellings, [](const Tally& a, const Tally& b) { return std::tie(b.count, a.name) < std::tie(a.count, b.name); });
  std::map<std::pair<double, std::string>, std::vector<Tally>> groups;
  for (Tally& tally : spellings) {
    const std::string loose = loose_spelling(tally.name);
    groups[{number_in(loose).value_or(std::numeric_limits<double>::infinity()), loose}].push_back(std::move(tally));
  }
  std::vector<Tally> merged;
  for (auto& [key, group] : groups) {
    if (!are_one_category(key.second, group)) {
      std::ranges::sort(group, {}, &Tally::name);
      std::ranges::move(group, std::back_inserter(merged));
      continue;
    }
    Tally& usual = merged.emplace_back(std::move(group.front()));
    for (const Tally& other : std::span(group).subspan(1)) {
      usual.count += other.count;
      usual.retyped.push_back(other.name);
    }
  }
  return merged;
}

std::vector<std::string> describe_spellings(const std::vector<Tally>& merged, const std::string& place) {
  std::vector<std::string> retyped, apart, sentences;
  for (std::size_t at = 0; at < merged.size(); ++at) {
    retyped.insert(retyped.end(), merged[at].retyped.begin(), merged[at].retyped.end());
    if (at == 0 || loose_spelling(merged[at - 1].name) != loose_spelling(merged[at].name)) continue;
    if (apart.empty() || apart.back() != merged[at - 1].name) apart.push_back(merged[at - 1].name);
    apart.push_back(merged[at].name);
  }
  if (!retyped.empty())
    sentences.push_back(fmt::format("In \"{}\", these count as their commoner spellings: {}", place, listing(retyped)));
  if (!apart.empty())
    sentences.push_back(fmt::format("In \"{}\", these codes are told apart by their case: {}", place, listing(apart)));
  return sentences;
}

std::string category_name(double number) { return fmt::format("{}", number + 0.0); }

}  // namespace weft
