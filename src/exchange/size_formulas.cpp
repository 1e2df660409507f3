#include "exchange/size_formulas.h"

#include <algorithm>

#include "core/fail.h"
#include "ops/noted_call.h"

namespace weft {
namespace {

/// Combinations of more would fit by chance, and take long to try.
constexpr std::size_t most_combined_axes = 8;

/// Zero where the product is larger than any size.
Index bounded_product(Index a, Index b) { return a == 0 || std::abs(b) <= max_elements / std::abs(a) ? a * b : 0; }

Sizes combined(Sizes a, const Sizes& b, const std::function<Index(Index, Index)>& combine) {
  std::ranges::transform(a, b, a.begin(), combine);
  return a;
}

}  // namespace

void SizeFormulas::learn(const std::string& value, const std::vector<Shape>& shapes) {
  for (int axis = 0; axis < shapes.front().rank(); ++axis) {
    Sizes sizes;
    for (const Shape& shape : shapes) sizes.push_back(shape[axis]);
    if (!is_steady(sizes) && std::ranges::count(axes_, sizes, &Axis::sizes) == 0) axes_.push_back({sizes, value, axis});
  }
}

std::string SizeFormulas::vector_of(const std::vector<Sizes>& entries) {
  std::vector<std::string> parts;
  for (auto next = entries.begin(); next != entries.end();) {
    std::vector<Index> steady;
    for (; next != entries.end() && is_steady(*next); ++next) steady.push_back(next->front());
    parts.push_back(steady.empty() ? entry(*next++) : constant(steady));
  }
  return parts.size() == 1 ? parts.front() : add_({.operator_name = "Concat", .inputs = parts});
}

std::string SizeFormulas::constant(const std::vector<Index>& entries) {
  return add_({.operator_name = "Constant",
               .attributes = {{"value", entries}, {"shape", list_value({entries.size()})}, {"type", "int64"}}});
}

std::string SizeFormulas::entry(const Sizes& sizes) {
  if (made_.contains(sizes)) return made_.at(sizes);
  const std::optional<std::string> derived = derive(sizes);
  if (!derived) {
    fail("it uses a number that is {} as the free sizes change, and no sum or product of sizes gives that",
         fmt::join(sizes, ", then "));
  }
  return made_[sizes] = *derived;
}

std::optional<std::string> SizeFormulas::derive(const Sizes& sizes) {
  if (const auto known = std::ranges::find(axes_, sizes, &Axis::sizes); known != axes_.end()) {
    return add_({.operator_name = "Shape",
                 .inputs = {known->value},
                 .attributes = {{"start", known->number}, {"end", known->number + 1}}});
  }
  if (std::ranges::any_of(sizes, [](Index size) { return size > max_elements || size < -max_elements; })) return {};
  for (const Axis& axis : axes_) {
    if (auto found = scaled(sizes, axis.sizes, [&] { return entry(axis.sizes); })) return found;
  }
  const auto node = [&](const char* name, const std::string& a, const Axis& b) {
    return add_({.operator_name = name, .inputs = {a, entry(b.sizes)}});
  };
  const std::span<const Axis> first = std::span(axes_).first(std::min(axes_.size(), most_combined_axes));
  for (const Axis& a : first) {
    for (const Axis& b : first) {
      const auto pair = [&](const char* name) { return [&, name] { return node(name, entry(a.sizes), b); }; };
      const Sizes product = combined(a.sizes, b.sizes, bounded_product);
      if (auto found = scaled(sizes, product, pair("Mul"))) return found;
      if (auto found = scaled(sizes, combined(a.sizes, b.sizes, std::plus{}), pair("Add"))) return found;
      if (auto found = scaled(sizes, combined(a.sizes, b.sizes, std::minus{}), pair("Sub"))) return found;
      for (const Axis& c : first) {
        const auto triple = [&] { return node("Mul", pair("Mul")(), c); };
        if (auto found = scaled(sizes, combined(product, c.sizes, bounded_product), triple)) return found;
      }
    }
  }
  return {};
}

std::optional<std::string> SizeFormulas::scaled(const Sizes& sizes, const Sizes& base,
                                                const std::function<std::string()>& make) {
  const auto with = [&](const char* name, const std::string& value, Index number, Index neutral) {
    return number == neutral ? value : add_({.operator_name = name, .inputs = {value, constant({number})}});
  };
  if (base[0] == base[1]) return {};
  const Index slope = (sizes[1] - sizes[0]) / (base[1] - base[0]);
  const Index offset = sizes[0] - bounded_product(slope, base[0]);
  if (std::ranges::equal(sizes, base, {}, {}, [&](Index size) { return bounded_product(slope, size) + offset; })) {
    return with("Add", with("Mul", make(), slope, 1), offset, 0);
  }
  const Index divisor = sizes[0] > 0 ? base[0] / sizes[0] : 0;
  if (divisor > 1 &&
      std::ranges::equal(base, sizes, {}, {}, [&](Index size) { return bounded_product(size, divisor); })) {
    return with("Div", make(), divisor, 1);
  }
  return {};
}

}  // namespace weft
