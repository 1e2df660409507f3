#pragma once

#include <span>
#include <string_view>

#include "ir/primitive.h"

/// Each rule gives a primitive's result shape, or throws in the name of the operator that was called.
namespace weft::ir {

Shape reduced_shape(const Reduce& reduce, const Shape& x);
Shape contracted_shape(std::string_view caller, const Contract& contract, const Shape& a, const Shape& b);
Shape pooled_shape(std::string_view caller, const Window& window, const Shape& x);
Shape convolved_shape(std::string_view caller, const Convolve& convolve, const Shape& x, const Shape& filters);
/// Works out a size given as −1.
Shape reshaped_shape(const Shape& x, const Shape& target);
Shape padded_shape(const Shape& x, const Shape& before, const Shape& after);
Shape concatenated_shape(std::span<const Shape> parts, int axis);
Shape gathered_shape(const Shape& x, const Shape& indices, int axis);
Shape scattered_shape(const Shape& slices, const Shape& indices, int axis, Index size);
bool broadcasts_to(const Shape& x, const Shape& target);

/// The axis with this label, or −1.
int axis_labelled(const Shape& labels, Index label);

}  // namespace weft::ir
