#include "cli/listing.h"

#include <algorithm>

#include "core/fail.h"
#include "weft/ops/catalogue.h"

namespace weft::cli {
namespace {

std::string describe_setting(std::string_view name, const AttributeValue& value) {
  constexpr std::size_t most_letters = 40;
  const std::string text = to_string(value);
  const bool is_cut = text.size() > most_letters && !std::holds_alternative<std::string>(value);
  return fmt::format("{}={}", name, is_cut ? text.substr(0, text.rfind(',', most_letters)) + ",..." : text);
}

}  // namespace

std::string table_of(const std::vector<Line>& lines, std::size_t counts) {
  std::vector<std::size_t> widths;
  for (const Line& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t column = 0; column < line.size(); ++column) {
      widths[column] = std::max(widths[column], line[column].size());
    }
  }
  std::string table;
  for (const Line& line : lines) {
    for (std::size_t column = 0; column < line.size(); ++column) {
      const std::string padding(widths[column] - line[column].size(), ' ');
      table += (column == counts ? padding + line[column] : line[column] + padding) + "  ";
    }
    table.erase(table.find_last_not_of(' ') + 1) += '\n';
  }
  return table;
}

std::string describe_settings(const Attributes& attributes) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : attributes) settings.push_back(describe_setting(name, value));
  return fmt::format("{}", fmt::join(settings, " "));
}

std::string describe_attributes(const Graph::Node& node) {
  const Operator* entry = find_operator(node.operator_name);
  if (entry == nullptr) return describe_settings(node.attributes);
  std::vector<std::string> settings;
  for (const Attribute& attribute : entry->attributes) {
    const auto found = node.attributes.find(attribute.name);
    if (found != node.attributes.end() && found->second != attribute.default_value) {
      settings.push_back(describe_setting(attribute.name, found->second));
    }
  }
  for (const auto& [name, source] : node.wires) settings.push_back(fmt::format("{}=@{}", name, source));
  return fmt::format("{}", fmt::join(settings, " "));
}

}  // namespace weft::cli
