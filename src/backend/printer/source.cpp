#include "backend/printer/source.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cmath>

#include "backend/printer/dialect.h"
#include "core/axes.h"
#include "core/element.h"

namespace weft::printer {
namespace {

std::uint64_t bits_of(double value, DType type) {
  return with_element_type(type, [&]<class T>(T /*element*/) -> std::uint64_t {
    const T element = convert<T>(value);
    if constexpr (std::is_same_v<T, Half>) {
      return element.bits;
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(element);
    } else {
      return static_cast<std::uint64_t>(element);
    }
  });
}

}  // namespace

Text from_bits(const Text& bits, DType type) {
  if (type == DType::float32) return fmt::format("F32_OF_BITS((u32){})", bits);
  return type == DType::float64 ? fmt::format("F64_OF_BITS({})", bits) : fmt::format("(({}){})", type_name(type), bits);
}

std::string_view type_name(DType type) {
  constexpr std::array names{"u8", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u16", "f32", "f64"};
  return names[static_cast<std::size_t>(type)];
}

Text literal(double value, DType type) {
  if (type == DType::float64 && std::isfinite(value)) return fmt::format("({:.16e})", value);
  if (const auto single = static_cast<float>(value); type == DType::float32 && std::isfinite(single)) {
    return fmt::format("({:.8e}f)", single);
  }
  return from_bits(fmt::format("{:#x}u", bits_of(value, type)), type);
}

Text plus(const Text& a, const Text& b) {
  if (a == "0" || b == "0") return a == "0" ? b : a;
  return fmt::format("({} + {})", a, b);
}

Text times(const Text& a, const Text& b) {
  if (a == "0" || b == "1") return a;
  return b == "0" || a == "1" ? b : fmt::format("({} * {})", a, b);
}

Text quotient_up(const Text& a, const Text& b) { return b == "1" ? a : fmt::format("(({} + {} - 1) / {})", a, b, b); }

Source Source::serial() {
  Source source(false);
  source.is_serial_ = true;
  return source;
}

void Source::add_line(std::string_view text) { statements_.append(2 * depth_, ' ').append(text) += '\n'; }

void Source::close(std::size_t blocks) {
  for (; blocks > 0; --blocks) {
    --depth_;
    add_line("}");
  }
}

Text Source::fresh(std::string_view stem) { return fmt::format("{}_{}", stem, names_++); }

Text Source::let(std::string_view type, std::string_view stem, const std::string& expression) {
  Text name = fresh(stem);
  line("{} const {} = {};", type, name, expression);
  return name;
}

Text Source::let_index(std::string_view stem, const std::string& expression) {
  const bool is_word =
      std::ranges::all_of(expression, [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; });
  return is_word ? expression : let("count", stem, expression);
}

Text Source::argument(std::int64_t value) {
  numbers_.push_back(value);
  return fmt::format("number{}", numbers_.size() - 1);
}

Text Source::number(Index value) {
  if (value == 0 || value == 1 || (is_serial_ && value > 0)) return std::to_string(value);
  // A product of plain literals would be worked out in 32 bits.
  return fmt::format("((count){})", wide_number(value));
}

Text Source::wide_number(Index value) { return takes_shapes_ ? argument(value) : std::to_string(value); }

Text Source::offset(Index bytes) { return numbers_.size() < offset_arguments_ ? argument(bytes) : wide_number(bytes); }

Text Source::constant(double value, DType type) {
  return takes_shapes_ ? from_bits(argument(static_cast<std::int64_t>(bits_of(value, type))), type)
                       : literal(value, type);
}

Text Source::array(int number) {
  const auto place = std::ranges::find(arrays_, number) - arrays_.begin();
  if (place == std::ssize(arrays_)) arrays_.push_back(number);
  return fmt::format("array{}", place);
}

void Source::define(std::string_view function) {
  if (std::ranges::find(functions_, function) == functions_.end()) functions_.push_back(function);
}

// Half the range, because a loop's counter passes its end by up to one step.
void Source::note_reach(double elements) { is_far_ = is_far_ || elements >= 0x1p30; }

void Source::need_local(Index bytes) { local_bytes_ = std::max(local_bytes_, bytes); }

std::string Source::text(Index group_size) const {
  std::vector<std::string> parameters;
  std::string opening;
  for (std::size_t place = 0; place < arrays_.size(); ++place) {
    parameters.push_back(fmt::format("ARRAY(array{})", place));
    opening += fmt::format("  OPEN(array{});\n", place);
  }
  for (std::size_t place = 0; place < numbers_.size(); ++place)
    parameters.push_back(fmt::format("i64 number{}", place));
  if (local_bytes_ > 0) {
    opening +=
        fmt::format("  DECLARE_LOCAL(local_words, {});\n  LOCAL char* const local_bytes = (LOCAL char*)local_words;\n",
                    divide_up(local_bytes_, 8));
  }
  return fmt::format(
      "typedef {} count;\n{}\nKERNEL({}) {}({}) {{\n{}  const count group = GROUP;\n  const count thread = "
      "THREAD;\n{}}}\n",
      is_far_ ? "i64" : "i32", fmt::join(functions_, "\n"), group_size, kernel_name, fmt::join(parameters, ", "),
      opening, statements_);
}

}  // namespace weft::printer
