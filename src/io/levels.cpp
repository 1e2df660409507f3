#include "io/levels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

namespace weft {
namespace {

/// The neighbours that make one new sample.
struct Taps {
  Index first = 0;
  std::vector<float> weights{};
};

/// Linear interpolation between centres. In shrinking the triangle widens, so that every old sample counts.
std::vector<Taps> taps_for(Index from, Index to) {
  const double step = static_cast<double>(from) / static_cast<double>(to);
  const double reach = std::max(step, 1.);
  std::vector<Taps> all;
  for (Index place = 0; place < to; ++place) {
    const double centre = ((static_cast<double>(place) + 0.5) * step) - 0.5;
    Taps& taps =
        all.emplace_back(Taps{.first = std::max<Index>(static_cast<Index>(std::floor(centre - reach)) + 1, 0)});
    for (Index old = taps.first; old < from && static_cast<double>(old) < centre + reach; ++old) {
      taps.weights.push_back(static_cast<float>(1 - (std::abs(static_cast<double>(old) - centre) / reach)));
    }
    const auto total = static_cast<float>(std::accumulate(taps.weights.begin(), taps.weights.end(), 0.));
    for (float& weight : taps.weights) weight /= total;
  }
  return all;
}

/// Fills `line`, which is [channels, width], from one row of pixels.
template <class Sample>
void spread_row(const Sample* pixel, Index samples, Index channels, Levels& line) {
  constexpr float white = std::numeric_limits<Sample>::max();
  const Index width = std::ssize(line) / channels;
  const Index next = samples < 3 ? 0 : 1;
  for (Index x = 0; x < width; ++x, pixel += samples) {
    std::array<float, 3> colour{};
    for (Index part = 0; part < 3; ++part) colour[part] = pixel[part * next];
    if (channels == 1 && next == 1) colour[0] = (0.299F * colour[0]) + (0.587F * colour[1]) + (0.114F * colour[2]);
    const float clear = samples % 2 == 0 ? 1 - (pixel[samples - 1] / white) : 0;
    for (Index part = 0; part < channels; ++part)
      line[(part * width) + x] = colour[part] + (clear * (white - colour[part]));
  }
}

template <class Sample>
Levels levels_from(const Tensor& image, Index channels, Index height, Index width) {
  const Index rows = image.size(0);
  const Index columns = image.size(1);
  const Index samples = image.size(2);
  const Sample* pixels = image.data<Sample>().data();
  const std::vector<Taps> across = taps_for(columns, width);
  // Row by row, so that a large photograph is never whole in floats.
  Levels line(channels * columns);
  Levels narrowed(channels * rows * width);
  for (Index row = 0; row < rows; ++row) {
    spread_row(pixels + (row * columns * samples), samples, channels, line);
    for (Index channel = 0; channel < channels; ++channel) {
      std::ranges::transform(across, &narrowed[((channel * rows) + row) * width], [&](const Taps& taps) {
        return std::transform_reduce(taps.weights.begin(), taps.weights.end(), &line[(channel * columns) + taps.first],
                                     0.F);
      });
    }
  }
  return resampled(std::move(narrowed), rows, height, width);
}

template <class Sample>
void round_into(std::span<const float> levels, float factor, std::byte* samples) {
  std::ranges::transform(levels, reinterpret_cast<Sample*>(samples), [&](float level) {
    return static_cast<Sample>(std::min<float>((level * factor) + 0.5F, std::numeric_limits<Sample>::max()));
  });
}

}  // namespace

Levels levels_of(const Tensor& image, Index channels, Index height, Index width) {
  const auto convert = image.dtype() == DType::uint8 ? levels_from<std::uint8_t> : levels_from<std::uint16_t>;
  return convert(image, channels, height, width);
}

Levels resampled(Levels levels, Index from, Index to, Index width) {
  if (from == to) return levels;
  const Index lines = std::ssize(levels) / (from * width);
  const std::vector<Taps> along = taps_for(from, to);
  Levels result(lines * to * width);
  for (Index place = 0; place < lines * to; ++place) {
    const Taps& taps = along[place % to];
    const float* old = &levels[((place / to * from) + taps.first) * width];
    for (const float weight : taps.weights) {
      for (Index x = 0; x < width; ++x) result[(place * width) + x] += weight * *old++;
    }
  }
  return result;
}

void store_levels(std::span<const float> levels, float factor, DType type, std::byte* samples) {
  (type == DType::uint8 ? round_into<std::uint8_t> : round_into<std::uint16_t>)(levels, factor, samples);
}

}  // namespace weft
