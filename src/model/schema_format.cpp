#include "model/schema_format.h"

#include <array>

#include "core/fail.h"
#include "model/json.h"
#include "model/named.h"

namespace weft {
namespace {

constexpr std::array<std::string_view, 5> kind_names{"number", "category", "date", "time", "time-of-day"};

Feature parse_feature(const Json& json) {
  require_object(json, "a feature", {"name", "kind", "categories", "flags_missing"});
  Feature feature{.name = as_text(member(json, "name"), "a feature's name"),
                  .kind = enumerator_named<Feature::Kind>("kind", kind_names, as_text(member(json, "kind"), "a kind")),
                  .flags_missing = json.contains("flags_missing") && json["flags_missing"] == true};
  if (feature.kind != Feature::Kind::category) return feature;
  for (const Json& name : as_list(member(json, "categories"), "the categories")) {
    feature.categories.push_back(as_text(name, "each category"));
  }
  return feature;
}

Index parse_count(const Json& json, const char* key) {
  constexpr Index most = Index{1} << 32;
  const Index count = json.contains(key) ? as_integer(json[key], key) : 0;
  if (count < 0 || count > most) fail("{} must be from 0 to {}, not {}", key, most, count);
  return count;
}

}  // namespace

std::string_view name_of(Feature::Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

std::string text_of(const Schema& schema) {
  Json json{{"target", schema.target}, {"features", Json::array()}};
  for (const Feature& feature : schema.features) {
    Json entry{{"name", feature.name}, {"kind", name_of(feature.kind)}};
    if (feature.kind == Feature::Kind::category) entry["categories"] = feature.categories;
    if (feature.flags_missing) entry["flags_missing"] = true;
    json["features"].push_back(std::move(entry));
  }
  if (schema.window > 0) json.update({{"window", schema.window}, {"horizon", schema.horizon}});
  if (schema.has_classes) json["has_classes"] = true;
  if (schema.spacing > 0) json["spacing"] = schema.spacing;
  if (schema.unnamed_columns > 0) json["unnamed_columns"] = schema.unnamed_columns;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Schema parse_schema(std::string_view text) {
  const Json json = parse_json(text);
  require_object(json, "the columns",
                 {"features", "target", "has_classes", "window", "horizon", "spacing", "unnamed_columns"});
  Schema schema{.features = {},
                .target = as_text(member(json, "target"), "the target"),
                .has_classes = json.contains("has_classes") && json["has_classes"] == true,
                .window = parse_count(json, "window"),
                .horizon = parse_count(json, "horizon"),
                .unnamed_columns = parse_count(json, "unnamed_columns")};
  if (json.contains("spacing")) {
    if (!json["spacing"].is_number()) fail_expecting("a number", json["spacing"], "the spacing");
    schema.spacing = json["spacing"].get<double>();
  }
  if ((schema.window > 0) != (schema.horizon > 0)) fail("a series needs both a window and a horizon");
  for (const Json& feature : as_list(member(json, "features"), "the features")) {
    schema.features.push_back(parse_feature(feature));
  }
  return schema;
}

Shape row_of(const Schema& schema) {
  const Index features = std::ssize(schema.features);
  return schema.window > 0 ? Shape{schema.window, features} : Shape{features};
}

}  // namespace weft
