#include "weft/model/model.h"

#include <cmath>
#include <thread>

#include "io/file_test.h"
#include "weft/io/safetensors.h"
#include "weft/model/answers.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

class ModelTest : public FileTest {
 protected:
  /// Its logits are its inputs.
  static Model pass_through(const std::string& ending, Loss loss) {
    return {graph_from_layers("dense:2:bias=false " + ending, {2}),
            {.loss = loss},
            {{"0.weight", Tensor::from_vector({1, 0, 0, 1}, {2, 2})}}};
  }

  template <class Change>
  std::string error_after(Change change) const {
    save_model(folder / "model", Model(graph_from_layers("dense:4 relu dense:2", {3}), {}));
    Safetensors file = read_safetensors(folder / "model");
    change(file);
    write_safetensors(folder / "model", file);
    return error_from([&] { load_model(folder / "model"); });
  }

  static std::string csv_of(const Task& task, const Tensor& answers) {
    std::string text;
    format_answers(task, answers, [&](std::string_view piece) { text += piece; });
    return text;
  }

  const Tensor logits = Tensor::from_vector({0, std::log(3.F)}, {1, 2});
};

TEST_F(ModelTest, AClassifierAppliesItsActivationOnce) {
  for (const char* ending : {"", "softmax", "log_softmax"}) {
    EXPECT_THAT(pass_through(ending, Loss::cross_entropy).predict(logits).to_vector(),
                Pointwise(FloatNear(1e-6), {0.25, 0.75}));
  }
  for (const char* ending : {"", "sigmoid"}) {
    EXPECT_THAT(pass_through(ending, Loss::binary_cross_entropy).predict(logits).to_vector(),
                Pointwise(FloatNear(1e-6), {0.5, 0.75}));
  }
}

TEST_F(ModelTest, ARegressionKeepsItsFinalActivation) {
  EXPECT_THAT(pass_through("sigmoid", Loss::mse).predict(logits).to_vector(), Pointwise(FloatNear(1e-6), {0.5, 0.75}));
}

TEST_F(ModelTest, RefusesAFinalActivationThatTheLossCannotAbsorb) {
  EXPECT_THAT(error_from([] { pass_through("sigmoid", Loss::cross_entropy); }), HasSubstr("node \"1\" (Sigmoid)"));
  EXPECT_THAT(error_from([] { pass_through("softmax:axis=0", Loss::cross_entropy); }), HasSubstr("across the batch"));
}

TEST_F(ModelTest, AnswersAnyNumberOfRowsOfAnyType) {
  const Model model = pass_through("", Loss::mse);
  for (const Index rows : {Index{0}, Index{1}, (2 * model.prediction_batch()) + 3}) {
    const Tensor inputs = Tensor::arange(2 * rows).reshape({rows, 2});
    const Tensor answers = model.predict(inputs);
    EXPECT_EQ(answers.shape(), (Shape{rows, 2}));
    EXPECT_EQ(answers.to_vector(), inputs.to_vector());
    EXPECT_FALSE(answers.tracks_gradients());
  }
}

TEST_F(ModelTest, AnswersSeveralThreadsAtOnce) {
  const Model model = pass_through("", Loss::mse);
  const auto ask = [&](float value) {
    for (int turn = 0; turn < 200; ++turn) {
      ASSERT_THAT(model.predict(Tensor::from_scalar(value, {1, 2})).to_vector(), ElementsAre(value, value));
    }
  };
  const std::jthread other(ask, 1.F);
  ask(2.F);
}

TEST_F(ModelTest, ReshapesRowsOnlyWhereTheirMeaningStays) {
  const Model model(graph_from_layers("flatten dense:1", {1, 4, 6}), {});
  EXPECT_EQ(model.fit_rows(Tensor::zeros({5, 4, 6})).shape(), (Shape{5, 1, 4, 6}));
  EXPECT_EQ(model.fit_rows(Tensor::zeros({5, 24})).shape(), (Shape{5, 1, 4, 6}));
  EXPECT_THAT(error_from([&] { model.predict(Tensor::zeros({5, 6, 4})); }),
              AllOf(HasSubstr("[5, 6, 4]"), HasSubstr("[rows, 1, 4, 6]")));
}

