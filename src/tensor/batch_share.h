#pragma once

#include <functional>
#include <span>

#include "weft/tensor.h"

namespace weft {

/// Replaces float32 or float64 numbers on the host by their sums over all ranks. Every rank must call it.
using RankSum = std::function<void(std::span<std::byte> numbers, DType type)>;

/// While a training step is captured: the run of the batch's rows that this rank takes. Meanwhile batch statistics are
/// those of the whole batch, and each row gets the random numbers that it would get in the whole batch.
class BatchShare {
 public:
  /// The batch is divided as evenly as can be. One of fewer rows than ranks is taken whole by each of them.
  struct Rows {
    Rows(Index batch_rows, int rank, int ranks);

    Index first = 0, count, total;
    /// What this rank's means count for in the batch's. The ranks' weights add up to 1.
    double weight;
  };

  BatchShare(const Rows& rows, RankSum sum);
  ~BatchShare();
  BatchShare(const BatchShare&) = delete;
  BatchShare& operator=(const BatchShare&) = delete;

  /// The calling thread's, if it is capturing with a part of a batch. Otherwise null.
  static const BatchShare* partial();

  const Rows& rows() const { return rows_; }
  /// The sum of every rank's `x`. All ranks must capture the same sums, in the same order.
  Tensor sum(const Tensor& x) const;
  /// The batch's mean, from that of this rank's rows.
  Tensor mean(const Tensor& own_mean) const;

 private:
  Rows rows_;
  RankSum sum_;
  const BatchShare* outer_;
};

}  // namespace weft
