#pragma once

#include "compiler/plan.h"
#include "core/ledger.h"

// Rough processor cycles. Choices come from these rules and never from timing, so that runs repeat bit for bit.
namespace weft {

/// Waking another worker and meeting it at the end repays itself from about this much work for each.
constexpr double cycles_per_worker = 15000;
/// Once the workers are running, a part of a kernel must repay a barrier, and moving its arrays between cores.
constexpr double cycles_per_part = 6000;
/// It need not be so long if its largest array is spread over the workers already.
constexpr double cycles_per_spread_part = 200;
/// What a whole step's barriers and traffic between cores cost, when each of its kernels is divided.
constexpr double cycles_to_divide_every_kernel = 200000;
/// What starting a kernel costs, however small.
constexpr double cycles_per_call = 150;

/// For one vector of elements.
double cycles_of(Function function);
double cycles_of(const ir::Node& node, double iterations, const Machine& machine);
double cycles_of(const Kernel& kernel, const Plan& plan, const Machine& machine);

/// The arithmetic steps of one call, with a product's term as two, and the sizes of its operands.
Expense work_of(const Kernel& kernel, const Plan& plan);

}  // namespace weft
