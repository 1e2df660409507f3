#include <fmt/format.h>

#include <algorithm>

#include "exchange/header_arrays.h"
#include "exchange/header_names.h"
#include "exchange/header_parts.h"
#include "model/json.h"

// What a header says about its answers: the classes that they stand for, and whether they are right.
namespace weft::header {
namespace {

constexpr std::string_view largest_class = R"(
/// The place in `class_names` of the likeliest class.
template <class T>
std::size_t class_of(const T* output) {
  std::size_t best = 0;
  for (std::size_t at = 1; at < output_size; ++at) best = output[at] > output[best] ? at : best;
  return best;
}
)";

constexpr std::string_view class_of_one_output = R"(
/// The place in `class_names` of the likelier class. The one output is the probability of the second.
template <class T>
std::size_t class_of(const T* output) {
  return output[0] > T(0.5) ? 1 : 0;
}
)";

constexpr std::string_view comparison = R"(
template <class T>
double number_of(T value) {
  if constexpr (!std::is_same_v<T, std::uint16_t>) {
    return static_cast<double>(value);
  } else {
    const int exponent = value >> 10 & 31, fraction = value & 1023;
    const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    return (value >> 15 != 0 ? -1 : 1) * (exponent < 31 ? size : fraction == 0 ? HUGE_VAL : std::nan(""));
  }
}

// Rounding can tip a comparison the other way, so one element in a thousand may differ.
template <class T>
bool agree(const T* found, const T* known, std::size_t size, double tolerance) {
  double typical = 100 * tolerance;
  for (std::size_t at = 0; at < size; ++at) {
    if (std::isfinite(number_of(known[at]))) typical += std::fabs(number_of(known[at])) / static_cast<double>(size);
  }
  std::size_t wrong = 0;
  for (std::size_t at = 0; at < size; ++at) {
    if (std::memcmp(found + at, known + at, sizeof(T)) == 0) continue;
    const double given = number_of(found[at]), wanted = number_of(known[at]);
    const bool is_near = std::isfinite(wanted) && std::fabs(given - wanted) < tolerance * (std::fabs(wanted) + typical);
    if (!is_near && !(tolerance > 0 && std::isnan(given) && std::isnan(wanted))) ++wrong;
  }
  return wrong <= size / 1000;
}
)";

constexpr std::string_view self_check = R"(
/// Whether this build gives the answer that Weft gave for a stored input. It is worked out once.
inline bool self_check() {{
  static const bool passed = [] {{
{}    return static_cast<bool>(run({})){};
  }}();
  return passed;
}}
)";

/// A float64 result may have come through float32.
double tolerance_for(DType type, const Program& program) {
  if (!is_floating(type)) return 0;
  if (type == DType::float16 || program.code.work.contains(DType::float16)) return 1e-2;
  const bool has_float32 =
      program.code.work.contains(DType::float32) || std::ranges::count(program.inputs, DType::float32, &Port::type) > 0;
  return type == DType::float32 || has_float32 ? 1e-4 : 1e-7;
}

}  // namespace

Part classes_part(const Program& program, const TextMap& metadata) {
  const auto found = metadata.find("weft.classes");
  if (found == metadata.end() || program.inputs.size() != 1 || program.outputs.size() != 1) return {};
  const Json classes = parse_json(found->second);
  const Index outputs = program.outputs.front().shape.elements();
  if (std::ssize(as_list(classes, "weft.classes")) != std::max<Index>(outputs, 2)) return {};
  std::string names;
  for (const Json& name : classes) names += fmt::format("    {},\n", literal_of(as_text(name, "each class")));
  return {
      .declarations = fmt::format("\n/// The outputs are probabilities of these classes, which are named in UTF-8.\n"
                                  "inline constexpr std::size_t class_count = {};\n"
                                  "inline constexpr const char* class_names[class_count] = {{\n{}}};\n",
                                  classes.size(), names),
      .functions = std::string(outputs == 1 ? class_of_one_output : largest_class)};
}

Part self_check_part(const Program& program) {
  if (!program.known) return {};
  std::vector<std::string> arguments;
  std::string buffers;
  std::string comparisons;
  for (std::size_t place = 0; place < program.inputs.size(); ++place)
    arguments.push_back(fmt::format("detail::known_input{}()", place));
  for (std::size_t place = 0; const Port& output : program.outputs) {
    const Index size = output.shape.elements();
    buffers += fmt::format("    static {} found{}[{}];\n", cpp_type(output.type), place, std::max<Index>(size, 1));
    arguments.push_back(fmt::format("found{}", place));
    comparisons += fmt::format(" &&\n           detail::agree(found{0}, detail::known_output{0}(), {1}, {2})", place++,
                               size, tolerance_for(output.type, program));
  }
  return {.details = std::string(comparison),
          .functions = fmt::format(self_check, buffers, fmt::join(arguments, ", "), comparisons)};
}

}  // namespace weft::header
