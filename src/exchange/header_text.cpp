#include "exchange/header_text.h"

#include <fmt/format.h>

#include "backend/printer/cpp_dialect.h"
#include "core/hash.h"
#include "exchange/header_arrays.h"
#include "exchange/header_names.h"
#include "exchange/header_parts.h"

namespace weft {
namespace header {
namespace {

// The inner namespace keeps two models of one name apart in a program, where the linker would quietly keep one.
constexpr std::string_view opening =
    R"(// A model exported by Weft {version}. It needs C++17 and nothing else, never uses the heap, and may be called from
// several threads at once. Its types and constants come first, and its functions last, after the weights.
#ifndef WEFT_MODEL_{hash:016X}
#define WEFT_MODEL_{hash:016X}

#include <array>
#include <atomic>
{includes}#include <limits>
#include <string_view>
#include <type_traits>

namespace {space} {{
inline namespace version_{hash:016x} {{
)";

constexpr std::string_view workspace = R"(
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4324)
#endif

/// The memory that one call works in. Each function may be given one last, and otherwise finds its own.
struct Workspace {{
{}}};

namespace detail {{

// A small workspace lies on the stack. Large ones are static, and take memory only once they are used. They are not
// thread_local, which would take their room from every thread's stack on Linux.
template <bool is_small>
class LoanOf {{
 public:
  Workspace& work() {{ return work_; }}

 private:
  Workspace work_;
}};

template <>
class LoanOf<false> {{
 public:
  // If there are more threads than workspaces, it waits for one.
  LoanOf() {{
    constexpr std::size_t fitting = (std::size_t{{256}} << 20) / sizeof(Slot);
    constexpr std::size_t size = fitting < 1 ? 1 : fitting > 64 ? 64 : fitting;
    static Slot pool[size];
    for (std::size_t at = 0; slot_ == nullptr; at = (at + 1) % size) {{
      std::atomic<bool>& is_lent = pool[at].is_lent;
      if (!is_lent.load(std::memory_order_relaxed) && !is_lent.exchange(true, std::memory_order_acquire)) slot_ = pool + at;
    }}
  }}
  ~LoanOf() {{ slot_->is_lent.store(false, std::memory_order_release); }}
  LoanOf(const LoanOf&) = delete;
  LoanOf& operator=(const LoanOf&) = delete;

  Workspace& work() {{ return slot_->work; }}

 private:
  struct Slot {{
    std::atomic<bool> is_lent{{false}};
    Workspace work{{}};
  }};
  Slot* slot_ = nullptr;
}};

using Loan = LoanOf<sizeof(Workspace) <= 8192>;

#ifdef _MSC_VER
#pragma warning(pop)
#endif

)";

std::string work_arrays(const printer::SerialCode& code) {
  std::string members;
  for (const auto& [type, elements] : code.work)
    members += fmt::format("  alignas(64) {} of_{}[{}];\n", cpp_type(type), name_of(type), elements);
  return members;
}

Arrays arrays_of(const Program& program) {
  Arrays arrays;
  for (const auto& [type, bytes] : program.code.weights)
    arrays.add(fmt::format("stored_{}", name_of(type)), type, bytes);
  const auto add_known = [&](std::string_view name, const std::vector<Tensor>& tensors) {
    for (std::size_t place = 0; const Tensor& tensor : tensors)
      arrays.add(fmt::format("{}{}", name, place++), tensor.dtype(), tensor.contiguous().bytes());
  };
  if (program.known) {
    add_known("known_input", program.known->inputs);
    add_known("known_output", program.known->outputs);
  }
  return arrays;
}

/// The kernels, and `compute`, which calls them and gives the number of a fault, or −1.
std::string computation(const Program& program) {
  const printer::SerialCode& code = program.code;
  std::string parameters;
  for (std::size_t place = 0; const Port& input : program.inputs)
    parameters += fmt::format("const {}* input{}, ", cpp_type(input.type), place++);
  for (std::size_t place = 0; const Port& output : program.outputs)
    parameters += fmt::format("{}* output{}, ", cpp_type(output.type), place++);
  std::string declarations;
  std::string weights;
  for (const auto& [type, bytes] : code.weights) {
    declarations += fmt::format("inline const {}* stored_{}();\n", cpp_type(type), name_of(type));
    weights += fmt::format("  const {0}* const weights_{1} = stored_{1}();\n", cpp_type(type), name_of(type));
  }
  std::string faults;
  for (const std::string& message : code.faults) faults += fmt::format("    {},\n", literal_of(message));
  return printer::with_cpp_prelude(
      fmt::format("{}\n{}inline constexpr const char* faults[] = {{\n{}    nullptr}};\n\n"
                  "inline int compute({}Workspace& work) {{\n{}{}  return -1;\n}}\n",
                  code.functions, declarations, faults, parameters, weights, code.calls));
}

std::string assembled(const std::string& space, const Program& program, const TextMap& metadata) {
  Part all{.members = work_arrays(program.code)};
  for (const Part& part : {run_part(program), predict_part(program), rows_part(program, "::" + space),
                           classes_part(program, metadata), self_check_part(program)}) {
    all.declarations += part.declarations;
    all.members += part.members;
    all.details += part.details;
    all.functions += part.functions;
  }
  std::string text = all.declarations + fmt::format(workspace, all.members) + computation(program) + all.details;
  text += arrays_of(program).text();
  text += "\n}  // namespace detail\n" + all.functions;
  Hash hash;
  hash.add(space);
  hash.add(text);
  text.insert(0, fmt::format(opening, fmt::arg("version", WEFT_VERSION), fmt::arg("hash", hash.value()),
                             fmt::arg("includes", printer::cpp_includes()), fmt::arg("space", space)));
  return text += fmt::format("\n}}  // inline namespace\n}}  // namespace {}\n\n#endif\n", space);
}

}  // namespace
}  // namespace header

std::string header_text(std::string_view stem, const WeightedDesign& weighted, const ExportOptions& options,
                        ExportReport* report) {
  ExportReport unread;
  ExportReport& told = report != nullptr ? *report : unread;
  const std::string space = header_namespace(stem);
  if (space != stem) told.notes.push_back(fmt::format("Its namespace is {}", space));
  return header::assembled(space, header::program_of(weighted, options, told), weighted.design.metadata);
}

}  // namespace weft
