#include "data/categories.h"

#include "core/fail.h"
#include "data/cells.h"
#include "data/column_names.h"

namespace weft {
namespace {

std::string loose_category(const std::string& text) {
  // Longer numbers have more digits than a double.
  const std::optional<double> number = text.size() <= 15 ? number_in(text) : std::nullopt;
  return number ? fmt::format("{}", *number) : folded(text);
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

std::string category_name(double number) { return fmt::format("{}", number + 0.0); }

}  // namespace weft
