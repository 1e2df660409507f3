#include <cmath>

#include "model/json.h"
#include "target.h"

namespace weft::fuzz {
namespace {

void list_values(Json& value, std::vector<Json*>& all) {
  all.push_back(&value);
  if (!value.is_structured()) return;
  for (Json& entry : value) list_values(entry, all);
}

Json json_for(const AttributeValue& value) {
  const auto* number = std::get_if<double>(&value);
  if (number != nullptr && !std::isfinite(*number)) return to_string(value);
  return std::visit([](const auto& held) { return Json(held); }, value);
}

void mutate_node(Json& node, Dice& dice) {
  const Operator* entry = find_operator(node["operator"].get<std::string>());
  if (entry == nullptr || dice.one_in(4)) {
    entry = &dice.pick(catalogue());
    node["operator"] = entry->name;
    node["attributes"] = Json::object();
    Json& inputs = node["inputs"];
    while (!inputs.empty() && inputs.size() < entry->inputs.size() && !dice.one_in(8)) inputs.push_back(inputs.back());
  }
  for (const Attribute& attribute : entry->attributes) {
    const bool is_missing =
        !attribute.optional && !attribute.default_value && !node["attributes"].contains(attribute.name);
    if (!is_missing && !dice.one_in(entry->attributes.size())) continue;
    node["attributes"][std::string(attribute.name)] = json_for(dice.value_for(attribute));
  }
}

void mutate_list(Json& list, const Json& other, Dice& dice) {
  if (list.empty()) return list.push_back(other);
  const auto place = list.begin() + static_cast<std::ptrdiff_t>(dice.below(list.size()));
  if (dice.one_in(2)) {
    list.erase(place);
  } else {
    list.insert(place, Json(dice.pick(list)));
  }
}

void mutate_text(Json& value, const std::vector<Json*>& all, Dice& dice) {
  const std::string text = value;
  if (text.starts_with('{')) {
    value = mutate_json(text, dice);
  } else if (dtype_named(text)) {
    value = json_for(dice.value_for({.type = AttributeType::element_type}));
  } else if (const Json& other = *dice.pick(all); other.is_string()) {
    value = Json(other);
  } else {
    value = mutate_bytes(text);
  }
}

}  // namespace

std::string mutate_json(const std::string& text, Dice& dice) {
  Json root = parse_json(text);
  std::vector<Json*> all;
  list_values(root, all);
  Json* value = dice.pick(all);
  // Nodes and sizes are few among the names, and hold most of the interest.
  for (int tries = 0; tries < 3 && !value->is_number() && !value->contains("operator"); ++tries) value = dice.pick(all);
  Json other = *dice.pick(all);
  if (dice.one_in(16)) {
    *value = std::move(other);
  } else if (value->contains("operator")) {
    mutate_node(*value, dice);
  } else if (value->is_array()) {
    mutate_list(*value, other, dice);
  } else if (value->is_object() && !value->empty()) {
    value->erase(std::next(value->begin(), static_cast<std::ptrdiff_t>(dice.below(value->size()))));
  } else if (value->is_string()) {
    mutate_text(*value, all, dice);
  } else if (value->is_boolean()) {
    *value = !value->get<bool>();
  } else {
    *value = json_for(value->is_number_float() ? AttributeValue(dice.number()) : dice.integer());
  }
  return root.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace weft::fuzz
