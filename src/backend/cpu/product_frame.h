#pragma once

#include <array>

#include "backend/cpu/product_form.h"
#include "backend/cpu/routine.h"

namespace weft::cpu {

/// What a product's routines share: finding the operands of each batch, and finishing each block of terms.
class ProductFrame {
 public:
  using Addresses = std::array<std::byte*, ProductForm::operand_count>;

  ProductFrame(const ProductBody& body, const Kernel& kernel, const Plan& plan, const ProductForm& form, Index lanes)
      : body_(body),
        swapped_(form.swapped),
        has_extra_(kernel.reads.size() == 3),
        to_partial_(plan.writes_to(kernel, Buffer::Kind::partial)),
        batches_(batch_axes(form, lanes), std::vector(ProductForm::operand_count, element_sizes(kernel, plan)[0])) {}

  /// Calls `multiply(addresses, accumulates)` for each batch.
  template <class Multiply>
  void run(const Call& call, Multiply multiply) const {
    std::byte** given = call.operands;
    Addresses at{given[swapped_ ? 1 : 0], given[swapped_ ? 0 : 1], given[2], given[has_extra_ ? 3 : 2]};
    const bool accumulates = body_.accumulates || (to_partial_ && call.continues);
    batches_.run(at.data(), [&](AxisSet /*moved*/) { multiply(at, accumulates); });
  }

  ProductBody finish(bool is_first_block, bool is_last_block, bool accumulates) const {
    ProductBody finish = is_last_block ? body_ : ProductBody{};
    // A bias goes in with the first block, which has no earlier sums to read as well.
    finish.adds = body_.adds && is_first_block;
    finish.accumulates = accumulates || !is_first_block;
    return finish;
  }

  /// Whether the extra array can be read a vector at a time, if its lanes lie this far apart.
  bool reads_extra_by_vectors(Index stride) const { return stride == 1 || (stride == 0 && !body_.gates); }

 private:
  static std::vector<Axis> batch_axes(const ProductForm& form, Index lanes) {
    std::vector<Axis> axes = form.batches;
    if (form.kind == ProductForm::Kind::lanewise)
      axes.push_back(by_vectors(form.across, form.across.extent / lanes, lanes));
    return axes;
  }

  ProductBody body_;
  bool swapped_, has_extra_, to_partial_;
  Walk batches_;
};

}  // namespace weft::cpu
