#include "weft/model/graph.h"

#include <algorithm>

#include "core/fail.h"

namespace weft {

Dimensions batch_dimensions(const Shape& row) {
  Dimensions dimensions{"batch"};
  dimensions.insert(dimensions.end(), row.begin(), row.end());
  return dimensions;
}

std::string to_string(const Dimensions& dimensions) {
  std::vector<std::string> texts;
  for (const Dimension& size : dimensions) {
    texts.push_back(std::visit([](const auto& held) { return fmt::format("{}", held); }, size));
  }
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

Shape Graph::Input::row() const {
  const auto is_fixed = [](const Dimension& size) { return std::holds_alternative<Index>(size); };
  if (!shape || shape->empty() || is_fixed(shape->front()) ||
      !std::all_of(shape->begin() + 1, shape->end(), is_fixed)) {
    fail(R"(input "{}" has {}, but a model's must start with "batch" and go on with numbers, as in ["batch", 784])",
         name, shape ? "the shape " + to_string(*shape) : "no shape");
  }
  Shape sizes;
  for (auto size = shape->begin() + 1; size != shape->end(); ++size) sizes.push_back(std::get<Index>(*size));
  return sizes;
}

}  // namespace weft
