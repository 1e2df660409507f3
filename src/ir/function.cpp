#include "ir/function.h"

#include <array>
#include <limits>

namespace weft {
namespace {

struct Signature {
  std::string_view name;
  int arity;
};

constexpr std::array signatures{
#define WEFT_SIGNATURE(name, arity) Signature{#name, arity},
    WEFT_FUNCTIONS(WEFT_SIGNATURE)
#undef WEFT_SIGNATURE
};
static_assert(signatures.size() == function_count);

}  // namespace

std::string_view name_of(Function function) { return signatures[static_cast<std::size_t>(function)].name; }

int arity_of(Function function) { return signatures[static_cast<std::size_t>(function)].arity; }

bool is_predicate(Function function) {
  return (function >= Function::equal && function <= Function::less_equal) || function == Function::is_finite;
}

Function folding(Reduction reduction) {
  if (reduction == Reduction::sum) return Function::add;
  if (reduction == Reduction::product) return Function::multiply;
  return reduction == Reduction::maximum ? Function::maximum : Function::minimum;
}

double identity_of(Reduction reduction) {
  if (reduction == Reduction::sum) return 0;
  if (reduction == Reduction::product) return 1;
  return (reduction == Reduction::maximum ? -1 : 1) * std::numeric_limits<double>::infinity();
}

}  // namespace weft
