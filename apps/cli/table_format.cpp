#include "cli/table_format.h"

#include <algorithm>

#include "core/fail.h"
#include "core/suggestion.h"

namespace weft::cli {
namespace {

template <class Value>
using Meanings = std::vector<std::pair<std::string, Value>>;

template <class Value>
FormatOption format_option(const char* name, const char* help, std::optional<Value> TableOptions::* field,
                           Meanings<Value> meanings, const Meanings<Value>& unlisted = {}) {
  std::vector<std::string> words;
  for (const auto& meaning : meanings) words.push_back(meaning.first);
  meanings.insert(meanings.end(), unlisted.begin(), unlisted.end());
  return {name, help, words, [=](TableOptions& format, const std::string& word) {
            const auto found = std::ranges::find(meanings, word, &Meanings<Value>::value_type::first);
            if (found == meanings.end())
              fail("\"{:.40}\" is none of {}{}", word, fmt::join(words, "|"), did_you_mean(word, words));
            format.*field = found->second;
          }};
}

}  // namespace

const std::vector<FormatOption>& format_options() {
  static const std::vector options{
      format_option("separator", "Between a table's cells", &TableOptions::separator,
                    {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}},
                    {{",", ','}, {";", ';'}, {"\t", '\t'}, {" ", ' '}, {"|", '|'}}),
      format_option("decimal", "A table's decimal mark", &TableOptions::decimal, {{"point", '.'}, {"comma", ','}},
                    {{".", '.'}, {",", ','}}),
      format_option("dates", "What 01/02/2024 means", &TableOptions::day_first,
                    {{"day-first", true}, {"month-first", false}}),
      format_option("header", "Whether a table names its columns", &TableOptions::has_header,
                    {{"yes", true}, {"no", false}}),
  };
  return options;
}

}  // namespace weft::cli
