#include "backend/printer/call_list.h"

#include <algorithm>

#include "backend/printer/source.h"

namespace weft::printer {
namespace {

using Calls = std::span<const FunctionCall>;

constexpr std::size_t longest_period = 256;
constexpr std::size_t fewest_trips = 3;

/// Whether `later` is `first`, moved `trips` times as far as `second` is.
bool continues(const FunctionCall& first, const FunctionCall& second, const FunctionCall& later, std::size_t trips) {
  if (later.function != first.function) return false;
  for (std::size_t place = 0; place < first.arguments.size(); ++place) {
    const auto& [array, start] = first.arguments[place];
    const Index step = second.arguments[place].offset - start;
    if (later.arguments[place].array != array ||
        later.arguments[place].offset != start + step * static_cast<Index>(trips))
      return false;
  }
  return true;
}

/// How many times the first `period` calls come, one after another.
std::size_t trips_of(Calls calls, std::size_t period) {
  std::size_t at = period;
  while (at < calls.size() && continues(calls[at % period], calls[at % period + period], calls[at], at / period)) ++at;
  return at / period;
}

/// `next` is the same call on the next trip.
void print_call(Source& source, const FunctionCall& call, const FunctionCall& next) {
  std::vector<std::string> arguments;
  for (const auto& [array, offset] : call.arguments) {
    const Index step = next.arguments[arguments.size()].offset - offset;
    const Text moved = plus(source.number(offset), times("trip", source.number(step)));
    arguments.push_back(moved == "0" ? array : fmt::format("{} + {}", array, moved));
  }
  const std::string text = fmt::format("kernel_{}({})", call.function, fmt::join(arguments, ", "));
  if (!call.can_fault) return source.line("{};", text);
  source.line("if (const int fault = {}; fault >= 0) return fault;", text);
}

}  // namespace

std::string print_calls(Calls calls) {
  Source source = Source::serial();
  while (!calls.empty()) {
    std::size_t period = 1;
    std::size_t trips = 1;
    for (std::size_t tried = 1; tried <= std::min(longest_period, calls.size() / fewest_trips); ++tried) {
      const std::size_t found = trips_of(calls, tried);
      if (found < fewest_trips || found * tried < (trips + 1) * period) continue;
      period = tried;
      trips = found;
    }
    if (trips > 1) source.open("for (count trip = 0; trip < {}; ++trip)", trips);
    for (std::size_t at = 0; at < period; ++at) print_call(source, calls[at], calls[trips > 1 ? at + period : at]);
    if (trips > 1) source.close();
    calls = calls.subspan(period * trips);
  }
  return source.statements();
}

}  // namespace weft::printer
