#include "weft/ops/catalogue.h"

#include "support/expect.h"

namespace weft {
namespace {

using Fields = std::vector<std::string_view>;

Attributes parse(std::string_view name, const Fields& fields) { return operator_named(name).parse(fields); }

Tensor apply_entry(const Operator& entry, const Fields& fields, const std::vector<Tensor>& inputs) {
  const Attributes attributes = entry.parse(fields);
  std::vector<Tensor> weights;
  for (const Weight& weight : entry.weights(inputs.front().shape(), attributes)) {
    weights.push_back(weight.initial_value(DType::float64));
    if (weight.spread != 0) weights.back().assign(Tensor::ones({}));
  }
  return entry({.inputs = inputs, .attributes = attributes, .weights = weights}).front();
}

TEST(Catalogue, EverySpellingLeadsToItsOwnEntry) {
  for (const Operator& entry : catalogue()) {
    EXPECT_EQ(find_operator(entry.name), &entry) << entry.name;
    for (const std::string_view alias : entry.aliases) EXPECT_EQ(find_operator(alias), &entry) << alias;
  }
}

TEST(Catalogue, EveryEntryHasHelpAndValidDefaults) {
  for (const Operator& entry : catalogue()) {
    SCOPED_TRACE(entry.name);
    EXPECT_FALSE(entry.help.empty());
    EXPECT_FALSE(name_of(entry.category).empty());
    for (const Attribute& attribute : entry.attributes) {
      EXPECT_FALSE(attribute.help.empty());
      if (!attribute.default_value) continue;
      EXPECT_EQ(parse_attribute(entry.name, attribute, to_string(*attribute.default_value)), *attribute.default_value);
    }
  }
}

TEST(Catalogue, LookupIgnoresCaseAndUnderscoresAndSuggestsTheNearestName) {
  for (const char* spelling : {"leaky_relu", "leakyrelu", "LeakyRelu"}) {
    EXPECT_EQ(operator_named(spelling).name, "LeakyRelu");
  }
  EXPECT_EQ(find_operator("rleu"), nullptr);
  expect_error([] { operator_named("sigmiod"); }, {"\"sigmiod\"", "did you mean \"Sigmoid\""});
  expect_error([] { operator_named(""); }, {"unknown operator"});
}

TEST(Catalogue, ParsesPositionalAndNamedFields) {
  const Attributes expected{{"channels", Index{32}},
                            {"kernel", std::vector<Index>{3, 5}},
                            {"stride", std::vector<Index>{2}},
                            {"padding", std::vector<Index>{1}},
                            {"dilation", std::vector<Index>{1}},
                            {"groups", Index{1}},
                            {"auto_pad", "NOTSET"},
                            {"mode", "cross_correlation"},
                            {"direction", "forward"},
                            {"bias", true}};
  EXPECT_EQ(parse("conv", {"32", "3x5", "stride=2", "pad=1"}), expected);
  EXPECT_EQ(operator_named("conv").complete(
                {{"Channels", 32}, {"kernel_size", std::vector<Index>{3, 5}}, {"stride", 2}, {"pad", 1}}),
            expected);
}

TEST(Catalogue, RefusesBadAttributesAndSaysWhatWouldWork) {
  expect_error([] { parse("dense", {}); }, {"Dense", "outputs is missing"});
  expect_error([] { parse("dense", {"0"}); }, {"outputs", "at least 1", "\"0\""});
  expect_error([] { parse("dense", {"1.5"}); }, {"an integer", "\"1.5\""});
  expect_error([] { parse("dense", {"99999999999999999999"}); }, {"an integer"});
  expect_error([] { parse("dense", {"3", "4"}); }, {"\"4\"", "too many"});
  expect_error([] { parse("dense", {"3", "outputs=4"}); }, {"twice"});
  expect_error([] { parse("dense", {"3", "bais=0"}); }, {"\"bais\"", "outputs, bias"});
  expect_error([] { parse("linear", {"10"}); }, {"Linear", "too many"});
  expect_error([] { parse("dropout", {"1.5"}); }, {"from 0 to 1"});
  expect_error([] { parse("elu", {"nan"}); }, {"finite"});
  expect_error([] { parse("conv", {"8", "3,"}); }, {"kernel", "\"3,\""});
  expect_error([] { parse("conv", {"8", "3", "pad=full"}); }, {"or same", "\"full\""});
  expect_error([] { operator_named("dense").complete({{"outputs", true}}); }, {"an integer", "\"true\""});
  expect_error([] { operator_named("dropout").complete({{"p", 0.1}, {"ratio", 0.1}}); }, {"twice"});
}

TEST(Catalogue, RefusesTheWrongNumberOfInputs) {
  const Tensor x = Tensor::ones({1});
  expect_error([&] { apply_entry(operator_named("add"), {}, {x}); }, {"Add", "\"b\" is missing"});
  expect_error([&] { apply_entry(operator_named("relu"), {}, {x, x}); }, {"Relu", "2 inputs"});
}

TEST(Catalogue, LayersRefuseInputsThatTheirWeightsCannotFit) {
  const auto declare = [](std::string_view name, const Fields& fields, const Shape& input) {
    operator_named(name).weights(input, parse(name, fields));
  };
  expect_error([&] { declare("conv", {"8", "3"}, {4, 784}); }, {"Conv", "[4, 784]", "spatial"});
  expect_error([&] { declare("conv", {"8", "3", "groups=2"}, {4, 3, 9}); }, {"2 groups", "3 input channels"});
  expect_error([&] { declare("dense", {"8"}, {4}); }, {"Dense", "[4]"});
  expect_error([&] { declare("batchnorm", {}, {4}); }, {"BatchNormalization", "[4]"});
  expect_error([&] { declare("layernorm", {"0"}, {4, 3}); }, {"batch axis"});
}

}  // namespace
}  // namespace weft
