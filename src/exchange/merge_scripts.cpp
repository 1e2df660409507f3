#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "exchange/script.h"
#include "exchange/size_formulas.h"
#include "model/draft.h"
#include "tensor/state.h"

namespace weft {
namespace {

using Line = Script::Line;

bool have_same_form(const Line& a, const Line& b) {
  const auto place = [](const Term& term) { return std::pair(term.line, term.port); };
  const auto kind = [](const TensorType& result) { return std::pair(result.shape.rank(), result.type); };
  const auto key = [](const auto& attribute) { return std::pair(attribute.first, attribute.second.index()); };
  return a.name == b.name && std::ranges::equal(a.inputs, b.inputs, {}, place, place) &&
         std::ranges::equal(a.results, b.results, {}, kind, kind) &&
         std::ranges::equal(a.attributes, b.attributes, {}, key, key);
}

/// NaN equals itself here.
bool are_same(const AttributeValue& a, const AttributeValue& b) { return a == b || to_string(a) == to_string(b); }

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.state().storage == b.state().storage && a.state().layout == b.state().layout;
}

bool have_same_values(const Tensor& a, const Tensor& b) {
  return is_same_view(a, b) || (a.shape() == b.shape() &&
                                std::ranges::equal(a.to_host().contiguous().bytes(), b.to_host().contiguous().bytes()));
}

/// From a list for each try, the tries of each entry.
std::vector<Sizes> by_entry(const std::vector<std::vector<Index>>& lists) {
  std::vector<Sizes> entries(lists.front().size());
  for (const std::vector<Index>& list : lists) {
    if (list.size() != entries.size()) fail("it builds a list or table whose length follows the free sizes");
    for (std::size_t place = 0; place < list.size(); ++place) entries[place].push_back(list[place]);
  }
  return entries;
}

std::optional<Index> nearly_whole(double number) {
  const double whole = std::round(number);
  const bool is_near = std::abs(whole) < 0x1p53 && std::abs(number - whole) <= 1e-12 * std::abs(whole);
  return is_near ? std::optional(static_cast<Index>(whole)) : std::nullopt;
}

class Merger {
 public:
  Merger(std::span<const Script> scripts, std::vector<Graph::Input> inputs, const State& names)
      : scripts_(scripts), names_(names), draft_({.inputs = std::move(inputs)}, {}) {}

  WeightedDesign merge() {
    const Script& first = scripts_.front();
    for (const Script& script : scripts_) {
      if (!std::ranges::equal(script.lines, first.lines, have_same_form)) {
        fail("the steps that it takes change with the free sizes, as in a C++ loop or branch on them");
      }
    }
    const std::vector<bool> is_needed = needed_lines();
    ids_.resize(first.lines.size());
    for (number_ = 0; number_ < first.lines.size(); ++number_) {
      if (number_ >= graph_.inputs.size() && !is_needed[number_]) continue;
      ids_[number_] = merge_line(first.lines[number_]);
      sizes_.learn(ids_[number_], each([](const Line& line) { return line.results.front().shape; }));
    }
    for (const Term& output : first.outputs) {
      const std::size_t count = graph_.outputs.size() + 1;
      graph_.outputs.push_back(
          {first.outputs.size() == 1 ? "output" : fmt::format("output{}", count), source_of(output)});
    }
    return {design_of(std::move(graph_)), draft_.state()};
  }

 private:
  /// Something of the current line, at each try.
  template <class Take>
  std::vector<std::invoke_result_t<Take, const Line&>> each(const Take& take) const {
    std::vector<std::invoke_result_t<Take, const Line&>> taken;
    for (const Script& script : scripts_) taken.push_back(take(script.lines[number_]));
    return taken;
  }

  std::vector<bool> needed_lines() const {
    const Script& first = scripts_.front();
    std::vector<bool> is_needed(first.lines.size());
    for (const Term& output : first.outputs) is_needed[output.line] = true;
    for (std::size_t line = first.lines.size(); line-- > 0;) {
      for (const Term& input : first.lines[line].inputs) {
        if (is_needed[line] && input.line >= 0) is_needed[input.line] = true;
      }
    }
    return is_needed;
  }

  std::string source_of(const Term& term) const { return term.line < 0 ? "" : result_name(ids_[term.line], term.port); }

  std::string add(Graph::Node node) {
    node.id = draft_.fresh_id(node.operator_name);
    return graph_.nodes.emplace_back(std::move(node)).id;
  }

