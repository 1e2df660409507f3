#include <cmath>

#include "studio/routes.h"
#include "weft/model/sources.h"
#include "weft/model/task.h"
#include "weft/ops/catalogue.h"

namespace weft::studio {
namespace {

std::string_view name_of(Port::Count count) {
  switch (count) {
    case Port::Count::one: return "one";
    case Port::Count::optional: return "optional";
    case Port::Count::one_or_more: return "one_or_more";
    case Port::Count::any: break;
  }
  return "any";
}

std::string_view name_of(AttributeType type) {
  switch (type) {
    case AttributeType::flag: return "flag";
    case AttributeType::integer: return "integer";
    case AttributeType::number: return "number";
    case AttributeType::integers: return "integers";
    case AttributeType::numbers: return "numbers";
    case AttributeType::word: return "word";
    case AttributeType::text: return "text";
    case AttributeType::element_type: break;
  }
  return "element_type";
}

Json describe_ports(const std::vector<Port>& ports) {
  Json list = Json::array();
  for (const Port& port : ports) list.push_back({{"name", port.name}, {"count", name_of(port.count)}});
  return list;
}

Json form_of(const std::vector<Attribute>& attributes) {
  Json form = Json::array();
  for (const Attribute& attribute : attributes) {
    Json field{{"name", attribute.name},   {"type", name_of(attribute.type)},
               {"help", attribute.help},   {"required", !attribute.default_value && !attribute.optional},
               {"words", attribute.words}, {"aliases", attribute.aliases}};
    if (attribute.default_value) field["default"] = json_of(*attribute.default_value);
    if (std::isfinite(attribute.low)) field["min"] = attribute.low;
    if (std::isfinite(attribute.high)) field["max"] = attribute.high;
    form.push_back(std::move(field));
  }
  return form;
}

Json describe_operator(const Operator& entry) {
  Json layer_defaults = Json::object();
  for (const auto& [name, value] : entry.layer_defaults) layer_defaults[name] = json_of(value);
  return {{"name", entry.name},
          {"aliases", entry.aliases},
          {"category", weft::name_of(entry.category)},
          {"help", entry.help},
          {"inputs", describe_ports(entry.inputs)},
          {"outputs", describe_ports(entry.outputs)},
          {"attributes", form_of(entry.attributes)},
          {"layerDefaults", layer_defaults},
          {"bodies", entry.bodies},
          {"ownsWeights", entry.declare != nullptr}};
}

/// Of an enumeration's values, up to `last`.
template <class Kind>
Json names_through(Kind last) {
  Json names;
  for (int value = 0; value <= static_cast<int>(last); ++value)
    names.push_back(weft::name_of(static_cast<Kind>(value)));
  return names;
}

}  // namespace

Json describe_catalogue(Studio& /*studio*/, const Fields& /*request*/) {
  Json answer{{"types", names_through(DType::float64)},
              {"losses", names_through(Loss::binary_cross_entropy)},
              {"optimizers", {"adam", "adamw", "momentum", "sgd"}}};
  for (const Operator& entry : catalogue()) answer["operators"].push_back(describe_operator(entry));
  for (const SourceKind& kind : source_kinds()) {
    answer["sources"].push_back({{"name", kind.name}, {"help", kind.help}, {"attributes", form_of(kind.attributes)}});
  }
  return answer;
}

}  // namespace weft::studio
