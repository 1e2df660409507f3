#include <cmath>
#include <locale>

#include "core/fail.h"
#include "io/file_test.h"
#include "weft/data/predictions.h"
#include "weft/data/preview.h"
#include "weft/model/answers.h"
#include "weft/random.h"
#include "weft/train/new_model.h"
#include "weft/train/train.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

std::string lines(std::string header, int count, const std::function<std::string(int)>& line) {
  for (int row = 0; row < count; ++row) header += '\n' + line(row);
  return header + '\n';
}

std::vector<double> noise(Index count, std::uint64_t number = 1) {
  seed(number);
  return Tensor::random_normal(0, 1, {count}).to_vector<double>();
}

std::string day(int number) {
  return Series{.clock = Series::Clock::date, .times = {(18'262.0 + number) * 86'400e6}}.time_of(0);
}

std::vector<double> weight_of(const Model& model, const std::string& name) {
  const State state = model.network().state();
  return std::ranges::find(state, name, &NamedTensor::name)->tensor.to_vector<double>();
}

std::vector<std::string> features_of(const Dataset& data) {
  std::vector<std::string> names;
  for (const Feature& feature : data.schema->features) names.push_back(feature.name);
  return names;
}

class TablesTest : public FileTest {
 protected:
  Dataset load(const std::string& text, DataOptions options) {
    options.on_note = hear;
    return load_data(file_with(text), options);
  }
  std::string refusal(const std::string& text, const DataOptions& options) {
    return error_from([&] { load(text, options); });
  }
  /// By way of a file, so that nothing but the model carries over.
  Model trained(const Dataset& data, const std::string& layers, TrainOptions options) {
    Model model = new_model(layers.empty() ? default_layers(data) : layers, data);
    options.out = folder / "model.safetensors";
    result =
        train(model, data, options, {.on_start = [&](const TrainingSetup& given) { setup = given; }, .on_note = hear});
    return load_model(options.out);
  }
  std::vector<double> answers(const Model& model, const std::string& text) {
    return predict(model, load(text, {.model = model, .needs_targets = false})).to_vector<double>();
  }
  std::string printed(const Model& model, const std::string& text) {
    std::string csv;
    format_answers(model.task(), predict(model, load(text, {.model = model, .needs_targets = false})),
                   [&](std::string_view piece) { csv += piece; });
    return csv;
  }

  /// revenue = 5000 + 2 · area, and 300 more in the north.
  const std::string sales = lines("order_id,area,region,revenue", 200, [](int row) {
    const int area = 1000 + (row * 37 % 211);
    return fmt::format("{},{},{},{}", 7000 + row, area, row % 3 == 0 ? "north" : "south",
                       5000 + (2 * area) + (row % 3 == 0 ? 300 : 0));
  });
  std::string notes;
  std::function<void(const std::string&)> hear = [this](const std::string& note) { notes += note + '\n'; };
  TrainingSetup setup;
  TrainingResult result;
};

TEST_F(TablesTest, PreprocessingTravelsWithTheModelAndColumnsMatchByName) {
  const Model model = trained(load(sales, {.target = "Revenue"}), "dense:1", {.epochs = 150, .learning_rate = 0.03});
  EXPECT_THAT(notes, HasSubstr("\"order_id\" is left out: it is an identifier"));
  const std::vector<double> truth{7500, 7100};
  EXPECT_THAT(answers(model, "REGION,other,Area\nnorth,x,1100\nSouth,y,1050\n"), Pointwise(DoubleNear(2), truth));
  EXPECT_THAT(model.predict(Tensor::from_vector({1100, 0, 1050, 1}, {2, 2})).to_vector<double>(),
              Pointwise(DoubleNear(2), truth));
  EXPECT_THAT(refusal("region,size\nnorth,1\n", {.model = model}), HasSubstr("no column \"area\""));
  EXPECT_THAT(
      error_from([&] { evaluate(model, load("area,region,revenue\n1,south,2\n3,west,4.5\n", {.target = "revenue"})); }),
      HasSubstr("other columns"));
}

TEST_F(TablesTest, ADesignTakenFromAModelIsFittedAfresh) {
  const Dataset data = load(sales, {.target = "revenue"});
  const Model first = new_model("standardize dense:4 relu dense:1 unstandardize", data);
  const Model second = new_model(first.graph(), data);
  EXPECT_EQ(second.graph().nodes.size(), 5);
  EXPECT_EQ(second.parameter_count(), (3 * 4) + 4 + 4 + 1);
  EXPECT_THAT(error_from([&] { new_model("dense:3", data); }), HasSubstr("dense:1"));
}

TEST_F(TablesTest, ARowOfTotalsIsLeftOut) {
  const std::string clean =
      lines("date,x,y", 20, [](int row) { return fmt::format("{},{},{}", day(row), row % 4, row + 0.25); });
  const Dataset expected = load(clean, {.target = "y"});
  for (const char* totals : {"Total,30,195\n", "Summe,,195.1\n", "\n,1.5,195\n"}) {
    notes.clear();
    const Dataset data = load(clean + totals, {.target = "y"});
    EXPECT_EQ(data.inputs.to_vector(), expected.inputs.to_vector()) << totals;
    EXPECT_EQ(data.targets.to_vector(), expected.targets.to_vector()) << totals;
    EXPECT_THAT(notes, HasSubstr("is left out: it holds the totals"));
  }
  EXPECT_THAT(refusal(clean + "Total,30,195\nMean,1.5,9.75\n", {.target = "y"}), HasSubstr("line 22 holds the totals"));
}

TEST_F(TablesTest, ANoteBelowTheRowsIsNamedAndNotTakenForUnits) {
  const std::string rows = lines("x,y", 200, [](int row) { return fmt::format("{}.5,{}", row, row % 7); });
  EXPECT_THAT(refusal(rows + "Source: a survey,\n", {.target = "y"}), HasSubstr("line 202"));
  EXPECT_THAT(notes, Not(HasSubstr("units")));
}

TEST_F(TablesTest, ALastRowThatOnlyResemblesTotalsStays) {
  const auto doubling = [](int row) { return fmt::format("{},{}", 1 << row, 3 << row); };
  EXPECT_EQ(load(lines("x,y", 20, doubling), {.target = "y"}).targets.size(0), 20);
  const std::string counts =
      lines("a,b,y", 20, [](int row) { return fmt::format("{},{},{}", row % 4 == 0 ? 1 : 0, row % 3, row); });
  EXPECT_EQ(load(counts + "5,0,7\n", {.target = "y"}).targets.size(0), 21);
  EXPECT_EQ(load(counts + "50,100,900\n", {.target = "y"}).targets.size(0), 21);
}

TEST_F(TablesTest, OnlyTrainingRowsAreFitted) {
  const auto cell = [](int row) { return row * row; };
  const Dataset data =
      load(lines("x,shop,y", 20, [&](int row) { return fmt::format("{},s{:02},{}", cell(row), row, 0.5 * row); }),
           {.target = "y", .features = {"x", "shop"}});
  const Model model = trained(data, "dense:1", {.epochs = 0, .validation = 0.25});
  double total = 0;
  std::vector<double> seen(20, 1);
  for (const std::uint32_t row : setup.held_out) seen[row] = 0;
  for (int row = 0; row < 20; ++row) total += seen[static_cast<std::size_t>(row)] * cell(row);
  EXPECT_NEAR(weight_of(model, "columns.mean")[0], total / 15, 1e-4);
  EXPECT_EQ(weight_of(model, "columns.seen"), seen);
  EXPECT_THAT(notes, Not(HasSubstr("duplicates")));

  trained(load(lines("x,y", 40, [](int row) { return fmt::format("{0}.5,{0}.25", row % 2); }), {.target = "y"}),
          "dense:1", {.epochs = 0});
  EXPECT_THAT(notes, HasSubstr("duplicates of training rows are 4 of the 4 validation rows"));
}

TEST_F(TablesTest, ASortedTableIsSplitWithinEachClass) {
  trained(load(lines("x,kind", 100, [](int row) { return fmt::format("{}.5,{}", row, row < 80 ? "common" : "rare"); }),
               {.target = "kind"}),
          "", {.epochs = 0});
  EXPECT_TRUE(setup.stratified);
  EXPECT_EQ(setup.held_out.size(), 10);
  EXPECT_EQ(std::ranges::count_if(setup.held_out, [](std::uint32_t row) { return row >= 80; }), 2);
}

TEST_F(TablesTest, ClassesAreMappedByName) {
  const std::vector<std::string> names{"10", "2", "007"};
  const std::string text = lines(
      "x,y", 60, [&](int row) { return fmt::format("{}.5,{}", row % 3, names[static_cast<std::size_t>(row % 3)]); });
  const Model model = trained(load(text, {.target = "y", .loss = Loss::cross_entropy}), "dense:3",
                              {.epochs = 60, .learning_rate = 0.1});
  EXPECT_THAT(model.task().classes, ElementsAre("2", "007", "10"));
  EXPECT_EQ(evaluate(model, load("y,x\n10,0.5\n007,2.5\n", {.model = model})).value, 1);
  EXPECT_THAT(refusal("x,y\n0.5,10\n1.5,3\n", {.model = model}),
              AllOf(HasSubstr("line 3"), HasSubstr("\"3\" is an unknown label")));

  EXPECT_TRUE(load(text, {.target = "y"}).classes.empty());
  EXPECT_THAT(load("x,y\n1.5,1\n2.5,-1\n3.5,1\n", {.target = "y"}).classes, ElementsAre("-1", "1"));
}

TEST_F(TablesTest, BadCellsAreNamedAndGapsFollowTheRules) {
  EXPECT_THAT(refusal("a,b,y\n1,2,3\n4,5o,6\n7,8,9\n1,1,1\n", {.target = "y"}),
              HasSubstr("line 3, column 2 (\"b\"): \"5o\""));
  const Dataset data = load("a,fixed,town,y\n1,7,p,1.5\nNA,7,q,2\n5,7,p,3\n9,7,q,\n", {.target = "y"});
  EXPECT_EQ(data.inputs.size(0), 3);
  const Model model = trained(data, "dense:1", {.epochs = 0, .validation = 0});
  EXPECT_THAT(notes, AllOf(HasSubstr("1 row without a target is left out"), HasSubstr("ignored: \"fixed\"")));

  // The weights meet a, fixed, p, q and a's being missing. The targets' mean is 13/6, and their variance 7/18.
  const std::vector<double> weights = weight_of(model, "0.weight");
  const auto answer = [&](double sum) {
    return (13.0 / 6) + (std::sqrt(7.0 / 18) * (sum + weight_of(model, "0.bias")[0]));
  };
  EXPECT_THAT(answers(model, "a,fixed,town\n3,7,q\n3,1000,new\n,7,\n5,7,p\n1000000,7,\n"),
              Pointwise(DoubleNear(1e-5), {answer(weights[3]), answer(0), answer(weights[4]),
                                           answer(weights[0] + weights[2]), answer(6 * weights[0])}));
  EXPECT_THAT(notes, AllOf(HasSubstr("unseen categories, such as \"new\""), HasSubstr("2 cells far outside")));
  EXPECT_THAT(refusal("a,fixed,town\nmany,7,p\n", {.model = model, .needs_targets = false}),
              HasSubstr("line 2, column 1 (\"a\"): \"many\""));
}

TEST_F(TablesTest, SpellingsMergeAndUnitsAreNoticed) {
  const Dataset data = load(lines("sex,gene,depth,y", 60,
                                  [](int row) {
                                    return fmt::format("{},{},{} mm,{}.5",
                                                       row == 0       ? "Male"
                                                       : row % 2 == 0 ? "male"
                                                                      : "female",
                                                       row % 2 == 0 ? "AA" : "Aa", row, row);
                                  }),
                            {.target = "y"});
  EXPECT_THAT(data.schema->features[0].categories, ElementsAre("female", "male"));
  EXPECT_THAT(data.schema->features[1].categories, ElementsAre("AA", "Aa"));
  EXPECT_THAT(data.inputs.slice(0, 0, 2).to_vector(), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(notes, HasSubstr("told apart by their case: \"AA\", \"Aa\""));
  EXPECT_THAT(notes, HasSubstr("such as \"0 mm\" are amounts"));
}

TEST_F(TablesTest, ALabelOrCategoryThatIsRetypedStaysTheSame) {
  const auto table = [](const std::string& town, const std::string& answer) {
    return lines("town,answer", 12, [&](int row) {
      return row == 0 ? fmt::format("\"{}\",\"{}\"", town, answer) : row % 2 == 0 ? "Le Café,Y" : "Ulm,N";
    });
  };
  const Dataset plain = load(table("Le Café", "Y"), {.target = "answer"});
  const Model model = trained(plain, "dense:2", {.epochs = 0});
  for (const auto& [town, answer] : {std::pair{"LE CAFÉ", "y"},
                                     {"Le Café.", "Y."},
                                     {"Le  Café ", "Y "},
                                     {"Ｌｅ　Ｃａｆé。", "Ｙ"},
                                     {"Le\u00a0Cafe\u0301", "Y\u200b"}}) {
    SCOPED_TRACE(town);
    for (const DataOptions& options : {DataOptions{.target = "answer"}, {.model = model}}) {
      const Dataset data = load(table(town, answer), options);
      EXPECT_THAT(data.classes, ElementsAre("N", "Y"));
      EXPECT_THAT(data.schema->features[0].categories, ElementsAre("Le Café", "Ulm"));
      EXPECT_EQ(data.inputs.to_vector(), plain.inputs.to_vector());
      EXPECT_EQ(data.targets.to_vector(), plain.targets.to_vector());
    }
    EXPECT_EQ(model.predict({{"town", town}}).to_vector(), model.predict({{"town", "Le Café"}}).to_vector());
  }
  EXPECT_THAT(notes, HasSubstr("In \"answer\", these count as their commoner spellings: \"y\""));
  EXPECT_THAT(load(table("Le Cafe", "Y"), {.target = "answer"}).schema->features[0].categories, testing::SizeIs(3));
}

TEST_F(TablesTest, TheLocaleChangesNoNumber) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const auto run = [&] {
    return printed(trained(load("x;y\n1,5;2,25\n2,5;0,5\n", {.target = "y"}), "dense:1", {.epochs = 0}),
                   "x,z\n1.75,1\n");
  };
  const std::string plain = run();
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  EXPECT_EQ(run(), plain);
  std::locale::global(before);
  EXPECT_THAT(plain, testing::MatchesRegex("prediction\n-?[0-9]+\\.[0-9]+\n"));
  EXPECT_THAT(load("x;y\n1,5;2,25\n2,5;0,5\n", {.target = "y"}).targets.to_vector(), ElementsAre(2.25, 0.5));
}

TEST_F(TablesTest, NamesCannotStartFormulas) {
  std::string csv;
  format_answers({.loss = Loss::cross_entropy, .classes = {"=1+1", "-1", "a;@b"}},
                 Tensor::from_vector({1, 0, 0, 0, 1, 0, 0, 0, 1}, {3, 3}),
                 [&](std::string_view piece) { csv += piece; });
  EXPECT_THAT(csv, testing::EndsWith("\n'=1+1,1,0,0\n-1,0,1,0\na;'@b,0,0,1\n"));
}

TEST_F(TablesTest, AFileWithoutAHeaderMayLackItsTarget) {
  const Model model = trained(load("1.5,2,30\n2.5,4,10\n4.5,3,20\n", {.target = "1"}), "dense:1", {.epochs = 0});
  EXPECT_EQ(answers(model, "2.5,25\n3.5,15\n"), answers(model, "0,2.5,25\n0,3.5,15\n"));
  EXPECT_THAT(refusal("1,2,3,4\n5,6,7,8\n", {.model = model}), HasSubstr("positions among 3"));
}

TEST_F(TablesTest, DatesTeachTheWeekAndLargeNumbersKeepTheirDigits) {
  const Dataset weeks =
      load(lines("date,sold", 210, [](int row) { return fmt::format("{},{}", day(row), row % 7 < 2 ? 9.5 : 1); }),
           {.target = "sold"});
  trained(weeks, "", {.epochs = 40});
  EXPECT_LT(result.validation->value, 0.3 * *result.validation->baseline);

  const Dataset large = load("at,y\n100000000001,1.5\n100000000003,2\n", {.target = "y"});
  EXPECT_THAT(large.inputs.to_vector<double>(), ElementsAre(100000000001, 100000000003));
  EXPECT_EQ(new_model("dense:1", large).dtype(), DType::float64);
}

TEST_F(TablesTest, ThePreviewSaysWhatEachColumnWouldBe) {
  const TablePreview preview = preview_table(file_with(sales), {}, 2);
  EXPECT_EQ(preview.rows, 200);
  EXPECT_EQ(preview.columns[0].left_out, "an identifier");
  EXPECT_THAT(preview.columns[1].cells, ElementsAre("1000", "1037"));
  EXPECT_EQ(preview.columns[2].distinct, 2);
}

TEST_F(TablesTest, ASeriesIsCutByTimeWithAGap) {
  const std::string text =
      lines("date,y", 106, [](int row) { return fmt::format("{},{}", day(row), row < 75 ? row % 5 : 1000); });
  const Dataset data = load(text, {.target = "y", .window = 4, .horizon = 3});
  EXPECT_EQ(data.inputs.shape(), (Shape{100, 4, 1}));
  EXPECT_EQ(data.targets[{0}], 1);
  const Model model = trained(data, "dense:1", {.epochs = 0, .validation = 0.2});
  // Validation starts at row 80. The last window that trains has rows 70 to 73, and its target in row 76.
  EXPECT_TRUE(setup.by_time);
  EXPECT_EQ(setup.held_out.front(), 80);
  EXPECT_EQ(setup.training_rows, 71);
  EXPECT_LT(weight_of(model, "columns.high")[0], 6);

  // Windows share their rows.
  data.inputs.slice(0, 0, 1).slice(1, 3, 4).assign(Tensor::from_scalar(-7));
  EXPECT_EQ((data.inputs[{3, 0, 0}]), -7);
  EXPECT_THAT(refusal("y\n1\n2.5\n", {.target = "y", .window = 2}), HasSubstr("needs 3 rows"));
}

TEST_F(TablesTest, AWalkIsLearntByItsChangesAndFoundToTeachNothing) {
  std::vector<double> walk = noise(1200);
  for (double level = 500; double& step : walk) step = level += step + 0.2;
  const auto rows = [&](int first, int count, double shift) {
    return lines("date,price", count, [&](int row) {
      return fmt::format("{},{:.3f}", day(first + row), walk[static_cast<std::size_t>(first + row)] + shift);
    });
  };
  double squares = 0;
  for (std::size_t row = 1008; row < 1200; ++row) squares += std::pow(walk[row] - walk[row - 1], 2) / 192;

  for (const char* layers : {"", "lstm:4 dense:1"}) {
    const Model model = trained(load(rows(0, 1000, 0), {.target = "price", .window = 8}), layers, {.epochs = 8});
    EXPECT_FALSE(result.validation->beats_baseline());
    const Score score = evaluate(model, load(rows(1000, 200, 3000), {.model = model}));
    EXPECT_NEAR(*score.baseline, std::sqrt(squares), 1e-3);
    EXPECT_NEAR(score.value / *score.baseline, 1, 0.05);

    const Dataset ahead = load(rows(1000, 10, 0), {.model = model, .needs_targets = false});
    const std::vector<Prediction> points = predictions_of(model, ahead);
    ASSERT_EQ(points.size(), 3);
    EXPECT_NEAR(*points[1].actual, walk[1009], 1e-3);
    EXPECT_EQ(points[2].after, "2022-10-06");
    EXPECT_FALSE(points[2].actual);
  }
}

TEST_F(TablesTest, APatternBeatsTheLastValue) {
  const std::vector<double> errors = noise(600);
  trained(load(lines("y", 600,
                     [&](int row) {
                       return fmt::format("{:.3f}", (10 * std::sin(row)) + errors[static_cast<std::size_t>(row)]);
                     }),
               {.target = "y", .window = 8}),
          "", {.epochs = 20});
  EXPECT_TRUE(result.validation->beats_baseline());
  EXPECT_LT(result.validation->value, 2);
}

TEST_F(TablesTest, MetaTradersLayoutsGiveTheSameCloses) {
  const auto bars = [](const std::string& header, const char* format, bool newest_first = false) {
    return lines(header, 4,
                 [&](int row) { return fmt::format(fmt::runtime(format), newest_first ? 4 - row : row + 1); })
        .substr(header.empty() ? 1 : 0);
  };
  const std::string prices = "<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>";
  for (const std::string& text : {
           bars("<DATE>\t<TIME>\t" + prices, "2019.12.30\t0{0}:00:00\t1\t9\t1\t{0}.5\t7\t100000000000\t2"),
           bars("<DATE>\t" + prices, "2019.12.2{0}\t1\t9\t1\t{0}.5\t7\t0\t2", /*newest_first=*/true),
           bars("", "2019.12.30 0{0}:00:00,1,9,1,{0}.5,7,0"),
           bars("", "2019.12.30,0{0}:00,1,9,1,{0}.5,7"),
       }) {
    const Dataset data = load(text, {.target = "close", .window = 2});
    EXPECT_THAT(data.targets.to_vector(), ElementsAre(3.5, 4.5)) << text;
    EXPECT_EQ(features_of(data).at(3), "<CLOSE>");
  }

  const Dataset ticks = load(
      "<DATE>\t<TIME>\t<BID>\t<ASK>\t<LAST>\t<VOLUME>\n2020.01.02\t06:00:00.125\t1.5\t2\t\t\n"
      "2020.01.02\t06:00:00.250\t1.25\t\t\t\n2020.01.02\t06:00:01.000\t\t3\t\t\n",
      {.target = "bid", .window = 2});
  EXPECT_THAT(ticks.inputs.to_vector(), ElementsAre(1.5, 2, 1.25, 2));
  EXPECT_THAT(ticks.targets.to_vector(), ElementsAre(1.25));
  EXPECT_EQ(ticks.series->time_of(1), "2020-01-02 06:00:00.250");
}

TEST_F(TablesTest, ASeriesTellsOfGapsAndOfAChangeOfSpacing) {
  const auto weekdays = [](int row) {
    return fmt::format("{},{}", day(row + (2 * (row / 5))), row == 50 ? "" : std::to_string(row % 9));
  };
  const Dataset data = load(lines("date,y", 100, weekdays), {.target = "y", .window = 3});
  EXPECT_THAT(notes, AllOf(Not(HasSubstr("spacing")), HasSubstr("1 window without a target")));
  EXPECT_EQ(data.series->answered.size(), 96);
  EXPECT_EQ((data.inputs[{50, 0, 0}]), 49 % 9);

  load(lines("date,y", 100, [](int row) { return fmt::format("{},{}", day(row < 40 ? 7 * row : 240 + row), row % 9); }),
       {.target = "y", .window = 3});
  EXPECT_THAT(notes, HasSubstr("from 7 days to 1 day near 2020-10-07"));
}

}  // namespace
}  // namespace weft
