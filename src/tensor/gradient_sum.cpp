#include "tensor/gradient_sum.h"

#include <algorithm>
#include <utility>

#include "tensor/primitives.h"

namespace weft {
namespace {

// Keeps a concatenation's plan small.
constexpr std::size_t most_pieces = 16;

}  // namespace

void GradientSum::add(Tensor gradient) {
  total_ = total_.defined() ? primitive::map(Function::add, total_, gradient) : std::move(gradient);
}

void GradientSum::add(Tensor gradient, const SlicePlace& place) {
  Piece piece{std::move(gradient), place};
  const auto clashes = [&](const Piece& other) {
    return other.place.axis != place.axis || (other.place.start < piece.end() && place.start < other.end());
  };
  if (pieces_.size() == most_pieces || std::ranges::any_of(pieces_, clashes)) add_pieces();
  const auto next = std::ranges::find_if(pieces_, [&](const Piece& other) { return other.place.start > place.start; });
  pieces_.insert(next, std::move(piece));
}

Tensor GradientSum::take() {
  if (!pieces_.empty()) add_pieces();
  return std::exchange(total_, {});
}

void GradientSum::add_pieces() {
  const Piece& first = pieces_.front();
  const int axis = first.place.axis;
  std::vector<Tensor> parts;
  parts.reserve(2 * pieces_.size() + 1);
  Index end = 0;
  const auto fill_to = [&](Index start) {
    if (start == end) return;
    Shape gap = first.gradient.shape();
    gap[axis] = start - end;
    parts.push_back(primitive::scalar(0, first.gradient).broadcast_to(gap));
  };
  for (const Piece& piece : pieces_) {
    fill_to(piece.place.start);
    parts.push_back(piece.gradient);
    end = piece.end();
  }
  fill_to(first.place.whole_size);
  add(primitive::concatenate(parts, axis));
  pieces_.clear();
}

}  // namespace weft
