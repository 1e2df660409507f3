#include "cli/command_test.h"
#include "core/suggestion.h"

namespace weft {
namespace {

TEST(DidYouMean, FindsSlipsAndShortenings) {
  const std::vector<std::string> names{"adam", "adamw", "--layer-lr", "<CLOSE>", "validation", "x", "größe"};
  const auto nearest = [&](std::string_view name) { return did_you_mean(name, names); };
  EXPECT_EQ(nearest("adma"), "; did you mean \"adam\"?");
  EXPECT_EQ(nearest("AdamW"), "; did you mean \"adamw\"?");
  EXPECT_EQ(nearest("--layer_lr"), "; did you mean \"--layer-lr\"?");
  EXPECT_EQ(nearest("clsoe"), "; did you mean \"<CLOSE>\"?");
  EXPECT_EQ(nearest("val"), "; did you mean \"validation\"?");
  EXPECT_EQ(nearest("gröse"), "; did you mean \"größe\"?");
  for (const char* far : {"", "y", "x", "--", "lion"}) EXPECT_EQ(nearest(far), "") << far;
  EXPECT_EQ(nearest("adam" + std::string(100'000, 'm')), "");
}

class SuggestionTest : public CommandTest {
 protected:
  void expect_suggestion(const std::string& line, int status, const std::string& name) const {
    expect_failure(line, status, "; did you mean \"" + name + "\"?");
  }
};

TEST_F(SuggestionTest, CoversCommandsOptionsAndTheirValues) {
  expect_suggestion("weft trian --data x.npy", 2, "train");
  expect_suggestion("weft --verison", 2, "--version");
  expect_suggestion("weft train --dta x.npy --out m.safetensors", 2, "--data");
  expect_suggestion("weft bench --swep", 2, "--sweep");
  expect_suggestion(train + "--batch-size=8", 2, "--batch");
  expect_suggestion(train + "--optimizer adma", 2, "adam");
  expect_suggestion(train + "--loss crossentropy", 2, "cross-entropy");
  expect_suggestion(train + "--schedule cosin", 2, "cosine");
  expect_suggestion(train + "--dtype flaot64", 2, "float64");
  expect_suggestion(train + "--normalize imagnet", 2, "imagenet");
  expect_suggestion(train + "--device cdua:1", 1, "cuda");
  expect_suggestion("weft train --data mnsit --out m.safetensors", 1, "mnist");
  expect_suggestion(train + "--layers dnse:3", 1, "Dense");
  expect_suggestion(train + "--layers dense:3:bais=false", 1, "bias");
  expect_suggestion(train + "--layers rnn:3:nonlinearity=rleu", 1, "relu");

  std::ofstream(folder / "t.csv") << "area,revenue\n1,2\n3,5\n4,4\n";
  expect_suggestion("weft train --data t.csv --target revnue --out m.safetensors", 1, "revenue");
  EXPECT_EQ(succeed("weft help train").out, succeed("weft train --help").out);
}

TEST_F(SuggestionTest, CoversTheNamesInADesign) {
  std::ofstream(folder / "d.weft") << R"({"format": "weft-design", "version": 2,
    "variables": [{"name": "width", "value": 4}], "graphs": [{
    "inputs": [{"name": "rows", "shape": ["batch", 3], "source": {"kind": "uniform"}}],
    "nodes": [{"id": "stem", "operator": "Dense", "inputs": ["rows"], "attributes": {"outputs": "=width"}},
              {"id": "top", "operator": "TopK", "inputs": ["stem"], "attributes": {"k": 3}}],
    "outputs": [{"name": "best", "from": "top:values"}]}]})";
  const auto with = [](const std::string& change) { return "sed 's/" + change + "/' d.weft >e.weft; weft run e.weft"; };
  expect_suggestion(with("top:values/top:vaules"), 1, "values");
  expect_suggestion(with("top:values/tpo:values"), 1, "top");
  expect_suggestion(with("=width/=widht"), 1, "width");
  expect_suggestion(with("uniform/unifrom"), 1, "uniform");
  expect_suggestion(with("operator/opertor"), 1, "operator");
  expect_suggestion("weft run d.weft --set bacth=2", 1, "batch");
  expect_suggestion("weft run d.weft --set widht=2", 1, "width");
  expect_suggestion("weft run d.weft --input rwos=x.npy", 1, "rows");
  expect_suggestion("weft export d.weft --out d.onxx", 1, ".onnx");
  expect_suggestion("weft train d.weft --data x.npy --target y.npy --freeze stme --out m.safetensors", 1, "stem");
}

}  // namespace
}  // namespace weft
