#include "weft/ops/layout.h"

#include "core/fail.h"
#include "ops/positions.h"
#include "ops/settings.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

Operator joining_entry(std::string_view name, std::vector<std::string_view> aliases,
                       Tensor (*function)(const Tensors&, int), std::string_view help) {
  return {.name = name,
          .aliases = std::move(aliases),
          .category = Category::layout,
          .help = help,
          .inputs = {{"parts", Port::Count::one_or_more}},
          .attributes = {axis_attribute("The axis to join along", 0)},
          .apply = [function](const Call& call) {
            return Tensors{function({call.inputs.begin(), call.inputs.end()}, axis_of(call))};
          }};
}

Operator block_entry(std::string_view name, Tensor (*function)(const Tensor&, Index, BlockOrder),
                     std::vector<std::string_view> onnx_attributes, std::string_view help) {
  const Attribute mode = with_aliases(
      word_attribute("mode", "DCR keeps a cell's channels together, and CRD a channel's cells", {"DCR", "CRD"}),
      {"order"});
  return {.name = name,
          .category = Category::layout,
          .help = help,
          .attributes = {count_attribute("blocksize", "The height and width of a block"), mode},
          .onnx = OnnxForm{.attributes = std::move(onnx_attributes)},
          .apply = [function, mode](const Call& call) {
            return Tensors{function(call.inputs[0], integer_of(call, "blocksize"), choice_of<BlockOrder>(call, mode))};
          }};
}

void check_blocks(std::string_view caller, const Tensor& x, Index block) {
  constexpr Index most = Index{1} << 20;  // its square is the most elements in a tensor
  if (x.rank() != 4) fail("{}: needs an input of [batch, channels, height, width], not {}", caller, x.shape());
  if (block < 1 || block > most) fail("{}: the block size must be from 1 to {}, not {}", caller, most, block);
}

/// As in ONNX, a size of 0 copies the input's, which lets a design leave its batch open.
Tensors apply_reshape(const Call& call) {
  const Tensor& x = call.inputs[0];
  Shape shape = list_of(call, "shape");
  const auto open = static_cast<int>(std::ranges::find(shape, -1) - shape.begin());
  if (flag_of(call, "allowzero")) {
    if (open < shape.rank() && std::ranges::count(shape, 0) > 0) {
      fail("Reshape: with allowzero, the shape {} cannot hold both 0 and -1", shape);
    }
    return {x.reshape(shape)};
  }
  Shape others = shape;
  Shape uncopied = x.shape();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 0) continue;
    if (axis >= x.rank()) fail("Reshape: {} has no axis {} for the 0 in {} to copy", x.shape(), axis, shape);
    shape[axis] = x.size(axis);
    others[axis] = uncopied[axis] = 1;
  }
  // The count of an empty tensor says nothing, but the axes that were not copied still do.
  if (x.elements() == 0 && std::ranges::count(shape, -1) == 1) {
    others[open] = 1;
    shape[open] = uncopied.elements() / others.elements();
  }
  return {x.reshape(shape)};
}

Tensors apply_flatten(const Call& call) {
  const Tensor& x = call.inputs[0];
  const int axis = axis_of(call);
  return {as_rows(x, axis == x.rank() ? axis : resolve_axis("flatten", axis, x.shape()))};
}

Tensors apply_transpose(const Call& call) {
  const Tensor& x = call.inputs[0];
  if (has(call, "perm")) return {x.permute(list_of(call, "perm"))};
  Shape reversed;
  for (int axis = 0; axis < x.rank(); ++axis) reversed.insert(0, axis);
  return {x.permute(reversed)};
}

Tensors apply_squeeze(const Call& call) {
  return {has(call, "axes") ? squeeze(call.inputs[0], list_of(call, "axes")) : squeeze(call.inputs[0])};
}

}  // namespace

Tensor flatten(const Tensor& x, int first_axis) {
  first_axis = resolve_axis("flatten", first_axis, x.shape());
  return x.reshape(joined(axes_between(x.shape(), 0, first_axis), {x.shape().from(first_axis).elements()}));
}

Tensor squeeze(const Tensor& x, const Integers& axes) {
  const AxisSet removed = resolve_axes("squeeze", axes, x.shape());
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!contains(removed, axis)) {
      shape.push_back(x.size(axis));
    } else if (x.size(axis) != 1) {
      fail("squeeze: axis {} of {} does not have size 1", axis, x.shape());
    }
  }
  return x.reshape(shape);
}

Tensor squeeze(const Tensor& x) {
  Shape shape;
  for (const Index size : x.shape()) {
    if (size != 1) shape.push_back(size);
  }
  return x.reshape(shape);
}

Tensor unsqueeze(const Tensor& x, const Integers& axes) {
  Shape shape = joined(x.shape(), Shape::filled(axes.rank(), 1));
  const AxisSet added = resolve_axes("unsqueeze", axes, shape);
  for (int axis = 0, source = 0; axis < shape.rank(); ++axis)
    shape[axis] = contains(added, axis) ? 1 : x.size(source++);
  return x.reshape(shape);
}

Tensor expand(const Tensor& x, const Shape& shape) {
  return x.broadcast_to(broadcast_shapes("expand", x.shape(), shape));
}

Tensor tile(const Tensor& x, const Integers& repeats) {
  if (repeats.rank() != x.rank() || std::ranges::any_of(repeats, [](Index count) { return count < 0; })) {
    fail("tile: the repeats {} need an entry of at least 0 for each axis of {}", Shape(repeats), x.shape());
  }
  Tensor result = x;
  Shape shape = x.shape();
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (repeats[axis] == 1) continue;
    // Each reshaping is a copy, so the new axes pile up while there is room for them.
    if (result.rank() == max_rank) result = result.reshape(shape);
    Shape copies = result.shape();
    copies.insert(axis, repeats[axis]);
    result = result.unsqueeze(axis).broadcast_to(copies);
    shape[axis] *= repeats[axis];
  }
  return result.shape() == shape ? result : result.reshape(shape);
}

