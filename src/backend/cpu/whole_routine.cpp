#include "backend/cpu/whole_routine.h"

#include <algorithm>

#include "backend/cpu/product_frame.h"

// A block of rows is packed into the second-level cache, and passes by one panel of columns after another.
namespace weft::cpu {
namespace {

class WholeRoutine final : public Routine {
 public:
  WholeRoutine(const ProductBody& body, const Kernel& kernel, const Plan& plan, const ProductForm& form,
               const Simd& simd)
      : frame_(body, kernel, plan, form, simd.float32.lanes),
        multiply_(simd.whole),
        terms_(form.terms[0]),
        rows_(lines_of(form.rows, ProductForm::a)),
        columns_(vectors_of(form.columns, form.across, ProductForm::b, simd.float32.lanes)),
        row_bytes_(round_up(terms_.extent, simd.float32.lanes) * Index{sizeof(std::int16_t)}),
        panel_bytes_(divide_up(terms_.extent, 2) * whole_vectors * simd.vector_bytes) {
    constexpr Index most_block_bytes = 128 << 10;
    const Index rows = std::ssize(rows_);
    block_rows_ = round_up(divide_up(rows, divide_up(rows * row_bytes_, most_block_bytes)), most_outer_rows);
  }

  Index scratch_bytes() const override { return panel_bytes_ + block_rows_ * row_bytes_; }
  std::size_t table_bytes() const override { return (rows_.size() + columns_.size()) * sizeof(Line); }

  void run(const Call& call) const override {
    frame_.run(call, [&](const ProductFrame::Addresses& at, bool /*accumulates*/) {
      for (Index first = 0; first < std::ssize(rows_); first += block_rows_) {
        multiply_({.a = reinterpret_cast<const float*>(at[ProductForm::a]),
                   .b = reinterpret_cast<const float*>(at[ProductForm::b]),
                   .result = reinterpret_cast<float*>(at[ProductForm::result]),
                   .rows = std::span(rows_).subspan(first, std::min(block_rows_, std::ssize(rows_) - first)),
                   .columns = columns_,
                   .terms = terms_.extent,
                   .b_step = terms_.strides[ProductForm::b],
                   .packed_panel = reinterpret_cast<std::int32_t*>(call.scratch),
                   .packed_rows = reinterpret_cast<std::int16_t*>(call.scratch + panel_bytes_)});
      }
    });
  }

 private:
  ProductFrame frame_;
  WholeLoop multiply_;
  Axis terms_;
  std::vector<Line> rows_, columns_;
  Index row_bytes_, panel_bytes_, block_rows_;
};

}  // namespace

std::unique_ptr<Routine> make_whole_routine(const ProductBody& body, const Kernel& kernel, const Plan& plan,
                                            const Simd& simd) {
  if (!body.is_whole || simd.whole == nullptr || plan.buffer_of(kernel.reads[0]).type != DType::float32 ||
      kernel.is_tiled()) {
    return nullptr;
  }
  const std::optional<ProductForm> form = form_along_result(kernel);
  if (!form || form->terms.size() != 1 || form->terms[0].strides[ProductForm::a] != 1 ||
      form->across.strides[ProductForm::b] != 1) {
    return nullptr;
  }
  // Fewer rows, columns or terms do not repay the packing, and more terms make a panel outgrow the first-level cache.
  const Index terms = form->terms[0].extent;
  const Index vectors = positions_in(form->columns) * divide_up(form->across.extent, simd.float32.lanes);
  if (positions_in(form->rows) < 12 || vectors < whole_vectors - 1 || terms < 32 || terms > 512) return nullptr;
  return std::make_unique<WholeRoutine>(body, kernel, plan, *form, simd);
}

}  // namespace weft::cpu
