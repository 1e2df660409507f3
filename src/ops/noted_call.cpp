#include "ops/noted_call.h"

#include <utility>

#include "tensor/apply.h"
#include "tensor/trace.h"
#include "weft/autograd.h"
#include "weft/compile.h"

namespace weft {
namespace {

thread_local CallNotes* current_notes = nullptr;

/// A copy has a node of its own, even if `x` is a view or comes from outside the capture.
int node_of_copy(const Tensor& x) { return apply(ir::Cast{}, {x}, x.shape(), x.dtype()).state().storage->node; }

}  // namespace

CallNotes::CallNotes() : trace(Trace::current()), outer_(std::exchange(current_notes, this)) {}

CallNotes::~CallNotes() { current_notes = outer_; }

bool is_noting() {
  return current_notes != nullptr && current_notes->trace == Trace::current() && !gradients_enabled();
}

std::vector<Tensor> noted(std::string_view name, const std::vector<Tensor>& inputs, const Attributes& attributes,
                          std::size_t wanted) {
  const Operator& entry = operator_named(name);
  std::vector<Tensor> results;
  {
    const ShapeScope scope;
    results = entry({.inputs = inputs, .attributes = entry.complete(attributes), .wanted = wanted});
  }
  results.resize(wanted);
  NotedCall call{entry.name, attributes};
  for (const Tensor& input : inputs) call.inputs.push_back(input.defined() ? node_of_copy(input) : -1);
  for (Tensor& result : results) {
    result = Trace::current()->placeholder(result.shape(), result.dtype());
    call.results.push_back(result.state().storage->node);
  }
  current_notes->calls.push_back(std::move(call));
  return results;
}

}  // namespace weft
