#include "exchange/free_sizes.h"

#include <algorithm>
#include <array>
#include <exception>

#include "core/fail.h"

namespace weft {
namespace {

using Triple = std::array<Index, 3>;

// Odd and even, far apart, and no row a linear function of another, so that a formula does not fit them by chance.
constexpr std::array<Triple, 4> wide{{{5, 66, 1031}, {131, 11, 38}, {14, 257, 23}, {45, 19, 94}}};
// For code with a limit, such as a table of positions. Their multiples suit networks that halve an image many times.
constexpr std::array<Triple, 4> narrow{{{2, 5, 9}, {7, 3, 4}, {3, 8, 5}, {6, 2, 7}}};
constexpr Index multiple = 32;

std::vector<Probe> probes_from(const std::vector<std::string>& names, const std::array<Triple, 4>& rows, Index factor,
                               bool are_equal) {
  std::vector<Probe> probes(3);
  for (std::size_t place = 0; place < names.size(); ++place) {
    const std::size_t row = are_equal ? 0 : place;
    for (std::size_t attempt = 0; attempt < probes.size(); ++attempt) {
      const auto beyond = static_cast<Index>(row / rows.size() * (attempt * attempt + 1));
      probes[attempt][names[place]] = (rows.at(row % rows.size()).at(attempt) + beyond) * factor;
    }
  }
  return probes;
}

}  // namespace

std::vector<std::string> free_sizes_of(std::span<const Graph::Input> inputs) {
  std::vector<std::string> names;
  for (const Graph::Input& input : inputs) {
    if (!input.shape) {
      fail(R"(input "{}" has no shape, but needs one, with names for free sizes, as in ["batch", 784])", input.name);
    }
    for (const Dimension& size : *input.shape) {
      const auto* name = std::get_if<std::string>(&size);
      if (name != nullptr && std::ranges::count(names, *name) == 0) names.push_back(*name);
    }
  }
  return names;
}

std::vector<TensorType> types_at(std::span<const Graph::Input> inputs, const Probe& probe) {
  std::vector<TensorType> types;
  for (const Graph::Input& input : inputs) {
    Shape shape;
    for (const Dimension& size : input.shape.value()) {
      shape.push_back(std::holds_alternative<Index>(size) ? std::get<Index>(size)
                                                          : probe.at(std::get<std::string>(size)));
    }
    types.push_back({shape, input.type});
  }
  return types;
}

void with_probes(std::span<const Graph::Input> inputs, const std::function<void(const std::vector<Probe>&)>& attempt) {
  const std::vector<std::string> names = free_sizes_of(inputs);
  if (names.empty()) return attempt({Probe()});
  std::exception_ptr first_error;
  // Sizes of different names may still have to be equal.
  for (const bool are_equal : {false, true}) {
    for (const auto& [rows, factor] : {std::pair(wide, Index{1}), {narrow, 1}, {narrow, multiple}}) {
      try {
        return attempt(probes_from(names, rows, factor, are_equal));
      } catch (const Error&) {
        if (!first_error) first_error = std::current_exception();
      }
    }
    if (names.size() == 1) break;
  }
  std::rethrow_exception(first_error);
}

}  // namespace weft
