#include "core/ledger.h"

#include <utility>

namespace weft {
namespace {

thread_local Origin current_origin = nullptr;
thread_local Ledger* current_ledger = nullptr;

}  // namespace

OriginScope::OriginScope(Origin origin) : outer_(std::exchange(current_origin, origin)) {}
OriginScope::~OriginScope() { current_origin = outer_; }
Origin OriginScope::current() { return current_origin; }

Ledger::Ledger() : outer_(std::exchange(current_ledger, this)) {}
Ledger::~Ledger() { current_ledger = outer_; }
Ledger* Ledger::current() { return current_ledger; }

void Ledger::charge(Origin origin, const Expense& expense) {
  expenses_[origin != nullptr ? origin : current_origin] += expense;
}

Expense Ledger::expense_of(Origin origin) const {
  const auto found = expenses_.find(origin);
  return found != expenses_.end() ? found->second : Expense();
}

}  // namespace weft
