#include "weft/model/sources.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/fail.h"
#include "core/suggestion.h"
#include "model/fit_input.h"
#include "model/source_values.h"
#include "ops/entry.h"
#include "weft/ops/arithmetic.h"
#include "weft/random.h"

namespace weft {
namespace {

std::vector<SourceKind> describe_kinds() {
  using enum AttributeType;
  const Attribute seed = optional(integer_attribute("seed", "Fixes the numbers, whatever the run's seed", {}, 0));
  return {
      {"file",
       "An array from a CSV, raw binary, .npy, .npz, IDX or image file",
       {{.name = "path", .type = text, .help = "The file, from the design's folder"},
        word_attribute("format", "By the name's extension, unless given",
                       {"auto", "csv", "raw", "npy", "npz", "idx", "image"}),
        {.name = "key", .type = text, .help = "Which array of an .npz file, if not the input's name", .optional = true},
        optional(type_attribute("type", "A raw file's elements, if not the input's", DType::float32)),
        word_attribute("channels", "Where an image's channels go", {"auto", "last", "first"}),
        word_attribute("separator", "What parts a CSV file's cells", {"auto", "comma", "semicolon", "tab", "space"}),
        word_attribute("decimal", "A CSV file's decimal mark", {"auto", "point", "comma"}),
        optional(integer_attribute("skip", "The lines above a CSV file's numbers, if they cannot be told", {}, 0))}},
      {"constant",
       "Numbers written in the design",
       {{.name = "value",
         .type = numbers,
         .help = "One number for all elements, one for each column, or one for each element",
         .default_value = std::vector<Index>{0},
         .finite = false}}},
      {"sequence",
       "Evenly spaced numbers, in row-major order",
       {number_attribute("start", "The first number", 0), number_attribute("step", "What each adds to the last", 1)}},
      {"uniform",
       "Random numbers, all equally likely",
       {number_attribute("low", "The least", 0),
        number_attribute("high", "The upper end, which only integers and booleans reach", 1), seed}},
      {"normal",
       "Random numbers on a bell curve",
       {number_attribute("mean", "The centre", 0),
        {.name = "deviation", .type = number, .help = "The standard deviation", .default_value = 1.0, .low = 0},
        seed}},
  };
}

Tensor listed_values(const Attributes& settings) {
  const AttributeValue& value = value_of(settings, "value");
  const auto tensor_of = [](const auto& list) { return Tensor::from_values(list, {list.size()}); };
  const auto* whole = std::get_if<std::vector<Index>>(&value);
  return whole != nullptr ? tensor_of(*whole) : tensor_of(std::get<std::vector<double>>(value));
}

Tensor constant_values(const Attributes& settings, const Shape& shape, DType type) {
  Tensor values = listed_values(settings);
  values = converted_input(is_floating(type) ? values.to(DType::float64) : values, type);
  if (values.elements() == shape.elements()) return values.reshape(shape);
  return values.broadcast_to(shape).contiguous();
}

Tensor sequence_values(const Attributes& settings, const Shape& shape, DType type) {
  const double start = attribute<double>(settings, "start");
  const double step = attribute<double>(settings, "step");
  if (!is_floating(type) && std::abs(start) + std::abs(step) * static_cast<double>(shape.elements()) > 0x1p53) {
    fail("a sequence of integers cannot pass 2^53");
  }
  return converted_input(Tensor::arange(shape.elements(), DType::float64) * step + start, type).reshape(shape);
}

Tensor uniform_values(const Attributes& settings, const Shape& shape, DType type) {
  const double low = attribute<double>(settings, "low");
  const double high = attribute<double>(settings, "high");
  converted_input(Tensor::from_values<double>({low, high}, {2}), type);
  if (is_floating(type)) return Tensor::random_uniform(low, high, shape, type);
  // The conversion rounds toward zero, so the draws start there.
  const Tensor steps = Tensor::random_uniform(0, high - low + 1, shape, DType::float64).to(DType::uint64);
  return (steps.to(DType::float64) + low).to(type);
}

Tensor normal_values(const Attributes& settings, const Shape& shape, DType type) {
  if (!is_floating(type)) fail("normal numbers are not whole, so they cannot be {}", type);
  return Tensor::random_normal(attribute<double>(settings, "mean"), attribute<double>(settings, "deviation"), shape,
                               type);
}

/// Gives each input numbers of its own, which no other input's coming or going changes.
std::uint64_t seed_for(std::string_view name, std::uint64_t seed) {
  constexpr std::uint64_t fnv_prime = 0x100000001b3;
  for (const char letter : name) seed = (seed + 1) * fnv_prime ^ static_cast<unsigned char>(letter);
  return seed;
}

class BorrowedGenerator {
 public:
  explicit BorrowedGenerator(std::uint64_t value) { seed(value); }
  ~BorrowedGenerator() { random_state().assign(earlier_); }
  BorrowedGenerator(const BorrowedGenerator&) = delete;
  BorrowedGenerator& operator=(const BorrowedGenerator&) = delete;

 private:
  Tensor earlier_ = random_state().clone();
};

}  // namespace

const std::vector<SourceKind>& source_kinds() {
  static const std::vector<SourceKind> kinds = describe_kinds();
  return kinds;
}

Attributes complete_source(const Graph::Source& source) {
  const auto kind = std::ranges::find(source_kinds(), source.kind, &SourceKind::name);
  if (kind == source_kinds().end()) {
    const auto names = std::views::transform(source_kinds(), &SourceKind::name);
    fail("unknown source \"{}\": choose from {}{}", source.kind, fmt::join(names, ", "),
         did_you_mean(source.kind, names));
  }
  Attributes settings = complete_attributes(kind->name, kind->attributes, source.attributes);
  if (source.kind == "file" && attribute<std::string>(settings, "path").empty()) fail("file: the path is empty");
  if (source.kind == "uniform" && attribute<double>(settings, "low") > attribute<double>(settings, "high")) {
    fail("uniform: low is {}, which is above high, {}", to_string(settings["low"]), to_string(settings["high"]));
  }
  return settings;
}

Shape generated_shape(const Graph::Source& source, const std::optional<Shape>& declared) {
  const Attributes settings = complete_source(source);
  if (source.kind != "constant") {
    if (!declared) fail("it needs a shape to be filled with {} numbers", source.kind);
    return *declared;
  }
  const Index count = listed_values(settings).elements();
  if (!declared) return count == 1 ? Shape() : Shape{count};
  if (count != 1 && count != declared->elements() && (declared->empty() || count != declared->back())) {
    fail("{} numbers do not fill {}: give one, one for each column, or one for each element", count, *declared);
  }
  return *declared;
}

Tensor generate_values(const Graph::Source& source, const Graph::Input& input, const Shape& shape, std::uint64_t seed) {
  const DeviceScope on_host(host_device());
  const Attributes settings = complete_source(source);
  if (source.kind == "constant") return constant_values(settings, shape, input.type);
  if (source.kind == "sequence") return sequence_values(settings, shape, input.type);
  const BorrowedGenerator generator(settings.contains("seed") ? attribute<Index>(settings, "seed")
                                                              : seed_for(input.name, seed));
  return (source.kind == "uniform" ? uniform_values : normal_values)(settings, shape, input.type);
}

}  // namespace weft
