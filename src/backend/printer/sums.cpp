#include <array>

#include "backend/printer/arithmetic.h"
#include "backend/printer/bodies.h"

// Maps and products: the kernels in which threads may share a sum.
namespace weft::printer {
namespace {

using enum LoopRole;

/// A thread's totals in local memory: one row of `total_bytes`-wide cells for each. The odd length keeps rows in
/// different banks.
class Exchange {
 public:
  Exchange(Source& source, const Share& share, Index totals, std::size_t total_bytes)
      : source_(source), share_(share), row_bytes_((share.group_size + 1) * static_cast<Index>(total_bytes)) {
    source.need_local(totals * row_bytes_);
  }

  void leave(const Text& total, DType type, const Text& value) const {
    source_.line("{}[thread] = {};", row_of(total, type), value);
  }

  /// Folds what all the item's lanes have left.
  Text collect(const Text& total, DType type, Reduction reduction) const {
    Text all = source_.fresh("total");
    const Text lane = source_.fresh("lane");
    source_.line("{} {} = {};", type_name(type), all, neutral_of(reduction, type));
    source_.open("for (count {0} = 0; {0} < {1}; ++{0})", lane, share_.lanes);
    const Text thread = plus(share_.first_thread, times(lane, share_.lane_stride));
    const Text value = source_.let(type_name(type), "v", fmt::format("{}[{}]", row_of(total, type), thread));
    source_.line("{} = {};", all, apply_reduction(source_, reduction, type, all, value));
    source_.close();
    return all;
  }

 private:
  Text row_of(const Text& total, DType type) const {
    return fmt::format("((LOCAL {}*){})", type_name(type),
                       plus("local_bytes", times(total, std::to_string(row_bytes_))));
  }

  Source& source_;
  const Share& share_;
  Index row_bytes_;
};

std::vector<Text> evaluate(const Nest& nest, const MapBody& body, const Offsets& at) {
  std::vector<Text> values;
  for (const Instruction& instruction : body.instructions) {
    const int first = instruction.arguments[0];
    if (instruction.kind == Instruction::Kind::read) {
      values.push_back(nest.load(first, at[first]));
    } else if (instruction.kind == Instruction::Kind::cast) {
      values.push_back(apply_cast(nest.source(), values[first], body.instructions[first].type, instruction.type));
    } else if (instruction.kind == Instruction::Kind::bit_cast) {
      values.push_back(apply_bit_cast(nest.source(), values[first], body.instructions[first].type, instruction.type));
    } else {
      std::vector<Text> arguments;
      for (int place = 0; place < instruction.arity(); ++place)
        arguments.push_back(values[instruction.arguments[place]]);
      values.push_back(apply_function(nest.source(), instruction.function, instruction.type, arguments));
    }
  }
  return values;
}

/// A product's item: some neighbouring rows, and some columns that lie apart so that neighbouring threads' do not.
class Block {
 public:
  Block(const Nest& nest, const Text& item)
      : rows(nest.kernel().threading.block_rows), columns(nest.kernel().threading.block_columns), nest_(nest) {
    Source& source = nest.source();
    const Text row_items = quotient_up(nest.turns(row), std::to_string(rows));
    column_items_ = source.let_index("columns", quotient_up(nest.turns(column), std::to_string(columns)));
    first_column_ = source.let_index("column", fmt::format("{} % {}", item, column_items_));
    first_row_ = source.let_index("row", fmt::format("{} / {} % {} * {}", item, column_items_, row_items, rows));
    batch_ =
        nest.locate(batch, source.let_index("batch", fmt::format("{} / {}", item, times(column_items_, row_items))));
  }

  Text row_at(const Text& place) const { return plus(first_row_, place); }
  Text column_at(const Text& place) const { return plus(first_column_, times(place, column_items_)); }

  /// A factor's offset for a row or column. One past the edge reads the last, and its sum is never stored.
  Text start_of(std::size_t factor, LoopRole role, const Text& turn) const {
    const Text inside =
        nest_.source().let_index("turn", fmt::format("{0} < {1} ? {0} : {1} - 1", turn, nest_.turns(role)));
    return nest_.source().let_index("start", plus(batch_[factor], nest_.locate(role, inside)[factor]));
  }

  /// Applies the epilogue to the sum in this place of the block, and stores it.
  void store(const ProductBody& body, const Share& share, const Text& row_place, const Text& column_place,
             const Text& sum) const {
    Source& source = nest_.source();
    const Text own_row = row_at(row_place);
    const Text own_column = column_at(column_place);
    source.open("if ({} < {} && {} < {})", own_row, nest_.turns(row), own_column, nest_.turns(column));
    const Offsets in_row = nest_.locate(row, own_row);
    const Offsets at = plus(plus(batch_, in_row), nest_.locate(column, own_column));
    store_sum(nest_, body, at, share.part, sum);
    source.close();
  }

  const Index rows, columns;

 private:
  const Nest& nest_;
  Text column_items_, first_row_, first_column_;
  Offsets batch_;
};

}  // namespace

void store_sum(const Nest& nest, const ProductBody& body, const Offsets& at, const Text& part, Text sum) {
  Source& source = nest.source();
  const std::size_t write = nest.write();
  const DType type = nest.type_of(write);
  if (body.accumulates) sum = apply_reduction(source, Reduction::sum, type, nest.load(write, at[write]), sum);
  if (body.adds || body.gates) {
    sum = apply_function(source, body.adds ? Function::add : Function::relu_gradient, type,
                         std::array{sum, nest.load(2, at[2])});
  }
  if (body.rectifies) sum = apply_function(source, Function::relu, type, std::array{sum});
  nest.store_total(write, at[write], part, Reduction::sum, sum);
}

Index items_of(const Kernel& kernel) {
  const Threading& threading = kernel.threading;
  return kernel.turns(batch) * threading.buckets * divide_up(kernel.turns(row), threading.block_rows) *
         divide_up(kernel.turns(column), threading.block_columns);
}

Text items_of(const Nest& nest) {
  const Threading& threading = nest.kernel().threading;
  return times(times(nest.turns(batch), nest.source().number(threading.buckets)),
               times(quotient_up(nest.turns(row), std::to_string(threading.block_rows)),
                     quotient_up(nest.turns(column), std::to_string(threading.block_columns))));
}

std::vector<std::size_t> reductions_of(const MapBody& body) {
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; number < body.results.size(); ++number) {
    if (body.results[number].reduction) numbers.push_back(number);
  }
  return numbers;
}

