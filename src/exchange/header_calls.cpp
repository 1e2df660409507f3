#include <fmt/format.h>

#include <algorithm>

#include "exchange/header_arrays.h"
#include "exchange/header_names.h"
#include "exchange/header_parts.h"

// The functions that run a header's program: `run` for any, and `predict` for one of one input.
namespace weft::header {
namespace {

constexpr std::string_view run_declarations = R"(
/// True if the call worked. Otherwise `error` says why not, and floating-point outputs hold NaN.
struct Status {{
  const char* error = nullptr;
  explicit operator bool() const {{ return error == nullptr; }}
}};

/// A row-major array that `run` takes. A bool is a byte of 0 or 1, and a float16 is its 16 bits.
struct Port {{
  const char* name;
  const char* type;
  std::size_t element_bytes, size, rank, shape[{}];
}};
{}{})";

constexpr std::string_view failure_functions = R"(
template <class T>
Status failure(const char* error, T* output, std::size_t size) {
  for (std::size_t at = 0; at < size; ++at) output[at] = std::numeric_limits<T>::quiet_NaN();
  return {error};
}
)";

constexpr std::string_view run_functions = R"(
/// Takes each of `inputs`, and fills each of `outputs`, which must overlap nothing else.
inline Status run({parameters}, Workspace& work) {{
  const int fault = detail::compute({names}, work);
  if (fault < 0) return {{}};
{failures}  return {{detail::faults[fault]}};
}}
inline Status run({parameters}) {{
  detail::Loan loan;
  return run({names}, loan.work());
}}
/// The same, for code that is written for any model.
inline Status run_untyped([[maybe_unused]] const void* const* input_arrays, void* const* output_arrays) {{
  return run({casts});
}}
)";

constexpr std::string_view predict_functions = R"(
/// The answer to one raw input of `input_size` elements, as `output_size` elements.
inline Status predict(const {0}* input, {1}* output, Workspace& work) {{ return run(input, {2}, work); }}
inline Status predict(const {0}* input, {1}* output) {{ return run(input, {2}); }}
)";

constexpr std::string_view staged_answer = R"(
// The answer to the input in the workspace, in any floating-point type.
template <class T>
Status answer(Workspace& work, T* output) {{
  static_assert(std::is_floating_point_v<T>, "an answer is made of floats or doubles");
  const int fault = compute(work.input, {}, work);
  if (fault >= 0) return failure(faults[fault], output, output_size);
  for (std::size_t at = 0; at < output_size; ++at) output[at] = static_cast<T>(work.output[at]);
  return {{}};
}}
)";

constexpr std::string_view converting_predict = R"(/// The same in floats, which are converted on the way in and out.
inline Status predict(const float* input, float* output, Workspace& work) {{
  for (std::size_t at = 0; at < input_size; ++at) work.input[at] = {};
  return detail::answer(work, output);
}}
inline Status predict(const float* input, float* output) {{
  detail::Loan loan;
  return predict(input, output, loan.work());
}}
)";

std::string port_list(std::string_view name, const std::vector<Port>& ports) {
  std::string entries;
  for (const Port& port : ports) {
    entries += fmt::format("    {{{}, \"{}\", {}, {}, {}, {{{}}}}},\n", literal_of(port.name), name_of(port.type),
                           size_of(port.type), port.shape.elements(), port.shape.rank(), fmt::join(port.shape, ", "));
  }
  return fmt::format("inline constexpr std::array<Port, {}> {} = {{{}}};\n", ports.size(), name,
                     ports.empty() ? "" : fmt::format("{{\n{}}}", entries));
}

/// Where each output starts, when they lie one after another from `array`.
std::string output_places(const Program& program, std::string_view array) {
  std::vector<std::string> places;
  for (Index start = 0; const Port& output : program.outputs) {
    places.push_back(start == 0 ? std::string(array) : fmt::format("{} + {}", array, start));
    start += output.shape.elements();
  }
  return fmt::format("{}", fmt::join(places, ", "));
}

}  // namespace

Part run_part(const Program& program) {
  std::vector<std::string> parameters, names, casts;
  std::string failures;
  Identifiers identifiers;
  const auto add = [&](const Port& port, std::string_view side, std::size_t place) {
    const std::string pointer = fmt::format("{}{}*", side == "in" ? "const " : "", cpp_type(port.type));
    names.push_back(identifiers.take(fmt::format("{}_{}", side, port.name), side));
    parameters.push_back(fmt::format("{} {}", pointer, names.back()));
    casts.push_back(fmt::format("static_cast<{}>({}put_arrays[{}])", pointer, side, place));
  };
  for (std::size_t place = 0; const Port& input : program.inputs) add(input, "in", place++);
  for (std::size_t place = 0; const Port& output : program.outputs) {
    add(output, "out", place++);
    failures += fmt::format("  detail::failure(nullptr, {}, {});\n", names.back(), output.shape.elements());
  }
  return {.declarations = fmt::format(run_declarations, max_rank, port_list("inputs", program.inputs),
                                      port_list("outputs", program.outputs)),
          .details = std::string(failure_functions),
          .functions = fmt::format(
              run_functions, fmt::arg("parameters", fmt::format("{}", fmt::join(parameters, ", "))),
              fmt::arg("names", fmt::format("{}", fmt::join(names, ", "))),
              fmt::arg("casts", fmt::format("{}", fmt::join(casts, ", "))), fmt::arg("failures", failures))};
}

bool predicts(const Program& program) {
  return program.inputs.size() == 1 && std::ranges::all_of(program.outputs, [&](const Port& output) {
           return output.type == program.outputs.front().type;
         });
}

Part predict_part(const Program& program) {
  if (!predicts(program)) return {};
  const Port& input = program.inputs.front();
  const DType output_type = program.outputs.front().type;
  Index output_size = 0;
  for (const Port& output : program.outputs) output_size += output.shape.elements();
  Part part{.declarations = fmt::format("\n/// The elements that `predict` reads and writes.\n"
                                        "inline constexpr std::size_t input_size = {}, output_size = {};\n",
                                        input.shape.elements(), output_size),
            .functions = fmt::format(predict_functions, cpp_type(input.type), cpp_type(output_type),
                                     output_places(program, "output"))};
  const bool converts = std::min(input.type, output_type) >= DType::float32 &&
                        std::max(input.type, output_type) == DType::float64 && input.shape.elements() > 0 &&
                        output_size > 0;
  if (!converts && !program.schema) return part;
  part.members =
      fmt::format("  {} input[input_size];\n  {} output[output_size];\n", cpp_type(input.type), cpp_type(output_type));
  part.details = fmt::format(staged_answer, output_places(program, "work.output"));
  if (converts)
    part.functions +=
        fmt::format(converting_predict, input.type == DType::float64 ? "static_cast<double>(input[at])" : "input[at]");
  return part;
}

}  // namespace weft::header
