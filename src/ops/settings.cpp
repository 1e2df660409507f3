#include "ops/settings.h"

#include <cstring>

#include "core/axes.h"
#include "core/element.h"
#include "core/fail.h"

namespace weft {
namespace {

template <class Number>
Tensor tensor_of_list(const std::vector<Number>& numbers, const Shape& shape, DType type) {
  std::vector<std::byte> bytes(numbers.size() * size_of(type));
  with_element_type(type, [&](auto element) {
    for (std::size_t place = 0; place < numbers.size(); ++place) {
      element = convert<decltype(element)>(numbers[place]);
      std::memcpy(&bytes[place * sizeof(element)], &element, sizeof(element));
    }
  });
  if (numbers.size() != 1) return Tensor::from_bytes(bytes, shape, type);
  // The constant primitive, which the compiler folds into kernels, holds a double.
  const double value = read_element(bytes.data(), type);
  if (is_floating(type) || std::abs(value) < 0x1p53) return Tensor::from_scalar(value, shape, type);
  return Tensor::from_bytes(bytes, {}, type).broadcast_to(shape).contiguous();
}

}  // namespace

Attribute list_attribute(std::string_view name, std::string_view help, double low) {
  return {.name = name, .type = AttributeType::integers, .help = help, .low = low, .positional = true};
}

Attribute shape_attribute(std::string_view help) { return list_attribute("shape", help, 0); }

Attribute elements_attribute(std::string_view name, std::string_view help, Index default_value) {
  return {.name = name,
          .type = AttributeType::numbers,
          .help = help,
          .default_value = std::vector{default_value},
          .finite = false,
          .positional = true};
}

Attribute with_aliases(Attribute attribute, std::vector<std::string_view> aliases) {
  attribute.aliases = std::move(aliases);
  return attribute;
}

Shape list_or_empty(const Call& call, std::string_view name) { return has(call, name) ? list_of(call, name) : Shape{}; }

DType type_or(const Call& call, std::string_view name, DType fallback) {
  return has(call, name) ? type_of(call, name) : fallback;
}

Tensor tensor_of(std::string_view caller, const AttributeValue& numbers, const Shape& shape, DType type) {
  const Index count = count_of_numbers(numbers);
  if (count != 1 && count != shape.elements()) {
    fail("{}: got {} values for shape {}, which takes one or {}", caller, count, shape, shape.elements());
  }
  if (const auto* whole = std::get_if<std::vector<Index>>(&numbers)) return tensor_of_list(*whole, shape, type);
  return tensor_of_list(std::get<std::vector<double>>(numbers), shape, type);
}

Index count_of_numbers(const AttributeValue& numbers) {
  const auto* whole = std::get_if<std::vector<Index>>(&numbers);
  return whole != nullptr ? std::ssize(*whole) : std::ssize(std::get<std::vector<double>>(numbers));
}

Shape axes_for_settings(std::string_view caller, const Shape& named, int count, const Shape& shape) {
  if (named.empty() && count > shape.rank())
    fail("{}: got settings for {} axes, but {} has fewer", caller, count, shape);
  if (!named.empty() && named.rank() != count)
    fail("{}: got settings for {} axes, but the axes {}", caller, count, named);
  resolve_axes(caller, named, shape);
  Shape axes;
  for (int place = 0; place < count; ++place) {
    axes.push_back(named.empty() ? place : resolve_axis(caller, named[place], shape));
  }
  return axes;
}

}  // namespace weft
