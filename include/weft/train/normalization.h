#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace weft {

/// What a model takes out of each channel, after it has scaled pixels to run from 0 to 1.
struct Normalization {
  enum class Kind : std::uint8_t { none, data, imagenet, given };

  Kind kind = Kind::none;
  /// For `given`: one number for all channels, or one for each.
  std::vector<double> mean{}, deviation{};

  /// "none", "data", "imagenet", "0.5:0.25" or "0.4,0.5,0.6:0.2,0.2,0.3".
  static Normalization parse(std::string_view text);
};

}  // namespace weft
