#include "weft/train/normalization.h"

#include <fast_float/fast_float.h>

#include <algorithm>

#include "core/fail.h"
#include "core/suggestion.h"
#include "train/normalization_names.h"

namespace weft {
namespace {

/// Empty unless the text is numbers between commas.
std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t stop = std::min(text.find(',', start), text.size());
    start = std::min(text.find_first_not_of(' ', start), stop);
    const auto [end, problem] = fast_float::from_chars(text.data() + start, text.data() + stop, numbers.emplace_back());
    if (problem != std::errc() || end != text.data() + stop) return {};
    start = stop + 1;
  }
  return numbers;
}

}  // namespace

Normalization Normalization::parse(std::string_view text) {
  const auto named = std::ranges::find(normalization_names, text);
  if (named != normalization_names.end()) return {static_cast<Kind>(named - normalization_names.begin())};
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    Normalization given{Kind::given, numbers_in(text.substr(0, colon)), numbers_in(text.substr(colon + 1))};
    if (!given.mean.empty() && !given.deviation.empty()) return given;
  }
  fail("\"{}\" is not none, data, imagenet or MEAN:DEVIATION, such as 0.5:0.25 or 0.4,0.5,0.6:0.2,0.2,0.3{}", text,
       did_you_mean(text, normalization_names));
}

}  // namespace weft