  std::string merge_line(const Line& line) {
    if (number_ < graph_.inputs.size()) return graph_.inputs[number_].name;
    if (line.name.empty()) return merge_table(line.values);
    Graph::Node node{.operator_name = std::string(line.name)};
    for (const Term& input : line.inputs) node.inputs.push_back(source_of(input));
    for (const auto& attribute : line.attributes) {
      const std::string& name = attribute.first;
      const auto values = each([&](const Line& other) { return other.attributes.at(name); });
      if (std::ranges::all_of(values, [&](const AttributeValue& value) { return are_same(value, values.front()); })) {
        node.attributes.insert(attribute);
        continue;
      }
      if (line.name == "Constant") {
        return computed(
            each([&](const Line& other) { return std::get<std::vector<double>>(other.attributes.at(name)); }));
      }
      const std::vector<Sizes> entries = by_entry(each([&](const Line& other) {
        const AttributeValue& value = other.attributes.at(name);
        if (const auto* whole = std::get_if<Index>(&value)) return std::vector{*whole};
        if (const auto* list = std::get_if<std::vector<Index>>(&value)) return *list;
        fail("the {} of its {} changes with the free sizes", name, line.name);
      }));
      if (const auto open = line.name == "Reshape" ? open_shape(entries) : std::nullopt) {
        node.attributes[name] = *open;
      } else {
        node.wires[name] = sizes_.vector_of(entries);
      }
    }
    if (line.name == "Reshape" && line.results.front().shape.elements() == 0) node.attributes["allowzero"] = true;
    return add(std::move(node));
  }

  /// A Reshape's sizes with 0 for those that it copies and −1 for one other that changes, if that is all of them.
  std::optional<std::vector<Index>> open_shape(const std::vector<Sizes>& entries) const {
    const auto before = by_entry(each([](const Line& line) {
      return std::vector<Index>(line.inputs.front().shape.begin(), line.inputs.front().shape.end());
    }));
    std::vector<Index> shape;
    for (const Sizes& sizes : entries) {
      if (std::ranges::count(sizes, 0) > 0) return {};
      const bool is_copied = shape.size() < before.size() && before[shape.size()] == sizes;
      shape.push_back(is_steady(sizes) ? sizes.front() : is_copied ? 0 : -1);
    }
    return std::ranges::count(shape, -1) <= 1 ? std::optional(shape) : std::nullopt;
  }

  /// The current line's elements, which differ from try to try: sizes, or as in a mean, their reciprocals.
  std::string computed(const std::vector<std::vector<double>>& tries) {
    const TensorType& result = scripts_.front().lines[number_].results.front();
    const bool is_whole = std::ranges::all_of(tries, [](const std::vector<double>& numbers) {
      return std::ranges::all_of(numbers, [](double number) { return nearly_whole(number).has_value(); });
    });
    std::vector<std::vector<Index>> lists;
    for (const std::vector<double>& numbers : tries) {
      lists.emplace_back();
      for (const double number : numbers) {
        const std::optional<Index> whole = nearly_whole(is_whole ? number : 1 / number);
        if (!whole) fail("it uses a number, such as {}, that C++ works out from the free sizes", number);
        lists.back().push_back(*whole);
      }
    }
    std::string value = sizes_.vector_of(by_entry(lists));
    const auto follow = [&](const char* name, Attributes attributes) {
      value = add({.operator_name = name, .inputs = {value}, .attributes = std::move(attributes)});
    };
    if (result.shape.rank() != 1) follow("Reshape", {{"shape", list_value(result.shape)}});
    if (result.type != DType::int64) follow("Cast", {{"to", std::string(name_of(result.type))}});
    if (!is_whole) follow("Reciprocal", {});
    return value;
  }

  std::string merge_table(const Tensor& values) {
    const std::vector<Tensor> tables = each([](const Line& line) { return line.values; });
    if (!std::ranges::all_of(tables, [&](const Tensor& table) { return have_same_values(table, values); })) {
      if (std::ranges::any_of(tables, [&](const Tensor& table) { return table.shape() != values.shape(); })) {
        fail("C++ fills a table, such as {}, whose shape follows the free sizes", values.shape());
      }
      return computed(each([](const Line& line) { return line.values.to_vector<double>(); }));
    }
    const auto named =
        std::ranges::find_if(names_, [&](const NamedTensor& known) { return is_same_view(known.tensor, values); });
    const bool is_named = named != names_.end();
    const std::string id = draft_.fresh_id(is_named ? named->name : "table");
    return graph_.nodes.emplace_back(draft_.stored_node(id, values, is_named && named->tensor.state().is_leaf)).id;
  }

  std::span<const Script> scripts_;
  const State& names_;
  Draft draft_;
  Graph& graph_ = draft_.graph;
  SizeFormulas sizes_{[this](Graph::Node node) { return add(std::move(node)); }};
  std::size_t number_ = 0;
  std::vector<std::string> ids_;
};

}  // namespace

WeightedDesign merge_scripts(std::span<const Script> scripts, std::vector<Graph::Input> inputs, const State& names) {
  return Merger(scripts, std::move(inputs), names).merge();
}

}  // namespace weft
