#include <algorithm>
#include <cmath>
#include <cstring>

#include "cli/command_test.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST_F(CommandTest, TrainPrintsAnObjectPerEpochAndThenASummary) {
  const auto records = succeed(train_small + "--json").records();
  ASSERT_EQ(records.size(), 4);
  for (int epoch = 0; epoch < 3; ++epoch) {
    EXPECT_EQ(records[epoch].at("epoch"), epoch + 1);
    EXPECT_GT(records[epoch].at("seconds"), 0);
  }
  EXPECT_LT(records[2].at("loss"), records[0].at("loss"));
  EXPECT_FALSE(records[3].contains("epoch"));
  EXPECT_EQ(records[3].at("validation"), records.at(records[3].at("saved_epoch").get<int>() - 1).at("validation"));
}

TEST_F(CommandTest, TrainSaysHowItSplitAndWhenTheModelIsNoGood) {
  EXPECT_THAT(succeed(train_small).messages,
              testing::AllOf(HasSubstr("20 are held out for validation, at random within each class"),
                             HasSubstr("always answering the commonest class"), testing::Not(HasSubstr("no better"))));
  write_npy(folder / "zeros.npy", Tensor::zeros({200}, DType::int64));
  EXPECT_THAT(succeed("weft train --data x.npy --target zeros.npy --layers dense:2 --epochs 1 --out z.safetensors && "
                      "weft test z.safetensors --data x.npy --target zeros.npy")
                  .out,
              HasSubstr("gives 100.00%: the model is no better"));
  const std::string earlier = bytes_of(folder / "m.safetensors");
  expect_failure(train + "--layers 'dense:8 dense:8 dense:3' --optimizer sgd --lr 1e30", 1, "training stopped");
  EXPECT_TRUE(bytes_of(folder / "m.safetensors") == earlier);
}

TEST_F(CommandTest, TestAndPredictAgree) {
  EXPECT_EQ(succeed(train_small).out, "");
  const auto score = succeed("weft test m.safetensors --data x.npy --target y.npy --json").records().at(0);
  succeed("weft predict m.safetensors --data x.npy --out p.npy");
  std::istringstream csv(succeed("weft predict m.safetensors --data x.npy").out);
  const Tensor answers = read_npy(folder / "p.npy");
  const std::vector<int> labels = read_npy(folder / "y.npy").to_vector<int>();

  std::string header;
  csv >> header;
  EXPECT_EQ(header, "prediction,probability_0,probability_1,probability_2");
  double right = 0;
  double loss = 0;
  for (int row = 0; row < 200; ++row) {
    int label = 0;
    csv >> label;
    right += label == labels[row];
    loss -= std::log(answers[{row, labels[row]}]);
    for (int column = 0; column < 3; ++column) {
      float probability = 0;
      csv.ignore() >> probability;
      ASSERT_EQ(probability, (answers[{row, column}]));
    }
  }
  EXPECT_EQ(score.at("rows"), 200);
  EXPECT_NEAR(score.at("accuracy"), right / 200, 1e-12);
  EXPECT_NEAR(score.at("loss"), loss / 200, 1e-5);
  const auto commonest =
      std::max({std::ranges::count(labels, 0), std::ranges::count(labels, 1), std::ranges::count(labels, 2)});
  EXPECT_NEAR(score.at("baseline"), commonest / 200.0, 1e-12);
  double found = 0;
  for (const auto& each : score.at("classes")) found += each.at("recall").get<double>() * each.at("rows").get<double>();
  EXPECT_NEAR(found, right, 1e-9);
}

TEST_F(CommandTest, LayersAreShorthandForADesign) {
  succeed(train_small + "&& weft inspect m.safetensors --design > D.WEFT && mv m.safetensors layers.safetensors");
  succeed(train + "D.WEFT --epochs 3 --batch 8 --lr 0.02");
  EXPECT_TRUE(bytes_of(folder / "m.safetensors") == bytes_of(folder / "layers.safetensors"));
}

TEST_F(CommandTest, InspectDescribesModelsAndArrays) {
  succeed(train_small);
  EXPECT_THAT(succeed("weft inspect m.safetensors").out,
              AllOf(HasSubstr("parameters: 115"), HasSubstr("cross-entropy")));
  EXPECT_EQ(succeed("weft inspect x.npy").out, "float32 array of the shape [200, 3]\n");
  EXPECT_THAT(succeed("weft ops").out, HasSubstr("Conv"));
}

