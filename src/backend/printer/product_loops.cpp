#include <algorithm>

#include "backend/printer/bodies.h"
#include "backend/printer/cpp_dialect.h"
#include "backend/printer/product_form.h"

namespace weft::printer {
namespace {

/// Each sum on its own, with the batch innermost.
void print_sums(const Nest& nest, const ProductBody& body, bool as_dots) {
  Source& source = nest.source();
  std::vector<int> loops;
  for (const LoopRole role : {LoopRole::row, LoopRole::column, LoopRole::batch})
    std::ranges::copy(loops_in(nest.kernel(), role), std::back_inserter(loops));
  const Offsets start = nest.open_loops(loops, nest.origin());
  const std::string_view type = type_name(nest.type_of(nest.write()));
  if (as_dots) {
    source.line("const {} sum = dot<{}>({}, {});", type, nest.kernel().turns(LoopRole::term),
                plus(nest.pointer(0), start[0]), plus(nest.pointer(1), start[1]));
  } else {
    source.line("{} sum = 0;", type);
    nest.for_each_term("0", "1", [&](const Offsets& term) {
      const Text first = nest.load(0, plus(start[0], term[0]));
      source.line("sum = fma({}, {}, sum);", first, nest.load(1, plus(start[1], term[1])));
    });
  }
  store_sum(nest, body, start, "0", "sum");
  source.close(loops.size());
}

/// Keeps the sums of a block of rows and a panel of columns in registers, through all the terms.
class Panels {
 public:
  Panels(const Nest& nest, const ProductBody& body, const ProductForm& form)
      : nest_(nest),
        source_(nest.source()),
        body_(body),
        form_(form),
        type_(type_name(nest.type_of(nest.write()))),
        rows_(loops_in(nest.kernel(), LoopRole::row)) {}

  void print() const {
    const Kernel& kernel = nest_.kernel();
    const Index columns = kernel.turns(LoopRole::column);
    const Index rows = rows_.empty() ? 1 : kernel.extents[rows_.back()];
    source_.line("constexpr count width = {}, block = block_rows({}, width * sizeof({}));", form_.width, rows, type_);
    const std::vector<int> batch = loops_in(kernel, LoopRole::batch);
    const Offsets in_batch = nest_.open_loops(batch, nest_.origin());
    source_.open("for (count left = 0; left < {}; left += width)", columns);
    declare_run_length(source_, "columns", columns, form_.width);
    print_panel(in_batch);

    const std::span outer_rows(rows_.data(), rows_.size() - (rows_.empty() ? 0 : 1));
    const Offsets start = nest_.open_loops(outer_rows, in_batch);
    source_.open("for (count done = 0; done < {}; done += block)", rows);
    // The last block moves back to fit, and stores only the rows that are new.
    source_.line("const count top = done + block > {0} ? {0} - block : done;", rows);
    print_block(start);
    print_stores(start);
    source_.close(2 + outer_rows.size() + batch.size());
  }

 private:
  Offsets in_row(const Offsets& start) const {
    return rows_.empty() ? start : nest_.moved(start, rows_.back(), "(top + row)");
  }

  Offsets in_column(const Offsets& start) const {
    return plus(start, nest_.locate(LoopRole::column, "(left + column)"));
  }

  void print_panel(const Offsets& start) const {
    const Index terms = nest_.kernel().turns(LoopRole::term);
    if (!form_.packs) {
      return source_.line("const {}* const panel = {} + left * {};", type_, plus(nest_.pointer(1), start[1]), terms);
    }
    source_.line("{0} *const panel = {1}, *packed = panel;", type_, nest_.pointer(nest_.write(1)));
    nest_.for_each_term("0", "1", [&](const Offsets& term) {
      source_.open("for (count column = 0; column < columns; ++column)");
      source_.line("packed[column] = {};", nest_.load(1, in_column(plus(start, term))[1]));
      source_.close();
      source_.line("for (count column = columns; column < width; ++column) packed[column] = 0;");
      source_.line("packed += width;");
    });
  }

  void print_block(const Offsets& start) const {
    source_.line("Sums<{}, width> sums[block] = {{}};", type_);
    source_.line("const {}* line = panel;", type_);
    nest_.for_each_term("0", "1", [&](const Offsets& term) {
      unroll(source_);
      source_.open("for (count row = 0; row < block; ++row)");
      source_.line("sums[row].add({}, line);", nest_.load(0, in_row(plus(start, term))[0]));
      source_.close();
      source_.line("line += width;");
    });
    source_.line("alignas(register_bytes) {} totals[block][width];", type_);
    unroll(source_);
    source_.line("for (count row = 0; row < block; ++row) sums[row].store(totals[row]);");
  }

  void print_stores(const Offsets& start) const {
    source_.open("for (count row = done - top; row < block; ++row)");
    keep_rolled(source_, std::min(nest_.kernel().turns(LoopRole::column), form_.width));
    source_.open("for (count column = 0; column < columns; ++column)");
    store_sum(nest_, body_, in_column(in_row(start)), "0", "totals[row][column]");
    source_.close(2);
  }

  const Nest& nest_;
  Source& source_;
  const ProductBody& body_;
  const ProductForm& form_;
  std::string_view type_;
  /// The last is taken in blocks.
  std::vector<int> rows_;
};

}  // namespace

void print_product(const Nest& nest, const ProductBody& body, const ProductForm& form) {
  if (form.kind == ProductForm::Kind::panels) return Panels(nest, body, form).print();
  print_sums(nest, body, form.kind == ProductForm::Kind::dots);
}

}  // namespace weft::printer