Tensor concatenate(const std::vector<Tensor>& parts, int axis) { return primitive::concatenate(parts, axis); }

Tensor stack(const std::vector<Tensor>& parts, int axis) {
  if (parts.empty()) fail("stack: there must be at least one tensor");
  Tensors slices;
  for (const Tensor& part : parts) {
    if (part.shape() != parts.front().shape()) {
      fail("stack: {} and {} must be the same shape", parts.front().shape(), part.shape());
    }
    slices.push_back(part.unsqueeze(axis));
  }
  return concatenate(slices, axis);
}

Tensor depth_to_space(const Tensor& x, Index block, BlockOrder order) {
  check_blocks("depth_to_space", x, block);
  if (x.size(1) % (block * block) != 0) {
    fail("depth_to_space: the channels of {} must be a multiple of {}, the cells in a block", x.shape(), block * block);
  }
  const Index batch = x.size(0), channels = x.size(1) / (block * block), height = x.size(2), width = x.size(3);
  const Tensor cells = order == BlockOrder::cell_then_channel
                           ? x.reshape({batch, block, block, channels, height, width}).permute({0, 3, 4, 1, 5, 2})
                           : x.reshape({batch, channels, block, block, height, width}).permute({0, 1, 4, 2, 5, 3});
  return cells.reshape({batch, channels, height * block, width * block});
}

Tensor space_to_depth(const Tensor& x, Index block, BlockOrder order) {
  check_blocks("space_to_depth", x, block);
  if (x.size(2) % block != 0 || x.size(3) % block != 0) {
    fail("space_to_depth: the height and width of {} must be multiples of the block size {}", x.shape(), block);
  }
  const Index batch = x.size(0), channels = x.size(1), height = x.size(2) / block, width = x.size(3) / block;
  const Shape axes = order == BlockOrder::cell_then_channel ? Shape{0, 3, 5, 1, 2, 4} : Shape{0, 1, 3, 5, 2, 4};
  const Tensor cells = x.reshape({batch, channels, height, block, width, block}).permute(axes);
  return cells.reshape({batch, channels * block * block, height, width});
}

std::vector<Operator> layout_entries() {
  constexpr Category category = Category::layout;
  Attribute first_column = axis_attribute("The first axis that goes into the columns; it may equal the rank", 1);
  first_column.high = max_rank;
  return {
      {.name = "Flatten",
       .category = category,
       .help = "Merges the axes into two: by default the batch, and all the rest",
       .attributes = {first_column},
       .onnx = OnnxForm{.attributes = {"axis"}},
       .apply = apply_flatten},
      {.name = "Reshape",
       .category = category,
       .help = "The same elements in another shape",
       .attributes = {list_attribute("shape", "The sizes; 0 copies the input's, and one -1 takes what is left", -1),
                      flag_attribute("allowzero", "Whether a size of 0 means 0 instead", false)},
       .onnx = OnnxForm{.inputs = {"x", "shape"}, .attributes = {"allowzero"}},
       .apply = apply_reshape},
      {.name = "Squeeze",
       .category = category,
       .help = "Removes axes of size 1",
       .attributes = {optional(list_attribute("axes", "The axes to remove; by default all of size 1"))},
       .onnx = OnnxForm{.inputs = {"x", "axes"}},
       .apply = apply_squeeze},
      {.name = "Unsqueeze",
       .category = category,
       .help = "Adds axes of size 1",
       .attributes = {list_attribute("axes", "Their places in the result")},
       .onnx = OnnxForm{.inputs = {"x", "axes"}},
       .apply = [](const Call& call) { return Tensors{unsqueeze(call.inputs[0], list_of(call, "axes"))}; }},
      {.name = "Expand",
       .category = category,
       .help = "Broadcasts the input with a shape",
       .attributes = {shape_attribute("The sizes; 1 keeps the input's")},
       .onnx = OnnxForm{.inputs = {"x", "shape"}},
       .apply = [](const Call& call) { return Tensors{expand(call.inputs[0], list_of(call, "shape"))}; }},
      {.name = "Tile",
       .category = category,
       .help = "Repeats the whole input along each axis",
       .attributes = {list_attribute("repeats", "The copies along each axis", 0)},
       .onnx = OnnxForm{.inputs = {"x", "repeats"}},
       .apply = [](const Call& call) { return Tensors{tile(call.inputs[0], list_of(call, "repeats"))}; }},
      {.name = "Transpose",
       .aliases = {"Permute"},
       .category = category,
       .help = "Reorders the axes",
       .attributes = {optional(
           list_attribute("perm", "The input's axes, in their new order; by default reversed", -max_rank))},
       .onnx = OnnxForm{.attributes = {"perm"}},
       .apply = apply_transpose},
      in_onnx(joining_entry("Concat", {"Concatenate", "Join"}, concatenate, "Joins tensors along one of their axes"),
              {.attributes = {"axis"}}),
      joining_entry("Stack", {}, stack, "Joins tensors of one shape along a new axis"),
      block_entry("DepthToSpace", depth_to_space, {"blocksize", "mode"},
                  "Spreads channels over square blocks of cells"),
      block_entry("SpaceToDepth", space_to_depth, {"blocksize"}, "Gathers square blocks of cells into channels"),
  };
}

}  // namespace weft
