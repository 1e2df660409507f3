#include <algorithm>
#include <set>

#include "core/fail.h"
#include "exchange/python_text.h"
#include "exchange/torch_call.h"
#include "ops/entry.h"

namespace weft::pytorch {
namespace {

/// One way to write an operator. It suits a call if it mentions every input that is given and every attribute that is
/// not at its default.
struct Pattern {
  std::string_view name;
  /// {0} is an input, {*} all of them, {axis} an attribute, {end?} one that may be absent, {layer} the owner of the
  /// weights, and {result} the result's type.
  std::string_view text;
  /// Attributes that the text stands for.
  Attributes with{};
  std::vector<std::string_view> ignored{};
  bool (*suits)(const TorchCall&) = nullptr;
  std::size_t results = 1;
};

bool is_whole(const TorchCall& call) { return call.result.type && !is_floating(*call.result.type); }
bool is_real(const TorchCall& call) { return !is_whole(call); }
bool has_channels(const TorchCall& call) { return call.inputs[0].rank >= 2; }
bool has_plane(const TorchCall& call) { return call.inputs[0].rank == 4; }
bool is_of_matrices(const TorchCall& call) { return call.inputs[0].rank == 2 && call.inputs[1].rank == 2; }

bool truncates(const TorchCall& call) {
  return is_floating(call.inputs[0].type.value_or(DType::int64)) &&
         is_integer(call.result.type.value_or(DType::boolean));
}

bool keeps_no_size(const TorchCall& call) {
  return call.wires.empty() && std::ranges::count(attribute<std::vector<Index>>(call.attributes, "shape"), 0) == 0;
}

const std::vector<Pattern>& patterns() {
  static const std::vector<Pattern> all{
#include "exchange/torch_patterns.inc"
  };
  return all;
}

/// PyTorch's promotion looks at ranks, and Weft's does not, so mixed types are left to the primitives and their casts.
bool has_plain_types(const TorchCall& call) {
  using enum Category;
  const Category kind = call.entry.category;
  const bool computes = kind == activation || kind == arithmetic || kind == math || kind == comparison ||
                        kind == bitwise || kind == reduction;
  if (!computes || call.entry.name.starts_with("Arg")) return true;
  const bool selects = call.entry.name == "Where";
  if (selects && call.inputs[0].type.value_or(DType::boolean) != DType::boolean) return false;
  std::set<DType> types;
  for (const Variable& input : std::span(call.inputs).subspan(selects ? 1 : 0)) {
    if (input.type) types.insert(*input.type);
  }
  if (call.result.type && (kind != comparison || call.result.type != DType::boolean)) types.insert(*call.result.type);
  return types.size() <= 1;
}

class Filler {
 public:
  Filler(const TorchCall& call, const Pattern& pattern) : call_(call), pattern_(pattern) {}

  std::optional<std::string> fill() {
    std::string filled;
    std::string_view rest = pattern_.text;
    for (std::size_t open = 0; (open = rest.find('{')) != std::string_view::npos;) {
      const std::size_t close = rest.find('}');
      const std::optional<std::string> value = field(rest.substr(open + 1, close - open - 1));
      if (!value) return {};
      (filled += rest.substr(0, open)) += *value;
      rest.remove_prefix(close + 1);
    }
    for (std::size_t port = 0; port < call_.inputs.size() && !mentioned_.contains("*"); ++port) {
      if (call_.has_input(port) && !mentioned_.contains(std::to_string(port))) return {};
    }
    if (!std::ranges::all_of(call_.entry.attributes, [&](const Attribute& known) { return covers(known); })) return {};
    return filled += rest;
  }

 private:
  std::optional<std::string> field(std::string_view name) {
    const bool may_be_absent = name.ends_with('?');
    if (may_be_absent) name.remove_suffix(1);
    mentioned_.emplace(name);
    if (name == "layer") return call_.layer;
    if (name == "result") return call_.result.type ? std::optional(python::type(*call_.result.type)) : std::nullopt;
    if (name == "*") {
      std::vector<std::string_view> names;
      for (const Variable& input : call_.inputs) names.emplace_back(input.name);
      return fmt::format("{}", fmt::join(names, ", "));
    }
    std::optional<std::string> value;
    if (name.front() > '9') {
      value = call_.setting(name);
    } else if (const auto port = static_cast<std::size_t>(name.front() - '0'); call_.has_input(port)) {
      value = call_.inputs[port].name;
    }
    return may_be_absent ? value.value_or("None") : value;
  }

  bool covers(const Attribute& known) const {
    if (mentioned_.contains(known.name) || std::ranges::count(pattern_.ignored, known.name) > 0) return true;
    if (call_.wires.contains(known.name)) return false;
    const auto given = call_.attributes.find(known.name);
    const auto fixed = pattern_.with.find(known.name);
    const std::optional<AttributeValue> wanted = fixed != pattern_.with.end() ? fixed->second : known.default_value;
    if (given == call_.attributes.end()) return !wanted;
    return wanted && to_string(*wanted) == to_string(given->second);
  }

  const TorchCall& call_;
  const Pattern& pattern_;
  std::set<std::string, std::less<>> mentioned_;
};

}  // namespace

std::optional<std::string> TorchCall::setting(std::string_view name) const {
  if (const auto wire = wires.find(name); wire != wires.end()) {
    const AttributeType type = attribute_named(entry.name, entry.attributes, name).type;
    if (type == AttributeType::integer) return fmt::format("int({})", wire->second);
    if (type == AttributeType::integers) return wire->second + ".long().flatten().tolist()";
    return wire->second + (type == AttributeType::numbers ? ".flatten().tolist()" : ".item()");
  }
  const auto given = attributes.find(name);
  return given == attributes.end() ? std::nullopt : std::optional(python::literal(given->second));
}

std::optional<Form> function_form(const TorchCall& call) {
  if (!has_plain_types(call)) return {};
  for (const Pattern& pattern : patterns()) {
    if (pattern.name != call.entry.name || call.wanted > pattern.results) continue;
    if (pattern.suits != nullptr && !pattern.suits(call)) continue;
    std::optional<std::string> expression = Filler(call, pattern).fill();
    if (!expression) continue;
    // PyTorch adds up integers in int64.
    if (call.entry.category == Category::reduction && is_whole(call) && call.result.type != DType::int64)
      *expression += fmt::format(".to({})", python::type(*call.result.type));
    return Form{.expression = std::move(*expression), .results = pattern.results};
  }
  return {};
}

}  // namespace weft::pytorch
