#include "compiler/passes.h"

namespace weft {
namespace {

// One thread scans a block. Short blocks also keep a float32 sum's rounding small, on devices with no float64.
constexpr Index block = 128;

/// The operand moved on by `offset`, with strides for some new innermost loops.
Access extended(Access operand, Index offset, std::initializer_list<Index> strides) {
  operand.offset += offset;
  operand.strides.insert(operand.strides.end(), strides);
  return operand;
}

MapBody folding_two(Reduction reduction, DType type) {
  using Kind = Instruction::Kind;
  MapBody body;
  body.instructions = {
      {Kind::read, type, {0}}, {Kind::read, type, {1}}, {Kind::apply, type, {0, 1}, folding(reduction)}};
  body.results.push_back({2, std::nullopt});
  return body;
}

/// Scans each block, then the blocks' last elements, and then carries each of those into the rest of the next block.
void add_scan(const Kernel& kernel, const Plan& plan, std::vector<Kernel>& kernels) {
  const auto& body = std::get<ScanBody>(kernel.body);
  if (body.length <= 2 * block) return kernels.push_back(kernel);
  const Access& totals = kernel.writes[0];
  const Index stride = body.write_stride;
  const auto scan_blocks = [&](Index first, Index count, Index length) {
    Kernel& within = kernels.emplace_back(kernel);
    within.extents.push_back(count);
    within.reads = {extended(kernel.reads[0], first * body.read_stride, {block * body.read_stride})};
    within.writes = {extended(totals, first * stride, {block * stride})};
    std::get<ScanBody>(within.body).length = length;
  };
  const auto carry_into_blocks = [&](Index first, Index count, Index length) {
    Kernel& carry = kernels.emplace_back(kernel);
    carry.extents.insert(carry.extents.end(), {count, length});
    carry.writes = {extended(totals, first * stride, {block * stride, stride})};
    carry.reads = {extended(totals, (first - 1) * stride, {block * stride, 0}), carry.writes[0]};
    carry.body = folding_two(body.reduction, plan.buffer_of(totals).type);
  };

  const Index blocks = body.length / block;
  const Index rest = body.length % block;
  scan_blocks(0, blocks, block);
  if (rest > 0) scan_blocks(blocks * block, 1, rest);
  Kernel ends = kernel;
  ends.reads = ends.writes = {extended(totals, (block - 1) * stride, {})};
  ends.body = ScanBody{body.reduction, blocks, block * stride, block * stride};
  add_scan(ends, plan, kernels);
  carry_into_blocks(block, blocks - 1, block - 1);
  if (rest > 0) carry_into_blocks(blocks * block, 1, rest);
}

/// A merge sort, with a kernel for each length of run.
void add_sort(const Kernel& kernel, Plan& plan, std::vector<Kernel>& kernels) {
  const Index length = std::get<SortBody>(kernel.body).length;
  std::vector<Index> packed(kernel.extents.size());
  Index elements = length;
  for (auto loop = std::ssize(packed) - 1; loop >= 0; elements *= kernel.extents[loop--]) packed[loop] = elements;
  for (Index run = 1; run < length; run *= SortBody::ways) {
    Kernel pass = kernel;
    auto& body = std::get<SortBody>(pass.body);
    body.run = run;
    pass.threading.buckets = length;
    if (run > 1) pass.reads.push_back(kernels.back().writes[0]);
    if (run * SortBody::ways < length) {
      pass.writes = {{plan.add_buffer({Buffer::Kind::shared, DType::int64, elements}), 0, packed}};
      body.write_stride = 1;
    }
    kernels.push_back(std::move(pass));
  }
}

}  // namespace

std::vector<Kernel> split_lines(std::vector<Kernel> kernels, Plan& plan) {
  std::vector<Kernel> split;
  for (Kernel& kernel : kernels) {
    if (std::holds_alternative<ScanBody>(kernel.body)) {
      add_scan(kernel, plan, split);
    } else if (std::holds_alternative<SortBody>(kernel.body)) {
      add_sort(kernel, plan, split);
    } else {
      split.push_back(std::move(kernel));
    }
  }
  return split;
}

}  // namespace weft
