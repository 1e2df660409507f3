#include "core/fail.h"
#include "weft/ops/by_name.h"
#include "weft/ops/catalogue.h"

namespace weft {
namespace {

void check_inputs(const Operator& entry, std::span<const Tensor> inputs) {
  const bool repeats = !entry.inputs.empty() && entry.inputs.back().count >= Port::Count::one_or_more;
  if (inputs.size() > entry.inputs.size() && !repeats) {
    fail("{}: got {} inputs, but takes at most {}", entry.name, inputs.size(), entry.inputs.size());
  }
  for (std::size_t position = 0; position < entry.inputs.size(); ++position) {
    const Port& port = entry.inputs[position];
    const bool is_needed = port.count == Port::Count::one || port.count == Port::Count::one_or_more;
    if (is_needed && (position >= inputs.size() || !inputs[position].defined())) {
      fail("{}: input \"{}\" is missing", entry.name, port.name);
    }
  }
  for (std::size_t position = entry.inputs.size() - 1; repeats && position < inputs.size(); ++position) {
    if (!inputs[position].defined()) fail("{}: input {} is missing", entry.name, position + 1);
  }
}

}  // namespace

std::string_view name_of(Category category) {
  switch (category) {
    case Category::layer: return "layer";
    case Category::pooling: return "pooling";
    case Category::normalization: return "normalization";
    case Category::activation: return "activation";
    case Category::arithmetic: return "arithmetic";
    case Category::math: return "math";
    case Category::comparison: return "comparison";
    case Category::reduction: return "reduction";
    case Category::layout: return "layout";
    case Category::indexing: return "indexing";
    case Category::source: return "source";
    case Category::bitwise: return "bitwise";
    case Category::quantization: return "quantization";
    case Category::image: return "image";
    case Category::sequence: return "sequence";
    case Category::signal: return "signal";
    case Category::loss: return "loss";
    case Category::gradient: return "gradient";
    case Category::control: break;
  }
  return "control";
}

Tensor Weight::initial_value(DType layer_type) const {
  const DType own = type_in(layer_type);
  const Tensor value = spread == 0 ? Tensor::from_scalar(centre, shape, own)
                                   : Tensor::random_uniform(centre - spread, centre + spread, shape, own);
  return role == Role::parameter ? value.requires_gradients() : value;
}

Attributes Operator::parse(std::span<const std::string_view> fields) const {
  Attributes given;
  auto next = attributes.begin();
  for (const std::string_view field : fields) {
    const std::size_t equals = field.find('=');
    const bool named = equals != std::string_view::npos;
    next = std::ranges::find(next, attributes.end(), true, &Attribute::positional);
    if (!named && next == attributes.end()) {
      fail("{}: \"{}\" is one value too many: it takes {} without a name, and others as key=value", name, field,
           std::ranges::count(attributes, true, &Attribute::positional));
    }
    const Attribute& attribute = named ? attribute_named(name, attributes, field.substr(0, equals)) : *next++;
    const std::string_view text = named ? field.substr(equals + 1) : field;
    if (!given.emplace(attribute.name, parse_attribute(name, attribute, text)).second) {
      fail("{}: {} is given twice", name, attribute.name);
    }
  }
  given.insert(layer_defaults.begin(), layer_defaults.end());
  return complete(given);
}

std::vector<Weight> Operator::weights(const Shape& input, const Attributes& complete) const {
  return declare ? declare(input, complete) : std::vector<Weight>{};
}

std::vector<Tensor> Operator::operator()(const Call& call) const {
  check_inputs(*this, call.inputs);
  if (call.bodies.size() != bodies.size()) {
    fail("{}: got {} bodies, but takes {}", name, call.bodies.size(), bodies.size());
  }
  return apply(call);
}

std::vector<Tensor> apply_operator(std::string_view name, const std::vector<Tensor>& inputs,
                                   const Attributes& attributes, std::size_t wanted) {
  const Operator& entry = operator_named(name);
  const Attributes complete = entry.complete(attributes);
  if (entry.declare && inputs.size() < 2 &&
      !entry.weights(inputs.empty() ? Shape() : inputs[0].shape(), complete).empty()) {
    fail("{}: it owns weights, so make a Layer of it", entry.name);
  }
  std::vector<Tensor> results = entry({.inputs = inputs, .attributes = complete, .wanted = wanted});
  if (wanted > results.size()) fail("{}: {} results are wanted, but it gives {}", entry.name, wanted, results.size());
  results.resize(wanted);
  return results;
}

}  // namespace weft
