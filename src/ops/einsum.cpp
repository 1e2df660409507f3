#include <array>
#include <string>

#include "core/fail.h"
#include "ops/exact_product.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/product.h"

namespace weft {
namespace {

/// What the axes of an ellipsis are labelled with, aligned on the right. They sort before the letters.
constexpr std::string_view ellipsis_labels = "0123456789";
static_assert(ellipsis_labels.size() >= max_rank);

bool holds(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }
bool is_letter(char label) { return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'); }

/// A number for each label.
class PerLabel {
 public:
  explicit PerLabel(Index value) { values_.fill(value); }
  Index& operator[](char label) { return values_[static_cast<std::size_t>(label)]; }
  Index operator[](char label) const { return values_[static_cast<std::size_t>(label)]; }

 private:
  std::array<Index, 128> values_{};
};

/// A tensor with a label for each axis.
struct Term {
  Tensor values;
  std::string labels;

  Index size(std::size_t axis) const { return values.size(static_cast<int>(axis)); }

  Term permuted(const std::string& order) const {
    if (order == labels) return *this;
    Shape axes;
    for (const char label : order) axes.push_back(static_cast<Index>(labels.find(label)));
    return {values.permute(axes), order};
  }
};

/// The labels of one operand or of the result, given how many axes an ellipsis stands for.
std::string labels_in(std::string_view equation, std::string_view text, Index ellipsis_axes) {
  std::string labels(text);
  const std::size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  if (!std::ranges::all_of(labels, is_letter)) {
    fail("einsum: \"{}\" in \"{}\" may hold only letters and one ellipsis", text, equation);
  }
  if (dots != std::string::npos && ellipsis_axes > 0) {
    labels.insert(dots, ellipsis_labels.substr(ellipsis_labels.size() - static_cast<std::size_t>(ellipsis_axes)));
  }
  return labels;
}

std::vector<Term> read_operands(std::string_view equation, std::string_view text, const std::vector<Tensor>& operands) {
  const auto count = static_cast<std::size_t>(std::ranges::count(text, ',')) + 1;
  if (count != operands.size()) fail("einsum: \"{}\" takes {} operands, not {}", equation, count, operands.size());
  std::vector<Term> terms;
  for (const Tensor& operand : operands) {
    const std::string_view own = text.substr(0, text.find(','));
    text.remove_prefix(std::min(own.size() + 1, text.size()));
    terms.push_back({operand, labels_in(equation, own, operand.rank() - std::ranges::count_if(own, is_letter))});
    if (std::ssize(terms.back().labels) != operand.rank()) {
      fail("einsum: \"{}\" in \"{}\" must name each axis of {}", own, equation, operand.shape());
    }
  }
  return terms;
}

/// How many times each label appears.
PerLabel count_labels(const std::vector<Term>& terms) {
  PerLabel counts(0);
  for (const Term& term : terms) {
    for (const char label : term.labels) ++counts[label];
  }
  return counts;
}

std::string read_result(std::string_view equation, std::string_view text, const PerLabel& counts) {
  const auto ellipsis_axes = std::ranges::count_if(ellipsis_labels, [&](char label) { return counts[label] > 0; });
  const std::size_t arrow = text.find("->");
  std::string labels =
      labels_in(equation, arrow == std::string_view::npos ? "..." : text.substr(arrow + 2), ellipsis_axes);
  for (char label = 'A'; arrow == std::string_view::npos && label <= 'z'; ++label) {
    if (counts[label] == 1) labels += label;
  }
  for (const char label : labels) {
    if (counts[label] == 0 || std::ranges::count(labels, label) > 1) {
      fail("einsum: the result of \"{}\" may have {} only once, and only if an operand has it", equation, label);
    }
  }
  if (labels.size() > max_rank) fail("einsum: the result of \"{}\" has more than {} axes", equation, max_rank);
  return labels;
}

/// Leaves each label once.
void take_diagonals(std::string_view equation, Term& term) {
  for (std::size_t first = 0; first < term.labels.size();) {
    const char label = term.labels[first];
    const std::size_t second = term.labels.find(label, first + 1);
    if (second == std::string::npos) {
      ++first;
      continue;
    }
    const Index size = term.size(first);
    if (term.size(second) != size) {
      fail("einsum: the axes {} of {} in \"{}\" must have one size", label, term.values.shape(), equation);
    }
    Shape order;
    Shape merged;
    for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
      if (axis != second) order.push_back(static_cast<Index>(axis));
      if (axis == first) order.push_back(static_cast<Index>(second));
      if (axis != second) merged.push_back(axis == first ? size * size : term.size(axis));
    }
    term.values = term.values.permute(order).reshape(merged).slice(static_cast<int>(first), 0, size * size, size + 1);
    term.labels.erase(second, 1);
  }
}

PerLabel broadcast_sizes(std::string_view equation, const std::vector<Term>& terms) {
  PerLabel sizes(1);
  for (const Term& term : terms) {
    for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
      const char label = term.labels[axis];
      if (term.size(axis) == 1) continue;
      if (sizes[label] != 1 && sizes[label] != term.size(axis)) {
        fail("einsum: {} in \"{}\" has the sizes {} and {}, which must be equal or 1",
             is_letter(label) ? std::string(1, label) : "the ellipsis", equation, sizes[label], term.size(axis));
      }
      sizes[label] = term.size(axis);
    }
  }
  return sizes;
}

/// Sums away the axes for which `unwanted(axis)` holds.
template <class Test>
void remove_axes(Term& term, const Test& unwanted) {
  Shape shape;
  Shape summed = term.values.shape();
  std::string labels;
  for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
    if (unwanted(axis)) {
      summed[static_cast<int>(axis)] = 1;
    } else {
      shape.push_back(term.size(axis));
      labels += term.labels[axis];
    }
  }
  term = {primitive::sum_to(term.values, summed).to(term.values.dtype()).reshape(shape), labels};
}

