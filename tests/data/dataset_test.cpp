#include <cmath>
#include <map>

#include "data/split.h"
#include "io/file_test.h"
#include "weft/io/npy.h"

namespace weft {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class DatasetTest : public FileTest {
 protected:
  static Examples examples_with(const Tensor& targets, Loss loss, Index outputs,
                                const Tensor& inputs = Tensor::zeros({3, 2})) {
    const Model model(graph_from_layers("dense:" + std::to_string(outputs), {2}), {.loss = loss});
    return examples_for(model, {.inputs = inputs, .targets = targets, .inputs_name = "x.npy", .targets_name = "y.npy"});
  }

  static std::string error_with(const std::vector<float>& targets, const Shape& shape, Loss loss, Index outputs) {
    return error_from([&] { examples_with(Tensor::from_vector(targets, shape), loss, outputs); });
  }

  static Examples labelled(const std::vector<Index>& labels) {
    return {Tensor::zeros({labels.size(), 1}), Tensor::from_values(labels, {labels.size()}), true};
  }
};

TEST_F(DatasetTest, IdxImagesGetAChannelAndStayBytes) {
  const Dataset data = load_dataset(file_with("\0\0\x08\x03\0\0\0\x01\0\0\0\x02\0\0\0\x02\x00\x01\x02\xff"s));
  EXPECT_EQ(data.inputs.shape(), (Shape{1, 1, 2, 2}));
  EXPECT_EQ(data.inputs.dtype(), DType::uint8);
  EXPECT_THAT(data.inputs.to_vector(), ElementsAre(0, 1, 2, 255));
  EXPECT_EQ(data.scale, 1);
}

TEST_F(DatasetTest, NumPyArraysKeepTheirShape) {
  write_npy(folder / "x.npy", Tensor::zeros({4, 2, 9}, DType::uint8));
  EXPECT_EQ(load_dataset(folder / "x.npy").inputs.shape(), (Shape{4, 2, 9}));
}

TEST_F(DatasetTest, FashionMnistHasItsPublishedTestPart) {
  const Dataset data = load_dataset("fashion-mnist", {}, DataPart::test);
  EXPECT_EQ(data.inputs.shape(), (Shape{10000, 1, 28, 28}));
  EXPECT_THAT(data.targets.slice(0, 0, 5).to_vector(), ElementsAre(9, 2, 1, 1, 6));
  EXPECT_EQ(data.classes.at(9), "Ankle boot");
}

TEST_F(DatasetTest, SaysWhatOtherSourcesAre) {
  std::ofstream(folder / "sales.csv") << "a,b\n1,2.5\n";
  EXPECT_EQ(load_dataset(folder / "sales.csv", "b").targets.item(), 2.5);
  EXPECT_THAT(error_from([&] { load_dataset(folder); }), HasSubstr("must hold a folder"));
  EXPECT_THAT(error_from([] { load_dataset("mnsit"); }), AllOf(HasSubstr("mnsit"), HasSubstr("mnist")));
}

TEST_F(DatasetTest, WholeFloatsServeAsLabels) {
  const Examples examples = examples_with(Tensor::from_vector({2, 0, 1}, {3, 1}), Loss::cross_entropy, 3);
  EXPECT_EQ(examples.targets.shape(), Shape{3});
  EXPECT_THAT(examples.targets.data<Index>(), ElementsAre(2, 0, 1));
}

TEST_F(DatasetTest, ABadTargetNamesItsFileAndRow) {
  for (const float label : {3.F, -1.F, 0.5F, NAN}) {
    EXPECT_THAT(error_with({0, label, 2}, {3}, Loss::cross_entropy, 3),
                AllOf(HasSubstr("y.npy, row 1"), HasSubstr("0 to 2")));
  }
  EXPECT_THAT(error_with({0, 1, 2}, {3}, Loss::binary_cross_entropy, 1), HasSubstr("y.npy, row 2"));
  EXPECT_THAT(error_with({1, 0, 1, 1, 0, 1}, {3, 2}, Loss::cross_entropy, 2), HasSubstr("y.npy, row 1"));
  EXPECT_THAT(error_with({INFINITY, 1, 2}, {3}, Loss::mse, 1), HasSubstr("y.npy, row 0"));
}

TEST_F(DatasetTest, ANonFiniteInputNamesItsRowInALongFile) {
  Tensor inputs = Tensor::zeros({50000, 2});
  inputs.mutable_data<float>()[(2 * 43210) + 1] = NAN;
  EXPECT_THAT(error_from([&] { examples_with(Tensor::zeros({50000}), Loss::mse, 1, inputs); }),
              HasSubstr("x.npy, row 43210"));
}

TEST_F(DatasetTest, TargetsThatDoNotMatchAreRefused) {
  EXPECT_THAT(error_with({0, 1}, {2}, Loss::mse, 1), AllOf(HasSubstr("3 rows in x.npy"), HasSubstr("[2] in y.npy")));
  EXPECT_THAT(error_with({0, 1, 2}, {3}, Loss::mse, 3), AllOf(HasSubstr("[3]"), HasSubstr("[3, 3]")));
}

TEST_F(DatasetTest, ASplitOfSortedRowsTakesAShareOfEachClass) {
  std::vector<Index> labels(100, 0);
  labels.resize(130, 1);
  labels.resize(140, 2);
  const auto split_with = [&](std::uint64_t seed) {
    Shuffler shuffler(seed);
    return split_rows(labelled(labels), Loss::cross_entropy, 0.2, shuffler);
  };
  const RowSplit split = split_with(1);
  std::vector<int> held(3);
  for (const std::uint32_t row : split.validation) ++held[labels[row]];
  EXPECT_THAT(held, ElementsAre(20, 6, 2));

  Rows both = split.training;
  both.insert(both.end(), split.validation.begin(), split.validation.end());
  std::ranges::sort(both);
  EXPECT_EQ(both, all_rows(labelled(labels)));
  EXPECT_EQ(split_with(1).validation, split.validation);
  EXPECT_NE(split_with(2).validation, split.validation);
}

TEST_F(DatasetTest, ASplitLeavesEveryClassARowToTrainOn) {
  Shuffler shuffler(0);
  EXPECT_THAT(split_rows(labelled({0, 0, 0, 1}), Loss::cross_entropy, 0.9, shuffler).training, testing::Contains(3));
}

TEST(Shuffler, FollowsSplitMix64sReferenceSequence) {
  Shuffler shuffler(1234567);
  EXPECT_EQ(shuffler.next(), 6457827717110365317U);
  EXPECT_EQ(shuffler.next(), 3203168211198807973U);
}

TEST(Shuffler, GivesEveryOrderEquallyOften) {
  Shuffler shuffler(5);
  std::map<Rows, int> counts;
  for (int turn = 0; turn < 24000; ++turn) {
    Rows rows{0, 1, 2, 3};
    shuffler.shuffle(rows);
    ++counts[rows];
  }
  EXPECT_EQ(counts.size(), 24);
  // Five standard deviations.
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 1000, 155);
}

}  // namespace
}  // namespace weft
