#include "weft/train/train.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "io/file_test.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/reduction.h"
#include "weft/random.h"
#include "weft/train/new_model.h"

namespace weft {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

using Weights = std::map<std::string, std::vector<float>>;

Weights weights_of(const Model& model) {
  Weights weights;
  for (const NamedTensor& entry : model.network().state()) weights[entry.name] = entry.tensor.to_vector();
  return weights;
}

/// Each row's class is the position of its largest feature.
Dataset classification(Index rows) {
  seed(11);
  const Tensor inputs = Tensor::random_normal(0, 1, {rows, 3});
  return {.inputs = inputs, .targets = argmax(inputs)};
}

/// y = weight · x
Model line_through_zero(float weight) {
  return {graph_from_layers("dense:1:bias=false", {1}), {}, {{"0.weight", Tensor::from_scalar(weight, {1, 1})}}};
}

Dataset points(const std::vector<float>& x, const std::vector<float>& y) {
  return {.inputs = Tensor::from_vector(x, {x.size()}), .targets = Tensor::from_vector(y, {y.size()})};
}

class TrainTest : public FileTest {
 protected:
  TrainingResult train_and_record(Model& model, const Dataset& data, const TrainOptions& options) {
    reports.clear();
    return train(model, data, options, {.on_epoch = [&](const EpochReport& report) { reports.push_back(report); }});
  }

