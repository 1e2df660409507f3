#include "backend/printer/nest.h"

#include <algorithm>

#include "backend/printer/arithmetic.h"
#include "backend/printer/cpp_dialect.h"

namespace weft::printer {

Nest::Nest(Source& source, const Kernel& kernel, const Plan& plan) : source_(source), kernel_(kernel), plan_(plan) {
  std::vector<const std::vector<Index>*> lists;
  for (const bool writes : {false, true}) {
    for (const Access& operand : writes ? kernel.writes : kernel.reads) {
      lists.push_back(&operand.strides);
      pointers_.push_back(pointer_to(operand, writes));
      source.note_reach(static_cast<double>(plan.buffer_of(operand).elements));
    }
  }
  if (const auto* numbered = std::get_if<NumberedBody>(&kernel.body)) lists.push_back(&numbered->steps);
  lists_ = lists.size();

  std::vector<double> reaches(lists_);
  for (int loop = 0; loop < std::ssize(kernel.extents); ++loop) {
    const Index extent = kernel.extents[loop];
    loops_.push_back({kernel.role_of(loop), loop == kernel.divided ? "tile_rows" : source.number(extent), {}});
    for (std::size_t list = 0; list < lists_; ++list) {
      const Index stride = (*lists[list])[loop];
      loops_.back().strides.push_back(source.number(stride));
      reaches[list] += static_cast<double>(extent) * static_cast<double>(std::abs(stride));
    }
  }
  // A window's taps reach past its loops.
  const auto* window = std::get_if<WindowBody>(&kernel.body);
  source.note_reach(std::ranges::max(reaches) +
                    static_cast<double>(window != nullptr ? std::abs(window->taps.back()) : 0));
  source.note_reach(static_cast<double>(kernel.turns(LoopRole::term)));
}

const Buffer& Nest::buffer_of(std::size_t operand) const {
  return plan_.buffer_of(operand < write() ? kernel_.reads[operand] : kernel_.writes[operand - write()]);
}

Text Nest::pointer_to(const Access& operand, bool writes) const {
  const Buffer& buffer = plan_.buffer_of(operand);
  const std::string_view type = type_name(buffer.type);
  if (buffer.kind == Buffer::Kind::constant) return source_.constant(buffer.values.front(), buffer.type);
  if (source_.is_serial()) return source_.fresh(writes ? "to" : "from");

  const auto size = static_cast<Index>(size_of(buffer.type));
  const Text base = buffer.is_local ? "local_bytes" : source_.array(array_of(buffer));
  Text address = plus(base, source_.offset(buffer.offset + operand.offset * size));
  if (buffer.kind == Buffer::Kind::partial && writes) {
    address = plus(address, times("(i64)group", std::to_string(buffer.worker_stride)));
  } else if (kernel_.is_tiled()) {
    const Index stride = buffer.kind == Buffer::Kind::tile
                             ? buffer.tile_stride
                             : plan_.tiling.tile_rows * operand.strides[kernel_.divided] * size;
    address = plus(address, times("(i64)tile", std::to_string(stride)));
  }
  const std::string pointer = fmt::format("{} {}*", buffer.is_local ? "LOCAL" : "GLOBAL", type);
  return source_.let(pointer, writes ? "to" : "from", fmt::format("({}){}", pointer, address));
}

Text Nest::turns(LoopRole role) const {
  Text product = "1";
  for (const Loop& loop : loops_) {
    if (loop.role == role) product = times(product, loop.extent);
  }
  return product;
}

void Nest::advance(Offsets& offsets, const Loop& loop, const Text& turn) const {
  for (std::size_t list = 0; list < lists_; ++list)
    offsets[list] = plus(offsets[list], times(turn, loop.strides[list]));
}

Offsets Nest::moved(Offsets offsets, int loop, const Text& turn) const {
  advance(offsets, loops_[loop], turn);
  return offsets;
}

Offsets Nest::open_loops(std::span<const int> loops, Offsets offsets) const {
  for (const int loop : loops) {
    const Text turn = source_.fresh("turn");
    if (loop == loops.back() && loops_[loop].role == LoopRole::batch) keep_rolled(source_, kernel_.extents[loop]);
    source_.open("for (count {0} = 0; {0} < {1}; ++{0})", turn, loops_[loop].extent);
    advance(offsets, loops_[loop], turn);
  }
  return offsets;
}

Offsets Nest::locate(LoopRole role, const Text& turn) const {
  if (batch_ && role == LoopRole::batch) return *batch_;
  Offsets offsets(lists_, "0");
  const auto outermost = std::ranges::find(loops_, role, &Loop::role);
  Text rest = turn;
  for (auto loop = loops_.end(); loop != outermost;) {
    if ((--loop)->role != role) continue;
    advance(offsets, *loop,
            loop == outermost ? rest : source_.let_index("turn", fmt::format("{} % {}", rest, loop->extent)));
    if (loop != outermost) rest = source_.let_index("rest", fmt::format("{} / {}", rest, loop->extent));
  }
  return offsets;
}

void Nest::for_each_term(const Text& first, const Text& step, const std::function<void(const Offsets&)>& body) const {
  if (step != "1") {
    const Text term = source_.fresh("term");
    source_.open("for (count {0} = {1}; {0} < {2}; {0} += {3})", term, first, turns(LoopRole::term), step);
    body(locate(LoopRole::term, term));
    return source_.close();
  }
  Offsets offsets(lists_, "0");
  std::size_t depth = 0;
  for (const Loop& loop : loops_) {
    if (loop.role != LoopRole::term) continue;
    const Text term = source_.fresh("term");
    source_.open("for (count {0} = 0; {0} < {1}; ++{0})", term, loop.extent);
    advance(offsets, loop, term);
    ++depth;
  }
  body(offsets);
  source_.close(depth);
}

Text Nest::load(std::size_t operand, const Text& offset) const {
  if (buffer_of(operand).kind == Buffer::Kind::constant) return pointers_[operand];
  return source_.let(type_name(type_of(operand)), "v", fmt::format("{}[{}]", pointers_[operand], offset));
}

void Nest::store(std::size_t operand, const Text& offset, const Text& value) const {
  source_.line("{}[{}] = {};", pointers_[operand], offset, value);
}

void Nest::store_total(std::size_t operand, const Text& offset, const Text& part, Reduction reduction,
                       const Text& total) const {
  const Buffer& buffer = buffer_of(operand);
  if (buffer.kind != Buffer::Kind::partial) {
    const Index parts = kernel_.threading.parts;
    return store(operand, parts == 1 ? offset : plus(offset, times(part, source_.number(buffer.elements / parts))),
                 total);
  }
  const std::string earlier =
      fmt::format("continues ? {}[{}] : {}", pointers_[operand], offset, neutral_of(reduction, buffer.type));
  store(operand, offset,
        apply_reduction(source_, reduction, buffer.type, source_.let(type_name(buffer.type), "v", earlier), total));
}

void Nest::raise(int fault) const {
  if (!source_.is_serial()) return source_.line("RAISE((GLOBAL i32*){}, {});", source_.array(fault_array), fault);
  // Equal checks take one number, so that the steps of an unrolled loop have one text.
  source_.line("fault = {};", std::ranges::find(plan_.faults, plan_.faults[fault]) - plan_.faults.begin());
}

std::vector<int> loops_in(const Kernel& kernel, LoopRole role) {
  std::vector<int> loops;
  for (int loop = 0; loop < std::ssize(kernel.extents); ++loop) {
    if (kernel.role_of(loop) == role) loops.push_back(loop);
  }
  return loops;
}

Offsets plus(Offsets a, const Offsets& b) {
  for (std::size_t list = 0; list < a.size(); ++list) a[list] = plus(a[list], b[list]);
  return a;
}

}  // namespace weft::printer
