#include "backend/printer/arithmetic.h"
#include "backend/printer/bodies.h"

namespace weft::printer {
namespace {

using Kind = WindowBody::Kind;

/// Prints `visit` inside the loops over a window, with a tap's offset and its number as an element of `type`.
void for_each_tap(Source& source, const WindowBody& body, DType type,
                  const std::function<void(const Text& offset, const Text& number)>& visit) {
  Text offset = "0";
  Text number = "0";
  for (const auto& [taps, stride] : body.slides) {
    const Text tap = source.fresh("tap");
    const Text count = source.number(taps);
    source.open("for (count {0} = 0; {0} < {1}; ++{0})", tap, count);
    offset = plus(offset, times(tap, source.number(stride)));
    number = plus(times(number, count), tap);
  }
  visit(offset, fmt::format("(({}){})", type_name(type), number));
  source.close(body.slides.size());
}

Text if_chosen(Source& source, DType type, const Text& choice, const Text& number, const Text& value) {
  return source.let(type_name(type), "v", fmt::format("{} == {} ? {} : {}", choice, number, value, literal(0, type)));
}

}  // namespace

void print_body(const Nest& nest, const Share& share, const WindowBody& body) {
  Source& source = nest.source();
  const DType type = nest.type_of(0);
  const Offsets at = nest.locate(LoopRole::batch, share.item);
  const std::size_t write = nest.write();
  const bool has_choice = nest.kernel().reads.size() == 2;
  if (body.spreads()) {
    const Text value = nest.load(0, at[0]);
    const Text choice = has_choice ? nest.load(1, at[1]) : "";
    return for_each_tap(source, body, type, [&](const Text& offset, const Text& number) {
      const Text place = plus(at[write], offset);
      Text sent = has_choice ? if_chosen(source, type, choice, number, value) : value;
      if (body.accumulates) sent = apply_reduction(source, Reduction::sum, type, nest.load(write, place), sent);
      nest.store(write, place, sent);
    });
  }

  const Text total = source.fresh("total");
  const Text chosen = source.fresh("chosen");
  source.line("{} {} = {}, {} = 0;", type_name(type), total,
              neutral_of(body.kind == Kind::sum ? Reduction::sum : Reduction::maximum, type), chosen);
  for_each_tap(source, body, type, [&](const Text& offset, const Text& number) {
    const Text value = nest.load(0, plus(at[0], offset));
    if (body.kind == Kind::sum) {
      const Text counted =
          has_choice ? if_chosen(source, type, nest.load(1, plus(at[1], offset)), number, value) : value;
      return source.line("{} += {};", total, counted);
    }
    // NaN beats everything.
    if (source.is_serial() && body.kind == Kind::maximum && nest.kernel().writes.size() == 1) {
      // A processor has one instruction for the first line, where it would have to guess at a branch.
      source.line("{1} = {0} > {1} ? {0} : {1};", value, total);
      return source.line("{1} = {0} != {0} ? {0} : {1};", value, total);
    }
    source.line("if ({0} > {1} || {0} != {0}) {{ {1} = {0}; {2} = {3}; }}", value, total, chosen, number);
  });
  nest.store(write, at[write], body.kind == Kind::choice ? chosen : total);
  if (nest.kernel().writes.size() == 2) nest.store(nest.write(1), at[nest.write(1)], chosen);
}

}  // namespace weft::printer