  std::vector<EpochReport> reports;
  const std::filesystem::path out = folder / "model.safetensors";
  const std::filesystem::path checkpoint = folder / "model.checkpoint.safetensors";
};

TEST_F(TrainTest, DefaultsLearnClassesInAnyUnits) {
  Dataset data = classification(600);
  data.inputs = data.inputs * 1000;
  Model model = new_model(default_layers(data), data);
  const Score score = *train(model, data, {.epochs = 20}).validation;
  EXPECT_EQ(score.rows, 60);
  EXPECT_GT(score.value, 0.85);
  EXPECT_LT(*score.baseline, 0.45);
}

TEST_F(TrainTest, DefaultsLearnValuesInAnyUnitsAndAtAnyBatch) {
  const Tensor x = classification(300).inputs;
  const Tensor inputs = x * Tensor::from_vector({1e3, 1e-3, 0}, {3}) + Tensor::from_vector({1e6, 0, 7}, {3});
  for (const auto& [unit, batch] : {std::pair{1e4, 16}, {1e-6, 16}, {1, 1}}) {
    const Dataset data{.inputs = inputs, .targets = (sum(x.slice(1, 0, 2), 1) + 30) * unit};
    for (const OptimizerKind optimizer : {OptimizerKind::adam, OptimizerKind::sgd}) {
      Model model = new_model(default_layers(data), data);
      const Score score = *train(model, data, {.epochs = 10, .batch = batch, .optimizer = optimizer}).validation;
      EXPECT_LT(score.value, 0.1 * *score.baseline) << unit;
    }
  }
}

TEST_F(TrainTest, UnitsAreFittedOnceAndOnTheTrainingRowsAlone) {
  const Dataset data = points({1, 5}, {10, 30});
  Model model = new_model("standardize dense:1 unstandardize", data);
  train(model, data, {.epochs = 0, .validation = 0, .out = out});
  Model loaded = load_model(out);
  train(loaded, points({100, 900}, {0, 1}), {.epochs = 1, .validation = 0});
  const Weights weights = weights_of(loaded);
  EXPECT_THAT(weights.at("0.mean"), ElementsAre(3));
  EXPECT_THAT(weights.at("0.deviation"), ElementsAre(2));
  EXPECT_THAT(weights.at("2.mean"), ElementsAre(20));
  EXPECT_THAT(weights.at("2.deviation"), ElementsAre(10));

  Model halved = new_model("standardize dense:1", data);
  train(halved, data, {.epochs = 0, .validation = 0.5});
  EXPECT_THAT(weights_of(halved).at("0.mean"), ElementsAre(testing::AnyOf(1, 5)));
  EXPECT_THAT(weights_of(halved).at("0.deviation"), ElementsAre(1));
}

TEST_F(TrainTest, UnitsWithNothingToMeasureAreRefused) {
  const Dataset data = classification(9);
  for (const char* layers : {"dense:3 standardize", "dense:3 unstandardize", "unstandardize dense:3"}) {
    Model model = new_model(layers, data);
    EXPECT_THAT([&] { train(model, data); }, testing::ThrowsMessage<Error>(HasSubstr("is fitted to"))) << layers;
  }
}

TEST_F(TrainTest, WeightsThatNeverGaveAFiniteLossMakeNoCheckpoint) {
  Model model = line_through_zero(NAN);
  EXPECT_THAT([&] { train(model, points({1}, {1}), {.out = out}); },
              testing::ThrowsMessage<NonFiniteError>(HasSubstr("starting weights")));
  EXPECT_FALSE(std::filesystem::exists(checkpoint));
}

TEST_F(TrainTest, TheDefaultNetworkFitsAnyShapeOfRow) {
  for (const Shape& shape :
       {Shape{2}, {2, 5}, {2, 3, 100}, {2, 1, 8, 8}, {2, 3, 224, 97}, {2, 9, 9, 3}, {2, 1, 12, 13, 14}}) {
    const Dataset data{.inputs = Tensor::zeros(shape, DType::uint8), .targets = Tensor::arange(2) * 4};
    EXPECT_EQ(new_model(default_layers(data), data).answer_shape(), Shape{5}) << shape;
  }
}

TEST_F(TrainTest, TheLossFollowsTheTargets) {
  const Dataset labels = classification(9);
  const Dataset flags{.inputs = labels.inputs, .targets = labels.targets > 0};
  const Dataset values{.inputs = labels.inputs, .targets = labels.targets.to(DType::float64)};
  EXPECT_EQ(new_model("dense:3", labels).task().loss, Loss::cross_entropy);
  EXPECT_EQ(new_model("dense:1", flags).task().loss, Loss::binary_cross_entropy);
  EXPECT_EQ(new_model("dense:1", values).task().loss, Loss::mse);
  EXPECT_EQ(new_model("dense:1", labels, {.loss = Loss::mae}).task().loss, Loss::mae);
}

TEST_F(TrainTest, ScalingIsAddedOnceAndKeepsTheLayerNumbers) {
  const Dataset data{
      .inputs = Tensor::from_scalar(200, {1, 1, 2, 2}, DType::uint8), .targets = Tensor::zeros({1}), .scale = 0.01};
  const Model model = new_model(new_model("dense:1:bias=false", data).graph(), data);
  const std::vector<float> weight = weights_of(model).at("0.weight");
  ASSERT_EQ(weight.size(), 4);
  EXPECT_NEAR(model.predict(data.inputs).item(), 2 * std::reduce(weight.begin(), weight.end()), 1e-6);
}

// Against a column of outputs, a list of targets could broadcast to all pairs.
TEST_F(TrainTest, AListOfTargetsMeetsOneOutputRowByRow) {
  Model model = line_through_zero(1);
  const Dataset data = points({1, 2, 3}, {2, 4, 6});
  train_and_record(model, data, {.epochs = 1, .optimizer = OptimizerKind::sgd, .learning_rate = 0.03, .validation = 0});
  EXPECT_NEAR(reports.at(0).loss, (1 + 4 + 9) / 3.0, 1e-6);
  EXPECT_THAT(weights_of(model).at("0.weight"), ElementsAre(FloatNear(1 + (0.03 * 2 * 14 / 3), 1e-6)));

  const Score score = evaluate(model, data);
  EXPECT_NEAR(score.value, (2 - 1.28) * std::sqrt(14 / 3.0), 1e-5);
  EXPECT_NEAR(*score.baseline, std::sqrt(8 / 3.0), 1e-6);
}

TEST_F(TrainTest, TheLastShortBatchCountsByItsRows) {
  for (const Index batch : {1, 2, 3, 4, 5, 100}) {
    Model model = line_through_zero(0);
    train_and_record(model, points({1, 1, 1, 1, 1}, {1, 2, 4, 8, 16}),
                     {.epochs = 1, .batch = batch, .learning_rate = 0, .validation = 0});
    EXPECT_NEAR(reports.at(0).loss, (1 + 4 + 16 + 64 + 256) / 5.0, 1e-4) << batch;
  }
  const Model model = line_through_zero(0);
  std::vector<float> y(model.prediction_batch() + 1, 0);
  y.back() = 100;
  EXPECT_NEAR(evaluate(model, points(y, y)).loss, 1e4 / y.size(), 1e-9);
}

TEST_F(TrainTest, ALeftoverOfOneRowDoesNotBreakBatchNormalization) {
  const Dataset data = classification(65);
  Model model = new_model("dense:8 batchnorm relu dense:3", data);
  train(model, data, {.epochs = 30, .batch = 16, .learning_rate = 0.01, .validation = 0});
  EXPECT_GT(evaluate(model, data).value, 0.8);
}

TEST_F(TrainTest, ScoringAndPredictingChangeNothingAndIgnoreBatchMates) {
  const Dataset data = classification(100);
  Model model = new_model("dense:8 batchnorm relu dropout:0.5 dense:3", data);
  train(model, data, {.epochs = 1, .batch = 10, .validation = 0.3});
  const Weights trained = weights_of(model);
  // Seven training batches, and none for the validation rows.
  EXPECT_THAT(trained.at("1.num_batches_tracked"), ElementsAre(7));

  EXPECT_EQ(evaluate(model, data).loss, evaluate(model, data).loss);
  EXPECT_THAT(model.predict(data.inputs.slice(0, 4, 5)).to_vector(),
              Pointwise(FloatNear(1e-6), model.predict(data.inputs).slice(0, 4, 5).to_vector()));
  EXPECT_EQ(weights_of(model), trained);
}

TEST_F(TrainTest, EpochsAfterAValidationStillTrainInTrainingMode) {
  const Dataset data = classification(100);
  Model model = new_model("dense:8 batchnorm dense:3", data);
  std::vector<float> batches;
  const auto count = [&](const EpochReport&) { batches.push_back(weights_of(model).at("1.num_batches_tracked")[0]); };
  train(model, data, {.epochs = 3, .batch = 40, .validation = 0.3}, {.on_epoch = count});
  EXPECT_THAT(batches, ElementsAre(2, 4, 6));
}

TEST_F(TrainTest, AnObserverHearsOfEachStepAndMayStopCleanly) {
  // Each step of one row halves the distance from the weight to 4, so the losses are 16, 4, 1, …
  Model model = line_through_zero(0);
  std::vector<double> losses;
  std::vector<Index> rows;
  const auto hear = [&](const TrainingProgress& progress) {
    losses.push_back(progress.recent_loss);
    rows.push_back(progress.rows);
  };
  const TrainingResult result = train(
      model, points({1, 1}, {4, 4}),
      {.epochs = 9, .batch = 1, .optimizer = OptimizerKind::sgd, .learning_rate = 0.25, .validation = 0, .out = out},
      {.on_progress = hear, .should_stop = [&] { return losses.size() == 3; }});
  EXPECT_THAT(losses, ElementsAre(16, 4, 1));
  EXPECT_THAT(rows, ElementsAre(1, 2, 1));
  EXPECT_TRUE(result.stopped);
  EXPECT_EQ(result.epochs, 2);
  EXPECT_THAT(weights_of(load_model(out)).at("0.weight"), ElementsAre(3.5));
}

TEST_F(TrainTest, FreezingHoldsWeightsAndRunningStatistics) {
  const Dataset data = classification(40);
  Model model = new_model("dense:8 batchnorm relu dense:3", data);
  const Weights before = weights_of(model);
  train(model, data, {.epochs = 2, .optimizer = OptimizerKind::adamw, .frozen = {"0", "1"}});
  for (const auto& [name, values] : weights_of(model)) EXPECT_EQ(values == before.at(name), name[0] != '3') << name;

  EXPECT_THAT(error_from([&] { train(model, data, {.frozen = {"0", "9"}}); }),
              HasSubstr("\"9\": those with weights are 0, 1, 3"));
  EXPECT_THAT(error_from([&] { train(model, data, {.frozen = {"0", "1", "3"}}); }), HasSubstr("nothing to train"));
  train(model, data, {.epochs = 1});
  EXPECT_NE(weights_of(model).at("0.weight"), before.at("0.weight"));
}

TEST_F(TrainTest, ANodeMayHaveItsOwnLearningRate) {
  const Tensor one = Tensor::ones({1, 1});
  Model model(graph_from_layers("dense:1:bias=false dense:1:bias=false", {1}), {},
              {{"0.weight", one}, {"1.weight", one}});
  train(model, points({1}, {2}),
        {.epochs = 1, .optimizer = OptimizerKind::sgd, .learning_rate = 0.125, .node_learning_rates = {{"1", 0.25}}});
  // Both gradients are 2 · (1 − 2).
  EXPECT_EQ(weights_of(model), (Weights{{"0.weight", {1.25}}, {"1.weight", {1.5}}}));
}

TEST_F(TrainTest, AFinalActivationTrainsExactlyAsLogitsDo) {
  const Dataset labels = classification(50);
  const Dataset flags{.inputs = labels.inputs, .targets = labels.targets > 0};
  const auto trained = [](const char* layers, const Dataset& data) {
    Model model = new_model(layers, data);
    train(model, data, {.epochs = 3, .batch = 8});
    return model.predict(data.inputs).to_vector();
  };
  EXPECT_EQ(trained("dense:3 softmax", labels), trained("dense:3", labels));
  EXPECT_EQ(trained("dense:1 sigmoid", flags), trained("dense:1", flags));
}

// Each step multiplies the weight by 1 − 2 · 500.5 = −1000, and float32 cannot square 1e21.
TEST_F(TrainTest, DivergenceStopsWithGoodWeightsInTheCheckpoint) {
  for (const Index epochs : {7, 50}) {
    std::ofstream(out) << "earlier";
    Model model = line_through_zero(1);
    const TrainOptions options{.epochs = epochs, .optimizer = OptimizerKind::sgd, .learning_rate = 500.5, .out = out};
    EXPECT_THROW(train_and_record(model, points({1}, {0}), options), NonFiniteError);
    EXPECT_EQ(reports.size(), 6);
    EXPECT_EQ(bytes_of(out), "earlier");
    EXPECT_THAT(weights_of(load_model(checkpoint)).at("0.weight"), ElementsAre(FloatNear(1e18, 1e13)));
  }
}

// Every row is alike, and each step multiplies the error by −2, so the first epoch is the best.
TEST_F(TrainTest, TheBestEpochIsSavedUnderItsOwnScore) {
  const Dataset data = points({1, 1, 1, 1}, {0, 0, 0, 0});
  TrainOptions options{
      .epochs = 4, .optimizer = OptimizerKind::sgd, .learning_rate = 1.5, .validation = 0.5, .out = out};
  Model model = line_through_zero(1);
  const TrainingResult result = train_and_record(model, data, options);
  EXPECT_EQ(reports.back().validation->value, 16);
  EXPECT_EQ(result.kept_epoch, 1);
  EXPECT_EQ(result.validation->value, 2);
  EXPECT_EQ(evaluate(load_model(out), data).value, 2);

  options.validation = 0;
  model = line_through_zero(1);
  EXPECT_EQ(train(model, data, options).kept_epoch, 4);
  EXPECT_EQ(evaluate(load_model(out), data).value, 16);
}

TEST_F(TrainTest, PatienceEndsARunThatStopsImproving) {
  const Dataset data = points({1, 1, 1, 1}, {0, 0, 0, 0});
  TrainOptions options{
      .epochs = 9, .optimizer = OptimizerKind::sgd, .learning_rate = 1.5, .validation = 0.5, .patience = 2};
  Model model = line_through_zero(1);
  const TrainingResult result = train(model, data, options);
  EXPECT_TRUE(result.stopped_early);
  EXPECT_EQ(result.epochs, 3);
  EXPECT_THAT(weights_of(model).at("0.weight"), ElementsAre(-2));

  options.learning_rate = 0.1;
  EXPECT_EQ(train(model, data, options).epochs, 9);
  options.validation = 0;
  EXPECT_THAT(error_from([&] { train(model, data, options); }), HasSubstr("no rows are held out"));
}

// Far below its target, the mean absolute error's gradient is −1, so each step adds the learning rate to the weight.
TEST_F(TrainTest, SchedulesSetTheRateOfEachStep) {
  const auto rates_of = [](std::optional<Schedule> schedule, float target = 1e6F) {
    Model model(graph_from_layers("dense:1:bias=false", {1}), {.loss = Loss::mae},
                {{"0.weight", Tensor::zeros({1, 1})}});
    std::vector<float> rates;
    float before = 0;
    const auto look = [&](const EpochReport&) {
      const float weight = weights_of(model).at("0.weight")[0];
      rates.push_back(std::abs(weight - std::exchange(before, weight)));
    };
    train(model, points({1, 1}, {target, target}),
          {.epochs = 20, .optimizer = OptimizerKind::sgd, .learning_rate = 1, .schedule = schedule, .validation = 0.5},
          {.on_epoch = look});
    return std::vector{rates[0], rates[5], rates[10], rates[19]};
  };
  const auto near = [](const std::vector<float>& rates) { return Pointwise(FloatNear(1e-3), rates); };
  EXPECT_THAT(rates_of({}), near({1, 1, 1, 1}));
  EXPECT_THAT(rates_of(Schedule::linear), near({0.5, 14.5 / 19, 0.5, 0.5 / 19}));
  EXPECT_THAT(rates_of(Schedule::cosine), near({0.5, 0.8679, 0.5, 0.0017}));
  EXPECT_THAT(rates_of(Schedule::step), near({1, 1, 0.1, 0.01}));
  EXPECT_THAT(rates_of(Schedule::plateau), near({1, 1, 1, 1}));
  // The weight swings between 1 and 0 until the rate is halved after epoch 4, and then it lands on the target.
  EXPECT_THAT(rates_of(Schedule::plateau, 0.5), near({1, 0, 0, 0}));
}

TEST_F(TrainTest, ClippingScalesAllGradientsAlike) {
  for (const auto& [clip, share] : {std::pair{1., 0.1F}, {100., 1.F}}) {
    Model model(graph_from_layers("dense:1", {1}), {},
                {{"0.weight", Tensor::zeros({1, 1})}, {"0.bias", Tensor::zeros({1})}});
    // The gradients are −6 and −8.
    train(model, points({0.75}, {4}), {.epochs = 1, .optimizer = OptimizerKind::sgd, .learning_rate = 1, .clip = clip});
    EXPECT_NEAR(weights_of(model).at("0.weight")[0], 6 * share, 1e-5);
    EXPECT_NEAR(weights_of(model).at("0.bias")[0], 8 * share, 1e-5);
  }
}

// With inputs that tell nothing, the best answer is each class's share of the weight.
TEST_F(TrainTest, ClassWeightsSetWhatEachClassCountsFor) {
  const Dataset data{.inputs = Tensor::zeros({4, 1}),
                     .targets = Tensor::from_values<Index>({0, 0, 0, 1}, {4}),
                     .classes = {"common", "rare"}};
  const auto chance_of_rare = [&](const char* layers, const ClassWeights& weights) {
    Model model = new_model(layers, data);
    train(
        model, data,
        {.epochs = 80, .optimizer = OptimizerKind::sgd, .learning_rate = 1, .class_weights = weights, .validation = 0});
    return model.predict(data.inputs).to_vector().back();
  };
  for (const char* layers : {"dense:2", "dense:1"}) {
    EXPECT_NEAR(chance_of_rare(layers, {}), 0.25, 1e-3);
    EXPECT_NEAR(chance_of_rare(layers, {.balanced = true}), 0.5, 1e-3);
    EXPECT_NEAR(chance_of_rare(layers, {.by_name = {{"rare", 9}}}), 0.75, 1e-3);
  }
  EXPECT_THAT(error_from([&] { chance_of_rare("dense:2", {.by_name = {{"odd", 2}}}); }), HasSubstr("common, rare"));
  Model line = line_through_zero(1);
  EXPECT_THAT(error_from([&] { train(line, points({1}, {1}), {.class_weights = {.balanced = true}}); }),
              HasSubstr("need one class for each row"));
}

TEST_F(TrainTest, EachClassHasItsPrecisionAndRecall) {
  // It answers 1 to positive inputs, and else 0.
  const Model model(graph_from_layers("dense:3:bias=false", {1}), {.loss = Loss::cross_entropy},
                    {{"0.weight", Tensor::from_vector({-1, 1, 0}, {3, 1})}});
  const Score score = evaluate(model, {.inputs = Tensor::from_vector({-1, 1, 1, 1, -1, 1}, {6}),
                                       .targets = Tensor::from_values<Index>({0, 0, 1, 1, 1, 2}, {6})});
  ASSERT_EQ(score.classes.size(), 3);
  EXPECT_EQ(score.classes[0].precision(), 1 / 2.);
  EXPECT_EQ(score.classes[1].precision(), 2 / 4.);
  EXPECT_EQ(score.classes[1].recall(), 2 / 3.);
  EXPECT_EQ(score.classes[2].precision(), std::nullopt);
  EXPECT_EQ(score.classes[2].recall(), 0);
  EXPECT_EQ(score.baseline, 3 / 6.);
}

TEST_F(TrainTest, ARunThatIsBrokenOffAtEveryStepEndsWithTheSameBits) {
  const Dataset data = classification(40);
  const auto fresh_model = [&] { return new_model("dense:8 batchnorm relu dropout:0.3 dense:3", data); };
  const TrainOptions options{.epochs = 30,
                             .batch = 8,
                             .learning_rate = 0.3,
                             .schedule = Schedule::plateau,
                             .validation = 0.25,
                             .patience = 5,
                             .out = out,
                             .resume = true};
  Model model = fresh_model();
  const TrainingResult unbroken = train_and_record(model, data, options);
  ASSERT_TRUE(unbroken.stopped_early);
  const std::string expected = bytes_of(out);
  std::filesystem::remove(out);

  std::size_t epochs = 0;
  const TrainingObserver observer{
      .on_epoch = [&](const EpochReport& report) { EXPECT_EQ(report.loss, reports.at(epochs++).loss); },
      .should_interrupt = [] { return true; }};
  for (Index step = 0; step < 4 * unbroken.epochs; ++step) {
    model = fresh_model();
    ASSERT_THROW(train(model, data, options, observer), Interrupted);
  }
  EXPECT_EQ(weights_of(load_model(checkpoint)), weights_of(model));

  Dataset other{.inputs = data.inputs.clone(), .targets = data.targets};
  other.inputs.mutable_data<float>().back() += 1;
  model = fresh_model();
  EXPECT_THAT(error_from([&] { train(model, other, options); }), HasSubstr("another run: the data differs."));
  const TrainingResult resumed = train(model, data, options, observer);
  EXPECT_EQ(resumed.kept_epoch, unbroken.kept_epoch);
  EXPECT_EQ(resumed.validation->loss, unbroken.validation->loss);
  EXPECT_TRUE(bytes_of(out) == expected);
}

TEST_F(TrainTest, FlipsAndShiftsGoOnAfterABreakAsIfThereWereNone) {
  seed(3);
  const Dataset data{.inputs = Tensor::random_normal(0, 1, {12, 1, 4, 4}),
                     .targets = (Tensor::arange(12, DType::int64) > 5).to(DType::int64)};
  const auto fresh_model = [&](bool flip) { return new_model("flatten dense:1", data, {.flip = flip, .shift = 1}); };
  const TrainOptions options{.epochs = 3, .batch = 4, .validation = 0, .out = out, .resume = true};
  Model unflipped = fresh_model(false), unbroken = fresh_model(true);
  train(unflipped, data, options);
  train(unbroken, data, options);
  EXPECT_NE(weights_of(unflipped), weights_of(unbroken));
  for (int step = 0; step < 5; ++step) {
    Model model = fresh_model(true);
    ASSERT_THROW(train(model, data, options, {.should_interrupt = [] { return true; }}), Interrupted);
  }
  Model resumed = fresh_model(true);
  train(resumed, data, options);
  EXPECT_EQ(weights_of(resumed), weights_of(unbroken));
}

TEST_F(TrainTest, ArraysWithRowsOnBothSidesOfTheSplitGetAWarning) {
  for (const bool repeats : {false, true}) {
    Dataset data = classification(40);
    if (repeats) data.targets = argmax(data.inputs = (data.inputs > 0).to(DType::float32));
    Model model = new_model("dense:3", data);
    std::string notes;
    train(model, data, {.epochs = 0}, {.on_note = [&](const std::string& note) { notes += note; }});
    EXPECT_EQ(notes.find("duplicates of training rows") != std::string::npos, repeats);
  }
}

TEST_F(TrainTest, AWholeCheckpointStandsFromTheFirstEpochUntilSuccess) {
  const Dataset data = classification(30);
  Model model = new_model("dense:3", data);
  const auto look = [&](const EpochReport& report) {
    EXPECT_FALSE(exists(out));
    if (report.epoch == 1) {
      EXPECT_EQ(weights_of(load_model(checkpoint)), weights_of(model));
    }
  };
  train(model, data, {.epochs = 2, .out = out}, {.on_epoch = look});
  EXPECT_THAT(std::vector<std::filesystem::path>(std::filesystem::directory_iterator(folder), {}), ElementsAre(out));
}

TEST_F(TrainTest, AnUnwritableOutputIsFoundBeforeTraining) {
  Model model = line_through_zero(1);
  EXPECT_THAT(error_from([&] { train_and_record(model, points({1}, {0}), {.out = folder / "absent/model"}); }),
              HasSubstr("absent"));
  EXPECT_THAT(weights_of(model).at("0.weight"), ElementsAre(1));
}

TEST_F(TrainTest, TheSeedDecidesEveryBit) {
  const Dataset data = classification(700);
  const auto file_for = [&](std::uint64_t number) {
    const DeviceScope on_device(Device::cpu(Threads::count(2)));
    Model model = new_model("dense:200 relu dropout:0.2 dense:3", data, {.seed = number});
    train(model, data, {.epochs = 2, .batch = 300, .seed = number, .out = out});
    return bytes_of(out);
  };
  EXPECT_TRUE(file_for(1) == file_for(1));
  EXPECT_FALSE(file_for(1) == file_for(2));
}

TEST_F(TrainTest, AModelGoesOnFromItsWeightsInAnotherType) {
  const Dataset data = points({1, 2}, {0.1F, 0.2F});
  const Model model = continued_model(line_through_zero(3), data, {.dtype = DType::float64});
  const Tensor answer = model.predict(Tensor::from_scalar(0.1, {1}, DType::float64));
  EXPECT_THAT(answer.data<double>(), ElementsAre(DoubleNear(0.3, 1e-15)));
}

}  // namespace
}  // namespace weft
