#include "weft/ops/catalogue.h"

#include <algorithm>
#include <unordered_map>

#include "core/fail.h"
#include "core/suggestion.h"
#include "ops/families.h"
#include "ops/names.h"

namespace weft {
namespace {

std::vector<std::string_view> names_of(const Operator& entry) {
  std::vector<std::string_view> names{entry.name};
  names.insert(names.end(), entry.aliases.begin(), entry.aliases.end());
  return names;
}

}  // namespace

const std::vector<Operator>& catalogue() {
  static const std::vector<Operator> entries = [] {
    std::vector<Operator> all = entries_in_sources();
    std::ranges::stable_sort(all, {}, &Operator::category);
    return all;
  }();
  return entries;
}

const Operator* find_operator(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string, const Operator*> index;
    for (const Operator& entry : catalogue()) {
      for (const std::string_view spelling : names_of(entry)) index.emplace(folded_name(spelling), &entry);
    }
    return index;
  }();
  const auto found = by_name.find(folded_name(name));
  return found == by_name.end() ? nullptr : found->second;
}

const Operator& operator_named(std::string_view name) {
  if (const Operator* entry = find_operator(name)) return *entry;
  std::vector<std::string_view> spellings;
  for (const Operator& entry : catalogue()) std::ranges::copy(names_of(entry), std::back_inserter(spellings));
  fail("unknown operator \"{}\"{}", name, did_you_mean(name, spellings));
}

}  // namespace weft
