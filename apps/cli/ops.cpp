#include "cli/ops.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "core/fail.h"

namespace weft::cli {
namespace {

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
  return "element type";
}

struct CountText {
  std::string_view name;
  std::string_view sign;
};

CountText text_of(Port::Count count) {
  constexpr std::array<CountText, 4> texts{{{"one", ""}, {"optional", "?"}, {"one or more", "+"}, {"any", "*"}}};
  return texts.at(static_cast<std::size_t>(count));
}

std::string describe_ports(const std::vector<Port>& ports) {
  std::vector<std::string> names;
  for (const Port& port : ports) names.push_back(fmt::format("{}{}", port.name, text_of(port.count).sign));
  return fmt::format("{}", fmt::join(names, ", "));
}

/// "Conv(x, weight?, bias?) -> y"
std::string signature_of(const Operator& entry) {
  return fmt::format("{}({}) -> {}", entry.name, describe_ports(entry.inputs), describe_ports(entry.outputs));
}

/// "integer from 1", or the words to choose from.
std::string describe_values(const Attribute& attribute) {
  std::string text(attribute.type == AttributeType::word ? "" : name_of(attribute.type));
  if (std::isfinite(attribute.low)) text += fmt::format(" from {}", attribute.low);
  if (std::isfinite(attribute.high)) text += fmt::format(" up to {}", attribute.high);
  if (!text.empty() && !attribute.words.empty()) text += ", or ";
  return fmt::format("{}{}", text, fmt::join(attribute.words, ", "));
}

std::string describe_default(const Attribute& attribute) {
  if (!attribute.default_value) return attribute.optional ? "optional" : "required";
  const std::string text = to_string(*attribute.default_value);
  return text.empty() ? "empty" : text;
}

std::string with_aliases(std::string_view name, const std::vector<std::string_view>& aliases) {
  return fmt::format("{}{}{}", name, aliases.empty() ? "" : ", ", fmt::join(aliases, ", "));
}

std::string describe_briefly(const Operator& entry) {
  std::string text = fmt::format("{}: {}\n", with_aliases(entry.name, entry.aliases), entry.help);
  for (const Attribute& attribute : entry.attributes) {
    const std::string value = attribute.default_value ? "=" + to_string(*attribute.default_value) : "";
    text += fmt::format("    {}{}: {}\n", attribute.name, value, attribute.help);
  }
  return text;
}

std::string_view onnx_name(const Operator& entry) { return entry.onnx->name.empty() ? entry.name : entry.onnx->name; }

/// The sentences that follow an operator's help.
std::string describe_traits(const Operator& entry) {
  std::string text;
  if (!entry.aliases.empty()) text += fmt::format(" Also named {}.", fmt::join(entry.aliases, ", "));
  if (!entry.bodies.empty()) text += fmt::format(" Bodies: {}.", fmt::join(entry.bodies, ", "));
  if (entry.declare)
    text += entry.inputs.size() > 1 ? " Owns its weights, unless they are wired in." : " Owns weights.";
  if (entry.reads_values) text += " Its result's shape depends on data.";
  if (!entry.onnx) text += " Not in ONNX.";
  if (entry.onnx && onnx_name(entry) != entry.name) text += fmt::format(" ONNX's {}.", onnx_name(entry));
  return fmt::format("{}{}{}", entry.help, entry.help.ends_with('.') ? "" : ".", text);
}

std::string describe_fully(const Operator& entry) {
  std::string text =
      fmt::format("{}\n{}\nCategory: {}\n", signature_of(entry), describe_traits(entry), name_of(entry.category));
  for (const Attribute& attribute : entry.attributes) {
    text += fmt::format("    {} ({}; {}): {}\n", with_aliases(attribute.name, attribute.aliases),
                        describe_values(attribute), describe_default(attribute), attribute.help);
  }
  return text;
}

Record record_of_ports(const std::vector<Port>& ports) {
  Record records = Record::array();
  for (const Port& port : ports) records.push_back({{"name", port.name}, {"count", text_of(port.count).name}});
  return records;
}

std::string escaped(std::string_view text) {
  std::string plain;
  for (const char letter : text) {
    if (std::string_view("\\|*<[").find(letter) != std::string_view::npos) plain += '\\';
    plain += letter;
  }
  return plain;
}

std::string section_for(const Operator& entry) {
  std::string text =
      fmt::format("\n### {}\n\n`{}`\n\n{}\n", entry.name, signature_of(entry), escaped(describe_traits(entry)));
  if (!entry.attributes.empty()) text += "\n| Attribute | Values | Default | Meaning |\n| --- | --- | --- | --- |\n";
  for (const Attribute& attribute : entry.attributes) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", with_aliases(attribute.name, attribute.aliases),
                        describe_values(attribute), escaped(describe_default(attribute)), escaped(attribute.help));
  }
  return text;
}

std::string reference_page() {
  std::map<Category, std::map<std::string_view, const Operator*>> categories;
  for (const Operator& entry : catalogue()) categories[entry.category][entry.name] = &entry;
  std::string index = fmt::format(R"(# Operators

`weft ops --markdown` prints this page from the catalogue of {} operators, and `weft ops NAME` prints one entry.
Names and aliases match in any letter case, with or without spaces and underscores. After a port, `?` means optional,
`+` one or more, and `*` any number.

| Category | Operators |
| --- | --- |
)",
                                  catalogue().size());
  std::string sections;
  for (const auto& [category, entries] : categories) {
    std::string title(name_of(category));
    title[0] = static_cast<char>(title[0] - 'a' + 'A');
    sections += fmt::format("\n## {} operators\n", title);
    std::vector<std::string_view> names;
    for (const auto& [name, entry] : entries) {
      names.push_back(name);
      sections += section_for(*entry);
    }
    index += fmt::format("| [{}](#{}-operators) | {} |\n", title, name_of(category), fmt::join(names, ", "));
  }
  return index + sections;
}

}  // namespace

Record record_of(const Attribute& attribute) {
  Record record{{"name", attribute.name},
                {"aliases", attribute.aliases},
                {"type", name_of(attribute.type)},
                {"help", attribute.help},
                {"required", !attribute.default_value && !attribute.optional}};
  if (attribute.default_value) record["default"] = cli::record_of(*attribute.default_value);
  if (std::isfinite(attribute.low)) record["min"] = attribute.low;
  if (std::isfinite(attribute.high)) record["max"] = attribute.high;
  if (!attribute.words.empty()) record["words"] = attribute.words;
  return record;
}

Record record_of(const Operator& entry) {
  Record record{{"name", entry.name},
                {"aliases", entry.aliases},
                {"help", entry.help},
                {"category", name_of(entry.category)},
                {"inputs", record_of_ports(entry.inputs)},
                {"outputs", record_of_ports(entry.outputs)},
                {"attributes", Record::array()},
                {"bodies", entry.bodies},
                {"onnx", entry.onnx ? Record(onnx_name(entry)) : Record()}};
  for (const Attribute& attribute : entry.attributes) record["attributes"].push_back(record_of(attribute));
  return record;
}

void run_ops(const Arguments& arguments) {
  if (arguments.markdown) return print(reference_page());
  const bool is_one = !arguments.operator_name.empty();
  for (const Operator& entry :
       is_one ? std::span(&operator_named(arguments.operator_name), 1) : std::span(catalogue())) {
    if (arguments.json) {
      print_record(record_of(entry));
    } else {
      print(is_one ? describe_fully(entry) : describe_briefly(entry));
    }
  }
}

}  // namespace weft::cli
