#include "dice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace weft::fuzz {

Index Dice::integer() {
  if (!one_in(4)) return static_cast<Index>(below(8)) - 2;
  if (one_in(8)) return one_in(2) ? std::numeric_limits<Index>::max() : std::numeric_limits<Index>::min();
  constexpr std::array powers{4, 5, 7, 8, 16, 20, 24, 31, 32, 36, 40, 53, 62};
  return ((Index{1} << pick(powers)) + static_cast<Index>(below(3)) - 1) * (one_in(4) ? -1 : 1);
}

double Dice::number() {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr std::array edges{0.5, -0.5, 1e-9, 1e-320, 1e19, 3e38, 1e308, -1e308, infinity, -infinity};
  if (one_in(20)) return std::nan("");
  return one_in(2) ? pick(edges) : static_cast<double>(integer());
}

AttributeValue Dice::value_for(const Attribute& attribute) {
  const auto list = [&](auto draw) {
    std::vector<decltype(draw())> entries(one_in(16) ? below(24) : below(5));
    std::ranges::generate(entries, draw);
    return entries;
  };
  constexpr std::array texts{"ij,jk->ik", "...ii->...i", "ab", "a,a,a->", "Relu,Tanh", "Affine,Elu,Tanh", ""};
  if (!attribute.words.empty() && (attribute.type == AttributeType::word || one_in(4))) {
    return std::string(pick(attribute.words));
  }
  switch (attribute.type) {
    case AttributeType::flag: return one_in(2);
    case AttributeType::integer: return integer();
    case AttributeType::number: return number();
    case AttributeType::integers: return list([&] { return integer(); });
    case AttributeType::numbers: return list([&] { return number(); });
    case AttributeType::element_type:
      return std::string(name_of(static_cast<DType>(below(static_cast<std::size_t>(DType::float64) + 1))));
    default: return pick(texts);
  }
}

}  // namespace weft::fuzz