TEST_F(ModelTest, AFileKeepsAnswersTaskAndBytes) {
  const Model model(graph_from_layers("dense:4 batchnorm tanh dense:3", {2}),
                    {.loss = Loss::cross_entropy, .classes = {"10", "Adélie"}, .baseline = {0.1, 0.2, 0.7}});
  save_model(folder / "first", model);
  const Model loaded = load_model(folder / "first");
  EXPECT_EQ(loaded.predict(logits).to_vector(), model.predict(logits).to_vector());
  EXPECT_THAT(loaded.task().classes, ElementsAre("10", "Adélie", "2"));
  EXPECT_THAT(loaded.task().baseline, ElementsAre(0.1, 0.2, 0.7));
  save_model(folder / "second", loaded);
  EXPECT_EQ(bytes_of(folder / "first"), bytes_of(folder / "second"));
}

// Files like this one are in users' hands: it must open unchanged in every later version.
TEST_F(ModelTest, OpensFormatVersionOne) {
  const std::string design = R"({"format": "weft-design", "version": 1, "graphs": [{
    "inputs": [{"name": "input", "type": "float32", "shape": ["batch", 2]}],
    "nodes": [
      {"id": "input_scaled", "operator": "Linear", "inputs": ["input"], "attributes": {"alpha": 0.5, "beta": 0.0},
       "preprocessing": true},
      {"id": "0", "operator": "Dense", "inputs": ["input_scaled"], "attributes": {"bias": true, "outputs": 1}}],
    "outputs": [{"name": "output", "from": "0"}]}]})";
  write_safetensors(folder / "old",
                    {.tensors = {{"0.weight", Tensor::from_vector({3, 5}, {1, 2})}, {"0.bias", Tensor::ones({1})}},
                     .metadata = {{"weft.version", "1"},
                                  {"weft.design", design},
                                  {"weft.task", R"({"baseline": [2.5], "classes": [], "loss": "huber"})"}}});
  const Model model = load_model(folder / "old");
  EXPECT_EQ(model.predict(Tensor::from_vector({2, 4}, {1, 2})).item(), 14);
  EXPECT_EQ(model.task().loss, Loss::huber);
}

TEST_F(ModelTest, LoadingListsEveryTensorThatDoesNotFit) {
  for (const Index rows : {1, 100}) {
    const std::string message = error_after([&](Safetensors& file) {
      file.tensors.erase("0.bias");
      file.tensors["2.weight"] = Tensor::zeros({rows, 4});
      file.tensors["stray"] = Tensor::zeros({1});
    });
    EXPECT_THAT(message, AllOf(HasSubstr("0.bias"), HasSubstr("2.weight"), HasSubstr("stray")));
  }
}

TEST_F(ModelTest, LoadingRefusesForeignAndNewerFiles) {
  EXPECT_THAT(error_after([](Safetensors& file) { file.metadata.clear(); }), HasSubstr("not a Weft model"));
  EXPECT_THAT(error_after([](Safetensors& file) { file.metadata = {{"weft.version", "7"}}; }),
              HasSubstr("model format version 7"));
  EXPECT_THAT(error_after([](Safetensors& file) {
                file.metadata["weft.task"] = R"({"baseline": [1], "classes": [], "loss": "mse"})";
              }),
              HasSubstr("baseline"));
}

TEST_F(ModelTest, CsvNamesClassesAndQuotesThem) {
  const Tensor answers = Tensor::from_vector({0.75, 0.25, 0.125, 0.875}, {2, 2});
  EXPECT_EQ(csv_of({.loss = Loss::cross_entropy, .classes = {"cat", "a \"b\", c"}}, answers),
            "prediction,probability_cat,\"probability_a \"\"b\"\", c\"\n"
            "cat,0.75,0.25\n"
            "\"a \"\"b\"\", c\",0.125,0.875\n");
  EXPECT_EQ(csv_of({.loss = Loss::binary_cross_entropy, .classes = {"no", "yes"}}, answers.slice(1, 0, 1)),
            "prediction,probability_yes\nyes,0.75\nno,0.125\n");
}

TEST_F(ModelTest, CsvHasAllTheDigitsOfEachType) {
  EXPECT_EQ(csv_of({}, Tensor::from_vector({1.F / 3, 1234567.F}, {1, 2})),
            "prediction,prediction_2\n0.33333334,1234567\n");
  EXPECT_EQ(csv_of({}, Tensor::from_scalar(1.0 / 3, {1}, DType::float64)), "prediction\n0.3333333333333333\n");
}

}  // namespace
}  // namespace weft
