#include "backend/cpu/product_form.h"

#include <algorithm>

namespace weft::cpu {
namespace {

using Form = ProductForm;

Form sorted(std::vector<Axis> axes, std::optional<std::size_t> across, bool swapped, Form::Kind kind) {
  Form form{.swapped = swapped, .kind = kind, .across = {1, {0, 1, 1, 1}}};
  for (std::size_t number = 0; number < axes.size(); ++number) {
    Axis& axis = axes[number];
    if (swapped) std::swap(axis.strides[Form::a], axis.strides[Form::b]);
    if (number == across) {
      form.across = axis;
    } else if (axis.strides[Form::result] == 0) {
      form.terms.push_back(axis);
    } else if (axis.strides[Form::a] == 0) {
      form.columns.push_back(axis);
    } else {
      (axis.strides[Form::b] == 0 ? form.rows : form.batches).push_back(axis);
    }
  }
  return form;
}

double cycles_of(const Form& form, Index lanes) {
  const auto count = [](const std::vector<Axis>& axes) { return static_cast<double>(positions_in(axes)); };
  const double rows = count(form.rows);
  const auto vectors = static_cast<double>(divide_up(form.across.extent, lanes));
  const auto width = static_cast<double>(std::min(form.across.extent, lanes));
  constexpr double start = 40;
  if (!form.is_outer()) {
    const auto columns = static_cast<double>(round_up(positions_in(form.columns), dot_columns));
    const double per_step = rows >= 3 ? 0.53 : 0.5 + 0.5 / rows;
    const double finishing = form.is_dot() ? (form.has_adjacent_columns() ? 1.5 : 3) : 1.5 * vectors;
    return count(form.batches) * (start + rows * columns * (count(form.terms) * vectors * per_step + finishing));
  }
  const double columns = count(form.columns) * vectors;
  const Index stride = form.across.strides[Form::b];
  const bool transposes = std::ranges::any_of(form.terms, [](const Axis& axis) { return axis.strides[Form::b] == 1; });
  double packing = stride == 1 ? 0 : width * (transposes ? 0.3 : 1.2);
  if (form.across.extent % lanes != 0) packing += 1;
  // With fewer than eight sums in flight, each step waits for the one before.
  const double in_flight = std::min(rows, 6.) * std::min(columns, 4.);
  const double per_step = std::max(rows < 3 ? 0.7 : 0.5, 4 / in_flight);
  const double finishing = form.across.strides[Form::result] == 1 ? 1.5 : 3 * width;
  return count(form.batches) * (start + columns * (count(form.terms) * (rows * per_step + packing) + rows * finishing));
}

/// The form that has this axis in its lanes, if there is one.
std::optional<Form::Kind> kind_across(const Axis& axis, bool swapped, Index lanes) {
  const std::vector<Index>& strides = axis.strides;
  const bool both_run = strides[Form::a] == 1 && strides[Form::b] == 1;
  if (strides[Form::result] == 0) return both_run ? std::optional(Form::Kind::dot) : std::nullopt;
  if (both_run && axis.extent % lanes == 0) return Form::Kind::lanewise;
  return strides[swapped ? Form::b : Form::a] == 0 ? std::optional(Form::Kind::outer) : std::nullopt;
}

std::vector<Axis> product_axes(const Kernel& kernel) {
  std::vector<Axis> axes = nest_of(kernel, kernel.reads.size());
  for (Axis& axis : axes) {
    if (kernel.reads.size() == 2) axis.strides.insert(axis.strides.begin() + Form::extra, 0);
  }
  return axes;
}

}  // namespace

Index positions_in(const std::vector<Axis>& axes) {
  Index product = 1;
  for (const Axis& axis : axes) product *= axis.extent;
  return product;
}

std::vector<Line> lines_of(const std::vector<Axis>& axes, int operand) {
  std::vector<Line> lines{{0, 0, 0, 1}};
  for (const Axis& axis : axes) {
    std::vector<Line> longer;
    longer.reserve(lines.size() * axis.extent);
    for (const Line& line : lines) {
      for (Index turn = 0; turn < axis.extent; ++turn) {
        longer.push_back({line.operand + turn * axis.strides[operand], line.result + turn * axis.strides[Form::result],
                          line.extra + turn * axis.strides[Form::extra], 1});
      }
    }
    lines = std::move(longer);
  }
  return lines;
}

Axis by_vectors(Axis axis, Index vectors, Index lanes) {
  axis.extent = vectors;
  for (Index& stride : axis.strides) stride *= lanes;
  return axis;
}

std::vector<Line> vectors_of(std::vector<Axis> axes, const Axis& across, int operand, Index lanes) {
  const Index vectors = divide_up(across.extent, lanes);
  axes.push_back(by_vectors(across, vectors, lanes));
  std::vector<Line> lines = lines_of(axes, operand);
  for (Index line = 0; line < std::ssize(lines); ++line)
    lines[line].lanes = std::min(lanes, across.extent - line % vectors * lanes);
  return lines;
}

std::optional<ProductForm> form_along_result(const Kernel& kernel) {
  const std::vector<Axis> axes = product_axes(kernel);
  for (std::size_t number = 0; number < axes.size(); ++number) {
    const std::vector<Index>& strides = axes[number].strides;
    if (strides[Form::result] == 1 && (strides[Form::a] == 0 || strides[Form::b] == 0))
      return sorted(axes, number, strides[Form::a] != 0, Form::Kind::outer);
  }
  return std::nullopt;
}

ProductForm choose_product_form(const Kernel& kernel, Index lanes) {
  const std::vector<Axis> axes = product_axes(kernel);
  Form best = sorted(axes, std::nullopt, false, Form::Kind::outer);
  double least = cycles_of(best, lanes);
  for (std::size_t number = 0; number < axes.size(); ++number) {
    for (const bool swapped : {false, true}) {
      const std::optional<Form::Kind> kind = kind_across(axes[number], swapped, lanes);
      if (!kind) continue;
      Form form = sorted(axes, number, swapped, *kind);
      if (const double cycles = cycles_of(form, lanes); cycles < least) {
        best = std::move(form);
        least = cycles;
      }
    }
  }
  return best;
}

}  // namespace weft::cpu