void print_turn(const Nest& nest, const MapBody& body, const Offsets& at, std::span<const Text> totals) {
  Source& source = nest.source();
  const std::vector<Text> values = evaluate(nest, body, at);
  for (std::size_t number = 0; number < body.results.size(); ++number) {
    const auto& [value, reduction] = body.results[number];
    const std::size_t write = nest.write(number);
    if (reduction) {
      source.line("{} = {};", totals[number],
                  apply_reduction(source, *reduction, nest.type_of(write), totals[number], values[value]));
    } else {
      nest.store(write, at[write], values[value]);
    }
  }
  for (const MapBody::Check& check : body.checks) {
    source.open("if ({} == 0)", values[check.value]);
    nest.raise(check.fault);
    source.close();
  }
}

void print_body(const Nest& nest, const Share& share, const MapBody& body) {
  Source& source = nest.source();
  const Offsets start = nest.locate(batch, share.item);
  const std::vector<std::size_t> reductions = reductions_of(body);
  std::vector<Text> totals(body.results.size());
  for (const std::size_t number : reductions) {
    const DType type = nest.type_of(nest.write(number));
    totals[number] = source.fresh("total");
    source.line("{} {} = {};", type_name(type), totals[number],
                neutral_of(body.results[number].reduction.value(), type));
  }
  nest.for_each_term(share.first_term(), share.term_step(),
                     [&](const Offsets& term) { print_turn(nest, body, plus(start, term), totals); });
  for (std::size_t place = 0; place < reductions.size(); ++place) {
    const std::size_t number = reductions[place];
    const std::size_t write = nest.write(number);
    if (share.lanes == "1") {
      nest.store_total(write, start[write], share.part, body.results[number].reduction.value(), totals[number]);
    } else {
      Exchange(source, share, std::ssize(reductions), sizeof(double))
          .leave(std::to_string(place), nest.type_of(write), totals[number]);
    }
  }
}

void finish(const Nest& nest, const Share& share, const MapBody& body) {
  Source& source = nest.source();
  source.open("if ({} == 0)", share.lane);
  const Offsets at = nest.locate(batch, share.item);
  const std::vector<std::size_t> reductions = reductions_of(body);
  const Exchange exchange(source, share, std::ssize(reductions), sizeof(double));
  for (std::size_t place = 0; place < reductions.size(); ++place) {
    const std::size_t write = nest.write(reductions[place]);
    const Reduction reduction = body.results[reductions[place]].reduction.value();
    nest.store_total(write, at[write], share.part, reduction,
                     exchange.collect(std::to_string(place), nest.type_of(write), reduction));
  }
  source.close();
}

void print_body(const Nest& nest, const Share& share, const ProductBody& body) {
  Source& source = nest.source();
  const DType type = nest.type_of(nest.write());
  const Block block(nest, share.item);
  std::array<std::vector<Text>, 2> starts;
  for (Index place = 0; place < block.rows; ++place)
    starts[0].push_back(block.start_of(0, row, block.row_at(std::to_string(place))));
  for (Index place = 0; place < block.columns; ++place)
    starts[1].push_back(block.start_of(1, column, block.column_at(std::to_string(place))));
  std::vector<Text> sums(block.rows * block.columns);
  for (Text& sum : sums) source.line("{} {} = 0;", type_name(type), sum = source.fresh("sum"));

  nest.for_each_term(share.first_term(), share.term_step(), [&](const Offsets& term) {
    std::array<std::vector<Text>, 2> factors;
    for (const std::size_t factor : {0, 1}) {
      const Text offset = source.let_index("offset", term[factor]);
      for (const Text& start : starts[factor]) factors[factor].push_back(nest.load(factor, plus(start, offset)));
    }
    for (Index place = 0; place < std::ssize(sums); ++place) {
      source.line("{0} = fma({1}, {2}, {0});", sums[place], factors[0][place / block.columns],
                  factors[1][place % block.columns]);
    }
  });
  for (Index place = 0; place < std::ssize(sums); ++place) {
    if (share.lanes == "1") {
      block.store(body, share, std::to_string(place / block.columns), std::to_string(place % block.columns),
                  sums[place]);
    } else {
      Exchange(source, share, std::ssize(sums), size_of(type)).leave(std::to_string(place), type, sums[place]);
    }
  }
}

void finish(const Nest& nest, const Share& share, const ProductBody& body) {
  Source& source = nest.source();
  const DType type = nest.type_of(nest.write());
  const Block block(nest, share.item);
  const Index sums = block.rows * block.columns;
  // The lanes share the block's sums out among them.
  const Text place = source.fresh("place");
  source.open("for (count {0} = {1}; {0} < {2}; {0} += {3})", place, share.lane, sums, share.lanes);
  block.store(body, share, fmt::format("({} / {})", place, block.columns),
              fmt::format("({} % {})", place, block.columns),
              Exchange(source, share, sums, size_of(type)).collect(place, type, Reduction::sum));
  source.close();
}

}  // namespace weft::printer
