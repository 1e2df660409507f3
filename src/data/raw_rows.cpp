#include "data/raw_rows.h"

#include <algorithm>

#include "core/fail.h"
#include "core/magnitudes.h"
#include "data/column_names.h"

namespace weft {

bool repeats_when_empty(std::string_view column) {
  const std::string name = folded(column);
  return name == "<bid>" || name == "<ask>";
}

template <class Number>
void complete_rows(const Model& model, std::span<Number> cells) {
  const double largest = largest_cell(model.dtype());
  if (are_within<Number>(cells, largest)) return;
  const Schema& schema = model.task().schema.value();
  const Index width = std::ssize(schema.features);
  for (Index column = 0; const Feature& feature : schema.features) {
    for (Index at = column; at < std::ssize(cells); at += width) {
      if (std::abs(cells[at]) > largest) {
        fail("column \"{}\", row {} (counting from 0): {} is past the limit of {} for a model in {}", feature.name,
             at / width, cells[at], largest, model.dtype());
      }
    }
    if (schema.window > 0 && feature.name == schema.target && std::isnan(cells[column])) {
      fail("a forecast starts from a known \"{}\", but the first row lacks it: give it the value before", feature.name);
    }
    if (schema.window > 0 || repeats_when_empty(feature.name)) carry_forward(cells, width, column);
    ++column;
  }
}

template <class Number>
std::span<const Number> screened_inputs(const Model& model, std::span<const Number> inputs,
                                        std::vector<Number>& spare) {
  const std::optional<Schema>& schema = model.task().schema;
  if (!schema) require_finite(inputs, model.input_size(), "the input");
  if (!schema || are_within(inputs, largest_cell(model.dtype()))) return inputs;
  spare.assign(inputs.begin(), inputs.end());
  // One window tells nothing about the next.
  const std::size_t run = schema->window > 0 ? model.input_size() : spare.size();
  for (std::size_t first = 0; first < spare.size(); first += run) {
    complete_rows(model, std::span(spare).subspan(first, run));
  }
  return spare;
}

template <class Number>
void require_finite(std::span<const Number> numbers, Index per_row, std::string_view what) {
  if (are_within(numbers)) return;
  const auto odd = std::ranges::find_if(numbers, [](Number number) { return !std::isfinite(number); });
  throw NonFiniteError(fmt::format("{}, row {} (counting from 0): {} is not a finite number", what,
                                   (odd - numbers.begin()) / per_row, *odd));
}

template void complete_rows(const Model&, std::span<double>);
template std::span<const float> screened_inputs(const Model&, std::span<const float>, std::vector<float>&);
template std::span<const double> screened_inputs(const Model&, std::span<const double>, std::vector<double>&);
template void require_finite(std::span<const float>, Index, std::string_view);
template void require_finite(std::span<const double>, Index, std::string_view);

}  // namespace weft
