#include "tensor/batch_share.h"

#include <utility>

#include "tensor/primitives.h"
#include "tensor/trace.h"
#include "weft/autograd.h"

namespace weft {
namespace {

thread_local const BatchShare* current_share = nullptr;

Tensor summed(const Tensor& x, const RankSum& sum) {
  const Tensor total = Trace::current()->sum_over_ranks(x.detached().to(promote(x.dtype(), DType::float32)), sum);
  return with_gradient(total.to(x.dtype()), {x}, {},
                       [sum](const Tensor& upstream, const auto&) { return std::vector{summed(upstream, sum)}; });
}

}  // namespace

BatchShare::Rows::Rows(Index batch_rows, int rank, int ranks)
    : count(batch_rows), total(batch_rows), weight(1.0 / ranks) {
  if (total < ranks) return;
  first = total * rank / ranks;
  count = (total * (rank + 1) / ranks) - first;
  weight = static_cast<double>(count) / static_cast<double>(total);
}

BatchShare::BatchShare(const Rows& rows, RankSum sum)
    : rows_(rows), sum_(std::move(sum)), outer_(std::exchange(current_share, this)) {}

BatchShare::~BatchShare() { current_share = outer_; }

const BatchShare* BatchShare::partial() {
  const bool is_partial = current_share != nullptr && current_share->rows_.count < current_share->rows_.total;
  return is_partial && Trace::current() != nullptr ? current_share : nullptr;
}

Tensor BatchShare::sum(const Tensor& x) const { return summed(x, sum_); }

Tensor BatchShare::mean(const Tensor& own_mean) const {
  return sum(primitive::map(Function::multiply, own_mean, primitive::scalar(rows_.weight, own_mean)));
}

}  // namespace weft
