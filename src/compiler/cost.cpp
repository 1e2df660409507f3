#include "compiler/cost.h"

#include "core/overloaded.h"

namespace weft {
namespace {

constexpr double cycles_per_vector_product = 0.6;
constexpr double cycles_per_vector_copy = 2;
constexpr double cycles_per_random_number = 6;
constexpr double cycles_per_scanned_element = 2;
constexpr double cycles_per_sorted_element = 100;

}  // namespace

double cycles_of(Function function) {
  // These go to libm lane by lane.
  if (function == Function::remainder || function == Function::tan || function == Function::power) return 100;
  if (function >= Function::asin && function <= Function::atanh) return 25;
  if (function == Function::divide || function == Function::sqrt) return 5;
  if (function == Function::sigmoid_gradient || function == Function::tanh_gradient ||
      function == Function::moving_average || function == Function::moving_square_average) {
    return 2;
  }
  return needs_floating(function) && function != Function::is_finite ? 10 : 1;
}

double cycles_of(const ir::Node& node, double iterations, const Machine& machine) {
  const ir::Primitive& primitive = node.primitive;
  if (ir::is_view(primitive) || ir::is<ir::Input, ir::Constant>(primitive)) return 0;
  if (ir::is<ir::Random, ir::Shuffle>(primitive)) return iterations * cycles_per_random_number;
  if (ir::is<ir::Scan, ir::SortOrder>(primitive)) {
    return static_cast<double>(node.shape.elements()) *
           (ir::is<ir::Scan>(primitive) ? cycles_per_scanned_element : cycles_per_sorted_element);
  }
  const double vectors = iterations / static_cast<double>(machine.lanes(node.type));
  if (ir::is_product(primitive)) return vectors * cycles_per_vector_product;
  const auto* map = std::get_if<ir::Map>(&primitive);
  return vectors * (map != nullptr ? cycles_of(map->function) : cycles_per_vector_copy);
}

double cycles_of(const Kernel& kernel, const Plan& plan, const Machine& machine) {
  const DType type = plan.buffer_of(kernel.reads.empty() ? kernel.writes[0] : kernel.reads[0]).type;
  const auto lanes = static_cast<double>(machine.lanes(type));
  const double per_vector = std::visit(
      Overloaded{
          [&](const MapBody& map) {
            double sum = cycles_per_vector_copy * static_cast<double>(map.results.size());
            for (const Instruction& instruction : map.instructions) {
              sum += instruction.kind == Instruction::Kind::apply ? cycles_of(instruction.function) : 1;
            }
            return sum;
          },
          [](const ProductBody&) { return cycles_per_vector_product; },
          [](const WindowBody& window) { return cycles_per_vector_copy * static_cast<double>(window.taps.size()); },
          [](const IndexedBody&) { return 2 * cycles_per_vector_copy; },
          [&](const ScanBody& scan) { return cycles_per_scanned_element * static_cast<double>(scan.length) * lanes; },
          [&](const SortBody& sort) { return cycles_per_sorted_element * static_cast<double>(sort.length) * lanes; },
          [&](const NumberedBody&) { return cycles_per_random_number * lanes; }},
      kernel.body);
  return kernel.iterations() / lanes * per_vector;
}

Expense work_of(const Kernel& kernel, const Plan& plan) {
  // Those of one turn of the loops: its steps, and the elements of the line or window that it takes.
  double steps = std::holds_alternative<ProductBody>(kernel.body) ? 2 : 0;
  Index line = 1;
  if (const auto* map = std::get_if<MapBody>(&kernel.body)) {
    steps += static_cast<double>(std::ranges::count(map->instructions, Instruction::Kind::apply, &Instruction::kind));
    for (const MapBody::Result& result : map->results) steps += result.reduction ? 1 : 0;
  } else if (const auto* window = std::get_if<WindowBody>(&kernel.body)) {
    steps = static_cast<double>(line = std::ssize(window->taps));
  } else if (const auto* scan = std::get_if<ScanBody>(&kernel.body)) {
    steps = static_cast<double>(line = scan->length);
  } else if (const auto* sort = std::get_if<SortBody>(&kernel.body)) {
    line = sort->length;
  }
  const auto* window = std::get_if<WindowBody>(&kernel.body);
  Expense work{.flops = steps * kernel.iterations()};
  const auto add = [&](const Access& operand, bool is_write) {
    double visits = window == nullptr || window->spreads() == is_write ? static_cast<double>(line) : 1;
    double reach = 1;
    for (std::size_t loop = 0; loop < kernel.extents.size(); ++loop) {
      visits *= operand.strides[loop] != 0 ? static_cast<double>(kernel.extents[loop]) : 1;
      reach += static_cast<double>(std::abs(operand.strides[loop]) * (kernel.extents[loop] - 1));
    }
    // A convolution visits an element many times.
    const Buffer& buffer = plan.buffer_of(operand);
    const double most = std::holds_alternative<ProductBody>(kernel.body) ? reach : static_cast<double>(buffer.elements);
    work.bytes += std::min(visits, most) * static_cast<double>(size_of(buffer.type));
  };
  for (const Access& read : kernel.reads) add(read, false);
  for (const Access& write : kernel.writes) add(write, true);
  return work;
}

}  // namespace weft