/// The labels of a product of two terms that other terms or the result still need.
std::string surviving_labels(const Term& a, const Term& b, const PerLabel& counts, std::string_view result) {
  std::string labels;
  for (const char label : a.labels + b.labels) {
    const bool needed = holds(result, label) || counts[label] > holds(a.labels, label) + holds(b.labels, label);
    if (needed && !holds(labels, label)) labels += label;
  }
  return labels;
}

/// Replaces the two terms whose product is smallest with that product.
void multiply_a_pair(std::vector<Term>& terms, const PerLabel& sizes, const std::string& result) {
  // Trying every pair of a long list would take cubic time.
  constexpr std::size_t most_candidates = 16;
  const PerLabel counts = count_labels(terms);
  std::pair<std::size_t, std::size_t> best{0, 1};
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t second = 1; second < std::min(terms.size(), most_candidates); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      const std::string labels = surviving_labels(terms[first], terms[second], counts, result);
      double elements = 1;
      for (const char label : labels) elements *= static_cast<double>(sizes[label]);
      if (elements >= least || labels.size() > max_rank) continue;
      least = elements;
      best = {first, second};
    }
  }
  Term& a = terms[best.first];
  const Term& b = terms[best.second];
  const std::string labels = terms.size() == 2 ? result : surviving_labels(a, b, counts, result);
  a = {contract_any("einsum", a.values, a.labels, b.values, b.labels, labels), labels};
  terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(best.second));
}

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
  // Each product looks at all the terms that are left.
  constexpr std::size_t most_operands = 4096;
  if (operands.size() > most_operands)
    fail("einsum: got {} operands, past the limit of {}", operands.size(), most_operands);
  std::string text(equation);
  std::erase(text, ' ');
  std::vector<Term> terms = read_operands(equation, std::string_view(text).substr(0, text.find("->")), operands);
  const std::string result = read_result(equation, text, count_labels(terms));

  DType type = operands.front().dtype();
  for (const Tensor& operand : operands) type = promote(type, operand.dtype());
  for (Term& term : terms) {
    term.values = term.values.to(is_floating(type) ? working_type(type) : type);
    take_diagonals(equation, term);
  }
  const PerLabel sizes = broadcast_sizes(equation, terms);
  for (Term& term : terms) {
    remove_axes(term, [&](std::size_t axis) { return term.size(axis) != sizes[term.labels[axis]]; });
  }
  const PerLabel counts = count_labels(terms);
  for (Term& term : terms) {
    remove_axes(term,
                [&](std::size_t axis) { return counts[term.labels[axis]] == 1 && !holds(result, term.labels[axis]); });
  }
  while (terms.size() > 1) multiply_a_pair(terms, sizes, result);
  return terms.front().permuted(result).values.to(type);
}

}  // namespace weft