TEST_F(CommandTest, BadInputExitsWithOneAndItsCause) {
  succeed(train_small + "&& head -c -5 m.safetensors > cut.safetensors && head -c -5 x.npy > cut.npy");
  const std::string earlier = bytes_of(folder / "m.safetensors");
  expect_failure("weft predict cut.safetensors --data x.npy", 1, "truncated");
  expect_failure("weft predict m.safetensors --data cut.npy", 1, "truncated");
  expect_failure(train + "--layers 'dense:4 wobble dense:3'", 1, "wobble");
  expect_failure(train + "--layers dense:2", 1, "the label 2 is outside the classes");
  expect_failure(train + "--layers dense:99999999999", 1, "99999999999");
  expect_failure(train + "--device abacus", 1, "abacus");
  expect_failure("weft test m.safetensors --data x.npy", 1, "--target");
  expect_failure(train + "--layers 'dense:9 dense:1' --loss mse --optimizer sgd --lr 1e6", 1,
                 "m.checkpoint.safetensors");
  EXPECT_TRUE(bytes_of(folder / "m.safetensors") == earlier);
}

TEST_F(CommandTest, BadUsageExitsWithTwo) {
  expect_failure("weft", 2, "train");
  expect_failure("weft trian", 2, "trian");
  expect_failure("weft train --data mnist", 2, "--out");
  expect_failure(train + "d.weft --layers relu", 2, "--layers");
  for (const char* option : {"--batch 0", "--epochs -1", "--validation 1", "--lr nan", "--seed -1", "--loss hinge",
                             "--optimizer lion", "--dtype int8", "--threads many", "--layer-lr 0.1", "--clip 0",
                             "--patience 0", "--schedule wavy", "--class-weights even"}) {
    expect_failure(train + option, 2, std::strchr(option, ' ') + 1);
  }
  EXPECT_THAT(succeed("weft train --help").out, HasSubstr("Examples"));
}

TEST_F(CommandTest, AnOutputNeverReplacesAnInput) {
  succeed(train_small + "&& ln -s x.npy link.npy");
  expect_failure("weft predict m.safetensors --data x.npy --out link.npy", 1, "destroy");
  expect_failure("weft predict m.safetensors --data x.npy --out ./m.safetensors", 1, "destroy");
  expect_failure("weft train --data x.npy --target y.npy --out y.npy", 1, "destroy");
  succeed(train + "m.safetensors --epochs 1 --freeze 0 --layer-lr 2=0.1");
}

TEST_F(CommandTest, AnOutputIsNeverNamedAsAnotherFormat) {
  succeed(train_small + "&& cp m.safetensors other.safetensors");
  expect_failure("weft train --data x.npy --target y.npy --out m.onnx", 1, "writes .safetensors");
  expect_failure("weft predict m.safetensors --data x.npy --out other.safetensors", 1, "writes .csv or .npy");
  succeed("weft predict other.safetensors --data x.npy --out answers.txt");
}

TEST_F(CommandTest, OutputThatDoesNotArriveIsAnError) {
  succeed(train_small);
  expect_failure("weft predict m.safetensors --data x.npy > /dev/full", 1, "No space left");
  write_npy(folder / "many.npy", Tensor::zeros({100000, 3}));
  EXPECT_THAT(run("{ weft predict m.safetensors --data many.npy; echo status $? >&2; } | true").messages,
              AllOf(HasSubstr("Broken pipe"), HasSubstr("status 1")));
}

// The limit on a file's size stands in for a full disk.
TEST_F(CommandTest, AFailedSaveLeavesEarlierFilesWhole) {
  succeed(train_small + "&& cp m.safetensors m.checkpoint.safetensors");
  const std::string earlier = bytes_of(folder / "m.safetensors");
  for (const char* epochs : {"0", "1"}) {
    expect_failure("ulimit -f 16; " + train + "--layers 'dense:4000 dense:3' --epochs " + epochs, 1, "too large");
    EXPECT_TRUE(bytes_of(folder / "m.safetensors") == earlier);
    EXPECT_TRUE(bytes_of(folder / "m.checkpoint.safetensors") == earlier);
  }
}

TEST_F(CommandTest, OneEpochOfMnistLearnsDigits) {
  succeed("weft train --data mnist --layers 'conv:8:5:stride=2 relu flatten dense:10' --epochs 1 --out m.safetensors");
  const auto score = succeed("weft test m.safetensors --data mnist --json").records().at(0);
  EXPECT_EQ(score.at("rows"), 10000);
  EXPECT_GT(score.at("accuracy"), 0.93);
  // The commonest training digit is 1, of which the test set has 1,135.
  EXPECT_NEAR(score.at("baseline"), 0.1135, 1e-12);

  const auto images = std::filesystem::path(WEFT_PROGRAM).parent_path() / "../share/weft/mnist/t10k-images-idx3-ubyte";
  const std::string named = succeed("weft predict m.safetensors --data mnist").out;
  EXPECT_THAT(named.substr(named.find('\n'), 9), StartsWith("\n7,"));
  EXPECT_TRUE(succeed("weft predict m.safetensors --data '" + images.string() + "'").out == named);
}

}  // namespace
}  // namespace weft
