#pragma once

#include <CLI/CLI.hpp>
#include <ranges>

#include "core/fail.h"
#include "core/suggestion.h"
#include "core/text.h"

namespace weft::cli {

/// CLI11's own conversion reads "010" as octal, and lets "-1" and overflows through.
template <class Number>
Number parse_number(std::string_view text) {
  const std::optional<Number> number = number_from<Number>(text);
  if (!number) {
    fail("\"{}\" is not a {}number in range", text, std::is_integral_v<Number> ? "whole " : "");
  }
  return *number;
}

/// An option that hands each of its values to `take`, whose errors are bad usage.
CLI::Option* add_option(CLI::App& command, const std::string& name, const std::string& value, const std::string& help,
                        const std::function<void(const std::string&)>& take);

template <class Value, class Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& value, const std::string& help,
                        Value& result, Parse parse) {
  return add_option(command, name, value, help, [&result, parse](const std::string& text) { result = parse(text); });
}

CLI::Option* add_path(CLI::App& command, const std::string& name, const std::string& value, const std::string& help,
                      std::string& path);

CLI::Option* add_names(CLI::App& command, const std::string& name, const std::string& help,
                       std::vector<std::string>& names);

/// An option whose words stand for values.
template <class Value>
void add_choice(CLI::App& command, const std::string& name, const std::string& words, const std::string& help,
                std::optional<Value>& result, std::map<std::string, Value> choices) {
  add_option(command, name, words, help, [&result, words, choices](const std::string& text) {
    if (!choices.contains(text)) {
      fail("\"{}\" is none of {}{}", text, words, did_you_mean(text, std::views::keys(choices)));
    }
    result = choices.at(text);
  });
}

}  // namespace weft::cli
