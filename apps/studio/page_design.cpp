#include "studio/page_design.h"

#include "core/text.h"

namespace weft::studio {
namespace {

bool is_exact(Index integer) { return integer >= -max_exact_integer && integer <= max_exact_integer; }

/// Calls `visit` on each number or text of the attributes, the sources and the variables.
void for_each_setting(Json& json, bool is_setting, void (*visit)(Json&)) {
  if (json.is_object()) {
    for (auto& [key, value] : json.get_ref<Json::object_t&>()) {
      if (key == "notes" || key == "metadata" || key == "from") continue;
      for_each_setting(value, is_setting || key == "attributes" || key == "source" || key == "value", visit);
    }
  } else if (json.is_array()) {
    for (Json& entry : json) for_each_setting(entry, is_setting, visit);
  } else if (is_setting) {
    visit(json);
  }
}

void lengthen(Json& graph) {
  for (Json& input : graph["inputs"]) {
    if (input.is_string()) input = Json{{"name", input}};
  }
  for (Json& node : graph["nodes"]) {
    if (!node.contains("bodies")) continue;
    for (Json& body : node["bodies"]) lengthen(body);
  }
}

}  // namespace

Json page_json(const Design& design) {
  Json json = Json::parse(to_json(design));
  json.erase("weights");
  if (!json.contains("sets")) {
    json["sets"] = Json::array({{{"variables", json.value("variables", Json::array())}, {"graphs", json["graphs"]}}});
    json.erase("variables");
    json.erase("graphs");
  }
  for (Json& set : json["sets"]) {
    for (Json& graph : set["graphs"]) lengthen(graph);
  }
  for_each_setting(json, false, [](Json& value) {
    if (value.is_number_integer() && !is_exact(value.get<Index>())) value = value.dump();
  });
  return json;
}

Design design_from_page(Json json) {
  for_each_setting(json, false, [](Json& value) {
    if (!value.is_string()) return;
    const std::optional<Index> integer = number_from<Index>(value.get_ref<const std::string&>());
    if (integer && !is_exact(*integer)) value = *integer;
  });
  Design design = parse_design(text_of(json));
  design.weights.clear();
  return design;
}

}  // namespace weft::studio
