#include "backend/printer/serial.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "backend/printer/bodies.h"
#include "backend/printer/call_list.h"
#include "backend/printer/cpp_dialect.h"
#include "backend/printer/product_form.h"
#include "compiler/order_loops.h"
#include "compiler/passes.h"
#include "core/overloaded.h"

namespace weft::printer {
namespace {

constexpr Index line_bytes = 64;

/// Whole arrays and kernels that the printer can write, as on a GPU. But channels go last, as on a CPU with few rows.
std::vector<Kernel> serial_kernels(const ir::Program& program, StoredArrays& stored, Plan& plan) {
  const Machine without_tiles{.grid = Grid{}};
  // Any number of channels fills half of so short a vector.
  const Machine channels_last{.vector_bytes = 8};
  const ir::Program simple = simplify(program);
  std::vector<Kernel> kernels = lower(simple, place_nodes(simple, without_tiles), channels_last, plan);
  stored.take_over_copies(kernels, plan);
  fuse_maps(kernels, without_tiles, plan);
  kernels = split_lines(std::move(kernels), plan);
  std::ranges::for_each(kernels, order_loops);
  return kernels;
}

/// Gives each type an arena of its own, and tells their sizes in elements.
std::map<DType, Index> lay_out_by_type(Plan& plan) {
  const std::vector<Buffer> all = plan.buffers;
  std::set<DType> types;
  for (const Buffer& buffer : all) types.insert(buffer.type);
  std::vector<bool> is_used(all.size());
  for (const Kernel& kernel : plan.phases.front().kernels) {
    for (const Access& write : kernel.writes) is_used[write.buffer] = true;
  }
  std::map<DType, Index> sizes;
  for (const DType type : types) {
    for (std::size_t number = 0; number < all.size(); ++number)
      plan.buffers[number].kind = all[number].type == type ? all[number].kind : Buffer::Kind::constant;
    lay_out_arena({}, plan);
    for (std::size_t number = 0; number < all.size(); ++number) {
      const Buffer& buffer = plan.buffers[number];
      if (buffer.kind != Buffer::Kind::shared || !is_used[number]) continue;
      sizes[type] =
          std::max({sizes[type], buffer.offset / static_cast<Index>(size_of(type)) + buffer.elements, Index{1}});
    }
  }
  for (std::size_t number = 0; number < all.size(); ++number) plan.buffers[number].kind = all[number].kind;
  return sizes;
}

/// The code of a GPU's one thread, inside loops over all the items.
template <class Body>
void print_items(Nest& nest, const Body& body) {
  Source& source = nest.source();
  const auto* indexed = std::get_if<IndexedBody>(&nest.kernel().body);
  // These take an item's number apart themselves.
  if (std::is_same_v<Body, SortBody> || (indexed != nullptr && indexed->scatters)) {
    const Share share{.item = source.fresh("item")};
    source.open("for (count {0} = 0; {0} < {1}; ++{0})", share.item, items_of(nest.kernel()));
    print_body(nest, share, body);
    return source.close();
  }
  const std::vector<int> loops = loops_in(nest.kernel(), LoopRole::batch);
  nest.stand_at(nest.open_loops(loops, nest.origin()));
  print_body(nest, {}, body);
  source.close(loops.size());
}

class SerialPrinter {
 public:
  SerialPrinter(const ir::Program& program, std::vector<Bytes> stored)
      : input_count_(program.input_count), stored_(program.input_count, std::move(stored)) {
    std::vector<Kernel> kernels = serial_kernels(program, stored_, plan_);
    for (Kernel& kernel : kernels) {
      const bool is_product = std::holds_alternative<ProductBody>(kernel.body);
      forms_.push_back(is_product ? arrange_product(kernel, plan_, stored_) : ProductForm{});
    }
    plan_.phases.push_back({.kernels = std::move(kernels)});
    code_.work = lay_out_by_type(plan_);
  }

