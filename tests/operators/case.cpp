#include "operators/case.h"

#include <cstdlib>

#include "ops/families.h"
#include "weft/random.h"

namespace weft {
namespace {

const Cases from_sources("sources", cases_in_sources);

}  // namespace

const Operator& entry_of(const Case& example) { return operator_named(example.word.substr(0, example.word.find(':'))); }

Attributes attributes_of(const Case& example) {
  const std::string& word = example.word;
  std::vector<std::string_view> fields;
  for (std::size_t start = word.find(':'); start != std::string::npos; start = word.find(':', start + 1)) {
    fields.push_back(std::string_view(word).substr(start + 1, word.find(':', start + 1) - start - 1));
  }
  Operator plain = entry_of(example);
  plain.layer_defaults.clear();
  return plain.parse(fields);
}

std::vector<Tensor> results_of(const Case& example, const std::vector<Tensor>& given) {
  seed(0);
  const std::size_t wanted = std::max<std::size_t>(example.outputs.size(), 1);
  std::vector<Tensor> results = entry_of(example)(
      {.inputs = given, .attributes = attributes_of(example), .weights = example.weights, .wanted = wanted});
  results.resize(wanted);
  return results;
}

Cases::Cases(const char* family, std::vector<Case> (*maker)()) : name(family), make(maker) { all().push_back(*this); }

std::vector<Cases>& Cases::all() {
  static std::vector<Cases> families;
  return families;
}

void for_each_case(const std::function<void(const Case&)>& check) {
  // WEFT_CASES=math runs one family.
  const char* only = std::getenv("WEFT_CASES");
  for (const Cases& family : Cases::all()) {
    if (only != nullptr && std::string_view(only) != family.name) continue;
    int number = 0;
    for (const Case& example : family.make()) {
      SCOPED_TRACE(std::string(family.name) + " case " + std::to_string(++number) + ": " + example.word);
      if (!example.refusal.empty()) continue;
      try {
        check(example);
      } catch (const Error& error) {
        ADD_FAILURE() << error.what();
      }
    }
  }
}

}  // namespace weft
