#include "backend/printer/arithmetic.h"
#include "backend/printer/bodies.h"

// Scans and sorts: the kernels that have a line at each turn of their loops.
namespace weft::printer {
namespace {

/// The offset of a line's element, given the offset of its first.
Text along(Source& source, const Text& start, const Text& position, Index stride, Index length) {
  source.note_reach(static_cast<double>(length) * static_cast<double>(std::max<Index>(std::abs(stride), 1)));
  return plus(start, times(position, source.number(stride)));
}

}  // namespace

void print_body(const Nest& nest, const Share& share, const ScanBody& body) {
  Source& source = nest.source();
  const std::size_t write = nest.write();
  const DType type = nest.type_of(write);
  const Offsets at = nest.locate(LoopRole::batch, share.item);
  const Text total = source.fresh("total");
  const Text step = source.fresh("step");
  source.line("{} {} = {};", type_name(type), total, neutral_of(body.reduction, type));
  source.open("for (count {0} = 0; {0} < {1}; ++{0})", step, source.number(body.length));
  const Text value = nest.load(0, along(source, at[0], step, body.read_stride, body.length));
  source.line("{} = {};", total, apply_reduction(source, body.reduction, type, total, value));
  nest.store(write, along(source, at[write], step, body.write_stride, body.length), total);
  source.close();
}

/// Each thread has one element, and searches each of the runs that merge for how many come before it.
void print_body(const Nest& nest, const Share& share, const SortBody& body) {
  Source& source = nest.source();
  const std::size_t write = nest.write();
  const Text length = source.number(body.length);
  const Text run = source.number(body.run);
  const Text merged = source.number(body.run * SortBody::ways);
  source.note_reach(static_cast<double>(body.run * SortBody::ways));
  const Offsets at = nest.locate(LoopRole::batch, source.let_index("line", fmt::format("{} / {}", share.item, length)));
  const auto position_at = [&](const Text& slot) {
    return body.run == 1 ? slot : source.let("count", "position", "(count)" + nest.load(1, plus(at[1], slot)));
  };
  const auto key_of = [&](const Text& position) {
    return nest.load(0, along(source, at[0], position, body.read_stride, body.length));
  };
  const auto precedes = [&](const Text& a, const Text& b) {
    return fmt::format("({0} < {1} || ({0} == {0} && {1} != {1}))", body.descending ? b : a, body.descending ? a : b);
  };

  const Text slot = source.let_index("slot", fmt::format("{} % {}", share.item, length));
  const Text position = position_at(slot);
  const Text key = key_of(position);
  const Text first = source.let_index("first", fmt::format("{0} - {0} % {1}", slot, merged));
  const Text place = source.fresh("place");
  const Text start = source.fresh("start");
  const Text low = source.fresh("low");
  const Text high = source.fresh("high");
  source.line("count {} = {};", place, first);
  source.open("for (count {0} = {1}; {0} < {1} + {2} && {0} < {3}; {0} += {4})", start, first, merged, length, run);
  source.line("count {0} = {2}, {1} = {2} + {3} < {4} ? {2} + {3} : {4};", low, high, start, run, length);
  source.line("if ({0} <= {2} && {2} < {1}) {0} = {1} = {2};", low, high, slot);
  source.open("while ({} < {})", low, high);
  const Text middle = source.let_index("middle", fmt::format("({} + {}) / 2", low, high));
  const Text other = key_of(position_at(middle));
  // A tie goes to the earlier run.
  source.line("if ({} < {} ? !{} : {}) {} = {} + 1;", start, slot, precedes(key, other), precedes(other, key), low,
              middle);
  source.line("else {} = {};", high, middle);
  source.close();
  source.line("{} += {} - {};", place, low, start);
  source.close();
  nest.store(write, along(source, at[write], place, body.write_stride, body.length), position);
}

}  // namespace weft::printer
