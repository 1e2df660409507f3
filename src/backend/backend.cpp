#include "backend/backend.h"

#include "backend/plan_cache.h"
#include "weft/error.h"

namespace weft {
namespace {

ir::Program program_of_one(ir::Node node, std::span<const ArrayView> operands) {
  ir::Program program;
  for (const ArrayView& operand : operands) node.operands.push_back(program.add_input(*operand.layout, operand.type));
  const bool has_result = !ir::is_effect(node.primitive);
  const ir::NodeId result = program.add(std::move(node));
  if (has_result) program.outputs.push_back(result);
  return program;
}

}  // namespace

Backend::Backend() : plans_(std::make_unique<PlanCache>()) {}

Backend::~Backend() = default;

void Backend::run(Executable& executable, Bindings bindings) {
  const std::scoped_lock lock(turn_);
  executable.run(bindings);
}

void Backend::run(const ir::Primitive& primitive, std::span<const ArrayView> operands, const Shape& shape, DType type,
                  std::byte* result) {
  const std::scoped_lock lock(turn_);
  plans_->look_for(operands, shape, type);
  const ReadyProgram* ready = plans_->find(primitive);
  if (ready == nullptr) {
    const ir::Program program = program_of_one({primitive, {}, shape, type}, operands);
    ready = &plans_->add(primitive, program, load(program));
  }
  bind(operands);
  if (!ir::is_effect(primitive)) bindings_.push_back(result);
  ready->executable->run(bindings_);
}

void Backend::run_named(std::string_view name, std::span<const ArrayView> operands,
                        const std::function<ir::Program()>& describe,
                        const std::function<std::byte*(const Shape&, DType)>& allocate_result) {
  const std::scoped_lock lock(turn_);
  // The name tells the results.
  const auto start_search = [&] { plans_->look_for(operands, {}, DType::boolean); };
  start_search();
  const ReadyProgram* ready = plans_->find(name);
  if (ready == nullptr) {
    const ir::Program program = describe();
    // Describing may have run other plans.
    start_search();
    ready = &plans_->add(std::string(name), program, load(program));
  }
  bind(operands);
  for (const auto& [shape, type] : ready->results) bindings_.push_back(allocate_result(shape, type));
  ready->executable->run(bindings_);
}

void Backend::bind(std::span<const ArrayView> operands) {
  bindings_.clear();
  for (const ArrayView& operand : operands) bindings_.push_back(operand.data);
}

void Backend::forget_plans() { plans_->clear(); }

void copy_bytes(Backend& to_device, std::byte* to, Backend& from_device, const std::byte* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (from_device.is_host()) return to_device.upload(to, {from, bytes});
  if (to_device.is_host()) return from_device.download({to, bytes}, from);
  std::vector<std::byte> passing(bytes);
  from_device.download(passing, from);
  to_device.upload(to, passing);
}

void throw_fault(const ir::Fault& fault) {
  if (fault.non_finite) throw NonFiniteError(fault.message);
  throw Error(fault.message);
}

}  // namespace weft