  SerialCode print() && {
    std::vector<FunctionCall> calls;
    for (const Kernel& kernel : plan_.phases.front().kernels) calls.push_back(call_of(kernel, forms_[calls.size()]));
    code_.calls = print_calls(calls);
    for (const ir::Fault& fault : plan_.faults) code_.faults.push_back(fault.message);
    return std::move(code_);
  }

 private:
  FunctionCall call_of(const Kernel& kernel, const ProductForm& form) {
    Source source = Source::serial();
    Nest nest(source, kernel, plan_);
    if (kernel.can_fault()) source.line("int fault = -1;");
    std::visit(Overloaded{[&](const ProductBody& body) { print_product(nest, body, form); },
                          [&](const MapBody& body) {
                            if (!print_in_lanes(nest, body)) print_items(nest, body);
                          },
                          [&](const auto& body) { print_items(nest, body); }},
               kernel.body);
    if (kernel.can_fault()) source.line("return fault;");

    const bool is_in_place = std::ranges::any_of(kernel.reads, [&](const Access& read) {
      return std::ranges::count(kernel.writes, read.buffer, &Access::buffer) > 0;
    });
    FunctionCall call{.can_fault = kernel.can_fault()};
    std::vector<std::string> parameters;
    for (std::size_t operand = 0; operand < nest.write(kernel.writes.size()); ++operand) {
      if (nest.buffer_of(operand).kind == Buffer::Kind::constant) continue;
      const bool reads = operand < nest.write();
      parameters.push_back(fmt::format("{}{}* {}{}", reads ? "const " : "", type_name(nest.type_of(operand)),
                                       is_in_place ? "" : "__restrict ", nest.pointer(operand)));
      call.arguments.push_back(place_of(reads ? kernel.reads[operand] : kernel.writes[operand - nest.write()]));
    }
    call.function = function_for(fmt::format("({}) {{\n{}}}\n", fmt::join(parameters, ", "), source.statements()),
                                 source, call.can_fault);
    return call;
  }

  std::size_t function_for(std::string text, const Source& source, bool can_fault) {
    const auto [known, is_new] = functions_.try_emplace(std::move(text), functions_.size());
    if (!is_new) return known->second;
    for (const std::string_view helper : source.functions()) {
      if (helpers_.insert(helper).second) code_.functions += fmt::format("\n{}\n", cpp_function(helper));
    }
    // Inlining would repeat it for each step of a loop.
    code_.functions += fmt::format("\n[[gnu::noinline]] inline {} kernel_{}{}", can_fault ? "int" : "void",
                                   known->second, known->first);
    return known->second;
  }

  FunctionCall::Place place_of(const Access& operand) {
    const Buffer& buffer = plan_.buffer_of(operand);
    const auto size = static_cast<Index>(size_of(buffer.type));
    if (buffer.kind == Buffer::Kind::shared)
      return {fmt::format("work.of_{}", name_of(buffer.type)), buffer.offset / size + operand.offset};
    if (buffer.kind == Buffer::Kind::output)
      return {fmt::format("output{}", buffer.binding - input_count_), operand.offset};
    const Bytes* values = stored_.values_of(buffer);
    if (values == nullptr) return {fmt::format("input{}", buffer.binding), operand.offset};

    Bytes& table = code_.weights[buffer.type];
    const auto [start, is_new] = starts_.try_emplace(buffer.binding, round_up(std::ssize(table), line_bytes));
    if (is_new) {
      table.resize(static_cast<std::size_t>(start->second));
      table.insert(table.end(), values->begin(), values->end());
    }
    return {fmt::format("weights_{}", name_of(buffer.type)), start->second / size + operand.offset};
  }

  int input_count_;
  StoredArrays stored_;
  Plan plan_;
  /// For each kernel.
  std::vector<ProductForm> forms_;
  SerialCode code_;
  std::unordered_map<std::string, std::size_t> functions_;
  std::set<std::string_view> helpers_;
  /// Where each stored array that is read starts among the weights, in bytes, by its binding.
  std::unordered_map<int, Index> starts_;
};

}  // namespace

SerialCode print_serial(const ir::Program& program, std::vector<Bytes> stored) {
  return SerialPrinter(program, std::move(stored)).print();
}

}  // namespace weft::printer
