#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <limits>
#include <locale>

#include "cli/command_test.h"
#include "exchange/header_names.h"
#include "exchange/header_text.h"
#include "weft/random.h"

namespace weft {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view strict = "-std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -pthread";
constexpr std::string_view program_start = R"(#include <cstdio>
#include <vector>
template <class T> void show(const std::vector<T>& values) { for (T value : values) std::printf("%.17g ", double(value)); }
#define CHECK(fact) if (!(fact)) return std::fprintf(stderr, "line %d: %s\n", __LINE__, #fact), 1
)";

class Header : public CommandTest {
 protected:
  void put(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name, std::ios::binary) << text;
  }

  /// The numbers that a program prints.
  std::vector<double> printed_by(const std::string& source, const std::string& options = "-O1",
                                 const std::string& compiler = WEFT_COMPILER) const {
    put("main.cpp", std::string(program_start) + source);
    std::istringstream words(
        succeed(fmt::format("'{}' {} {} main.cpp -o main && ./main", compiler, strict, options)).out);
    std::vector<double> numbers;
    for (std::string word; words >> word;) numbers.push_back(std::strtod(word.c_str(), nullptr));
    return numbers;
  }

  /// Exports a network, and gives statements that show its answer to a new row, which is added to `expected`.
  std::string network(const std::string& name, const std::string& layers, const Shape& row,
                      std::vector<double>& expected, DType type = DType::float32) const {
    Graph graph = graph_from_layers(layers, row);
    graph.inputs.front().type = type;
    const Model model(graph, {Loss::cross_entropy});
    export_header(folder / (name + ".h"), model);
    const Tensor input = Tensor::random_normal(0, 2, {1, row.elements()});
    std::ranges::copy(model.predict(input).to_vector<double>(), std::back_inserter(expected));
    return fmt::format(
        "{{ const float input[{0}::input_size] = {{{1:.8e}f}}; std::vector<float> output({0}::output_size);\n"
        "CHECK({0}::self_check() && {0}::predict(input, output.data())); show(output); }}\n",
        name, fmt::join(input.to_vector(), "f, "));
  }

  static void expect_near(const std::vector<double>& found, const std::vector<double>& expected) {
    EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(2e-5), expected));
  }

  static WeightedDesign design(Graph graph, State weights = {}) {
    return {design_of(std::move(graph)), std::move(weights)};
  }
};

TEST_F(Header, AnswersAsTheModelDoesUnderBothCompilers) {
  std::vector<double> expected;
  std::string calls = network("dense", "dense:70 gelu dense:33 tanh dense:3", {19}, expected);
  calls += network("pictures",
                   "conv:6:3:pad=1 batchnorm relu maxpool:2 conv:40:3 silu conv:36:3:pad=1 avgpool:2 flatten dense:4",
                   {2, 19, 29}, expected);
  calls += network("memory", "lstm:12:sequence=1:bidirectional=1 gru:20 dense:3", {30, 3}, expected);
  calls += network("attends", "dense:70 positions transformer:2:24 flatten dense:3", {13, 2}, expected);
  calls += network("precise", "conv:9:2 elu flatten dense:11 sigmoid dense:2", {2, 7}, expected, DType::float64);
  const std::string source =
      "#include \"dense.h\"\n#include \"pictures.h\"\n#include \"memory.h\"\n#include \"attends.h\"\n#include "
      "\"precise.h\"\n"
      "#include \"dense.h\"\nint main() {\n" +
      calls + "}\n";
  expect_near(printed_by(source, "-O3 -march=native"), expected);
  if (run("command -v clang++").status == 0) expect_near(printed_by(source, "-O1", "clang++"), expected);
}

TEST_F(Header, AddsToWhatAConvolutionsResultHolds) {
  const Graph graph{{{"x", Dimensions{Index{1}, Index{5}, Index{6}, Index{7}}}},
                    {{"w", "Parameter", {}, {{"shape", std::vector<Index>{5, 5, 3, 3}}, {"spread", 1.}}},
                     {"b", "Parameter", {}, {{"shape", std::vector<Index>{5}}, {"spread", 1.}}},
                     {"down", "Conv", {"x", "w"}},
                     {"up", "ConvTranspose", {"down", "w"}},
                     {"again", "Conv", {"up", "w", "b"}},
                     {"residual", "Add", {"again", "down"}},
                     {"y", "Relu", {"residual"}}},
                    {{"y", "y"}}};
  export_header(folder / "model.h", design(graph));
  printed_by("#include \"model.h\"\nint main() { CHECK(model::self_check()); }", "-O0");
}

TEST_F(Header, RefusesAnInfinityThatWinogradsFormWouldMakeNaN) {
  export_header(folder / "wide.h", Model(graph_from_layers("conv:16:3 flatten dense:2", {16, 10, 10}), {}));
  EXPECT_THAT(printed_by(R"(#include <cmath>
#include <string_view>
#include "wide.h"
int main() {
  std::vector<float> input(wide::input_size), output(wide::output_size);
  CHECK(wide::self_check() && wide::predict(input.data(), output.data()));
  input[77] = -INFINITY;
  CHECK(std::string_view(wide::predict(input.data(), output.data()).error) == "an input is infinite");
  show(std::vector{1});
})"),
              testing::ElementsAre(1));
}

TEST_F(Header, ServesThreadsWithSmallStacksAndNoHeap) {
  // Its first layer alone gives 512 KB.
  export_header(folder / "big.h",
                Model(graph_from_layers("conv:32:3 relu maxpool:8 flatten dense:2", {1, 66, 66}), {}));
  printed_by(R"(#include <pthread.h>
#include <cstdlib>
#include "big.h"
std::atomic<int> allocations{0}, wrong{0};
void* operator new(std::size_t size) { return ++allocations, std::malloc(size); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
struct Job { float input[big::input_size], answer[2]; pthread_t thread; } jobs[6];
void* repeat(void* own) {
  const Job& job = *static_cast<Job*>(own);
  for (int turn = 0; turn < 60; ++turn) {
    float answer[2];
    if (!big::predict(job.input, answer) || std::memcmp(answer, job.answer, sizeof answer) != 0) ++wrong;
  }
  return nullptr;
}
int main() {
  static big::Workspace work;
  for (Job& job : jobs) {
    for (float& pixel : job.input) pixel = float(std::rand() % 100);
    CHECK(big::predict(job.input, job.answer, work));
  }
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  for (Job& job : jobs) CHECK(pthread_create(&job.thread, &small, repeat, &job) == 0);
  for (Job& job : jobs) pthread_join(job.thread, nullptr);
  CHECK(big::self_check() && wrong == 0 && allocations == 0 && jobs[0].answer[0] != jobs[1].answer[0]);
})");
}

TEST_F(Header, KeepsEveryBitOfItsWeightsInAnyLocale) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\3"; }
  };
  using Limits = std::numeric_limits<float>;
  std::vector<float> values{Limits::infinity(),  -Limits::infinity(),
                            Limits::quiet_NaN(), Limits::denorm_min(),
                            Limits::max(),       -0.F,
                            16777216.F,          0.1F};
  // So many are written as text.
  for (std::uint32_t number = 0; values.size() < 140'001; ++number)
    values.push_back(std::bit_cast<float>(number * 2654435761U & 0xbfffffffU));
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  for (const auto& [name, size] : {std::pair{"few.h", Index{1000}}, {"many.h", std::ssize(values)}}) {
    const Graph graph{.nodes = {{"table", "Parameter", {}, {{"shape", std::vector{size}}}}},
                      .outputs = {{"all", "table"}}};
    export_header(
        folder / name,
        design(graph, {{"table.weight", Tensor::from_vector({values.begin(), values.begin() + size}, {size})}}));
  }
  std::locale::global(before);
  put("values", std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size()));
  printed_by(R"(#include "few.h"
#include "many.h"
float wanted[140001], found[140001];
int main() {
  CHECK(std::fread(wanted, 4, 140001, std::fopen("values", "rb")) == 140001);
  CHECK(few::run(found) && std::memcmp(found, wanted, 4000) == 0);
  CHECK(many::run(found) && std::memcmp(found, wanted, sizeof wanted) == 0);
  CHECK(few::self_check() && many::self_check());
})");
  std::istringstream lines(bytes_of(folder / "many.h"));
  for (std::string line; std::getline(lines, line);) ASSERT_LT(line.size(), 16'380) << "MSVC's longest literal";
}

TEST_F(Header, KeepsModelsOfOneNameApartAndNoticesADamagedWeight) {
  const Graph graph = graph_from_layers("dense:1:bias=0", {1});
  for (const auto& [name, factor] : {std::pair{"a", 2.5F}, {"b", 7.F}}) {
    std::filesystem::create_directory(folder / name);
    export_header(folder / name / "model.h", Model(graph, {}, {{"0.weight", Tensor::from_vector({factor}, {1, 1})}}));
  }
  succeed("sed 's/ 2.5f,/ 2.51f,/; s/namespace model/namespace damaged/; s/WEFT_MODEL/DAMAGED/' a/model.h >damaged.h");
  const std::string answer = "() { float x = 2, y = 0; model::predict(&x, &y); return y; }\n";
  put("one.cpp", "#include \"a/model.h\"\nfloat one" + answer);
  put("other.cpp", "#include \"b/model.h\"\nfloat other" + answer);
  EXPECT_EQ(printed_by("#include \"a/model.h\"\n#include \"damaged.h\"\nfloat one(), other();\nfloat own" + answer +
                           "int main() { CHECK(model::self_check() && !damaged::self_check());"
                           "show<float>({own(), one(), other()}); }",
                       "-O0 one.cpp other.cpp"),
            (std::vector<double>{5, 5, 14}));
}

TEST_F(Header, RunsSeveralArraysOfAnyTypeAndReportsAFailedCheck) {
  const std::string table = "ta\"ble\n*/ ?\?/";
  const Graph graph{.inputs = {{table, Dimensions{Index{4}}}, {"int", Dimensions{"picks"}, DType::int64}},
                    .nodes = {{"picked", "Gather", {table, "int"}},
                              {"mean", "ReduceMean", {table}},
                              {"large", "Greater", {"picked", "mean"}}},
                    .outputs = {{"EOF", "picked"}, {"EOF!", "large"}}};
  export_header(folder / "2 main.h", design(graph), {.variables = {{"picks", "4"}}});
  export_header(folder / "main.h", design(graph));
  EXPECT_EQ(printed_by(R"(#include "2 main.h"
#include "main.h"
int main() {
  static_assert(main_model::inputs[1].size == 1 && model_2_main::inputs[1].size == 4);
  CHECK(std::string_view(model_2_main::inputs[0].name) == "ta\"ble\n*/ ?\?/" && model_2_main::self_check());
  const float table[] = {10, 20, 30, 40};
  std::int64_t picks[] = {3, 0, -1, 1};
  std::vector<float> picked(4);
  std::vector<std::uint8_t> large(4);
  CHECK(model_2_main::run(table, picks, picked.data(), large.data()));
  show(picked), show(large);
  picks[2] = 4;
  const auto status = model_2_main::run(table, picks, picked.data(), large.data());
  CHECK(!status && std::strstr(status.error, "outside") != nullptr && std::isnan(picked[0]));
})"),
            (std::vector<double>{40, 10, 40, 20, 1, 0, 1, 0}));
}

TEST_F(Header, ReadsNamedColumnsAsPredictDoes) {
  const std::string names = "min,EOF,errno,linux,class,a b,a-b,größe,\"*/ \"\"x\"\" ?\?/\\\",Row,when,kind\n";
  const std::array colours{"red", "Écru", "\"x\"\") ?\?/\\\"", "1.5"};
  const std::array kinds{"\"say \"\"hi\"\"\"", "naïve\\", "*/ ?\?/"};
  std::string table = names;
  for (int row = 0; row < 240; ++row) {
    table += fmt::format("{},{},{:.2f},{:.2f},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.2f},2023-{:02}-{:02},{}\n",
                         row % 9 == 0 ? "" : std::to_string(row * 7 % 41), colours[row % 4], std::sin(row),
                         std::sin(2 * row),
                         row % 7 == 0  ? ""
                         : row % 5 < 2 ? "yes"
                                       : "no",
                         std::sin(3 * row), std::sin(4 * row), std::sin(5 * row), std::sin(6 * row), std::sin(7 * row),
                         1 + row * 5 % 12, 1 + row % 28, kinds[row % 3]);
  }
  put("table.csv", table);
  put("rows.csv", names +
                      "3,red,0.1,0.2,yes,0.3,0.4,0.5,0.6,0.7,2023-03-01,\n"
                      ",unseen,0.1,0.2,,0.3,0.4,0.5,0.6,0.7,2024-02-29,\n"
                      "9,éCRU,0.1,0.2,NA,0.3,0.4,0.5,0.6,0.7,,\n"
                      "9,\"x\"\") ?\?/\\\",0.1,0.2, NO ,0.3,0.4,0.5,0.6,0.7,2023-12-31 13:45:07+02:00,\n"
                      "9,15e-1,0.1,0.2,maybe,0.3,0.4,0.5,0.6,0.7,1999-07-04,\n");
  succeed(
      "weft train --data table.csv --target kind --epochs 2 --device cpu --out m.safetensors && "
      "weft export m.safetensors --out model.h && weft predict m.safetensors --data rows.csv --device cpu --out "
      "answers.npy");
  expect_near(printed_by(R"(#include <array>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <string_view>
#define slots
#define min(a, b) wrong
#define max(a, b) wrong
#include "model.h"
int main() {
  model::Row row;
  row.min = 3, row.eof = "red", row.errno_ = 0.1, row.linux_ = 0.2, row.class_ = "yes", row.a_b = 0.3, row.a_b_2 = 0.4;
  row.gr_e = 0.5, row.x = 0.6, row.Row_2 = 0.7, row.when = "2023-03-01";
  std::vector<float> answer(model::output_size);
  const auto ask = [&] { return model::predict(row, answer.data()) && (show(answer), true); };
  CHECK(ask());
  row.min = NAN, row.eof = "unseen", row.class_ = "", row.when = "2024-02-29";
  CHECK(ask());
  row.min = 9, row.eof = "e\u0301ＣRU\u200b .", row.class_ = "NA", row.when = "";
  CHECK(ask());
  row.eof = "x\") ?\?/\\", row.class_ = " NO ", row.when = "2023-12-31 13:45:07+02:00";
  CHECK(ask());
  row.eof = "15e-1", row.class_ = "maybe", row.when = "1999-07-04";
  CHECK(ask());
  row.when = "2023-02-29";
  CHECK(std::strstr(model::predict(row, answer.data()).error, "\"when\"") != nullptr && std::isnan(answer[0]));
  const float second[] = {0.2f, 0.5f, 0.3f};
  CHECK(model::class_count == 3 && std::string_view(model::class_names[model::class_of(second)]) == "naïve\\");
  CHECK(model::self_check());
})"),
              read_npy(folder / "answers.npy").to_vector<double>());
}

TEST_F(Header, ForecastsFromTheLastRowsOfASeries) {
  std::string table = "level,rain\n";
  std::string rows;
  for (int step = 0; step < 120; ++step) {
    const std::string level = fmt::format("{:.3f}", 5 + std::sin(step / 3.));
    const std::string rain = step % 10 > 5 ? "" : fmt::format("{:.3f}", std::cos(step));
    table += fmt::format("{},{}\n", level, rain);
    rows += fmt::format("{{{}, {}}},", level, rain.empty() ? "NAN" : rain);
  }
  put("series.csv", table);
  succeed(
      "weft train --data series.csv --target level --window 4 --epochs 2 --device cpu --out m.safetensors && "
      "weft export m.safetensors --out model.h && weft predict m.safetensors --data series.csv --device cpu --out "
      "answers.npy");
  expect_near(printed_by("#include \"model.h\"\nconst model::Row rows[] = {" + rows + R"(};
int main() {
  std::vector<double> answer(model::output_size);
  CHECK(model::self_check() && !model::predict(rows, model::window - 1, answer.data()));
  for (std::size_t count = model::window; count <= 120; ++count) {
    CHECK(model::predict(rows, count, answer.data()));
    show(answer);
  }
})"),
              read_npy(folder / "answers.npy").to_vector<double>());
}

TEST_F(Header, WritesALongRecurrenceAsALoop) {
  export_header(folder / "model.h", design(graph_from_layers("lstm:8 dense:2", {1000, 2})));
  EXPECT_LT(std::stoi(succeed("grep -c kernel_ model.h").out), 100);
}

TEST_F(Header, WritesALoopThatReadsItsTripsNumberAsALoop) {
  const Graph body{{{"trip"}, {"total"}},
                   {{"term", "Gather", {"terms", "trip"}}, {"more", "Sum", {"total", "term", "trip"}}},
                   {{"next", "more"}}};
  const Graph graph{.inputs = {{"terms", Dimensions{Index{2000}}, DType::int64}, {"start", Dimensions{}, DType::int64}},
                    .nodes = {{.id = "loop",
                               .operator_name = "Loop",
                               .inputs = {"start"},
                               .attributes = {{"count", Index{2000}}},
                               .bodies = {body}}},
                    .outputs = {{"sum", "loop"}}};
  export_header(folder / "model.h", design(graph));
  EXPECT_LT(std::stoi(succeed("grep -c kernel_ model.h").out), 100);
  EXPECT_EQ(printed_by(R"(#include "model.h"
int main() {
  std::vector<std::int64_t> terms(2000, 3), start{7}, sum(1);
  CHECK(model::run(terms.data(), start.data(), sum.data()));
  show(sum);
})"),
            std::vector<double>{7 + 2000 * 3 + 1999 * 1000});
}

TEST_F(Header, RefusesWhatHasNoFixedShapeAndKeepsTheEarlierFile) {
  put("model.h", "earlier");
  const Graph found{{{"x", Dimensions{Index{5}}}}, {{"places", "NonZero", {"x"}}}, {{"y", "places"}}};
  EXPECT_THAT(error_from([&] { export_header(folder / "model.h", design(found)); }),
              HasSubstr("node \"places\" (NonZero)"));
  const Graph free{{{"x", Dimensions{"batch", "steps"}}}, {{"y", "Relu", {"x"}}}, {{"y", "y"}}};
  EXPECT_THAT(error_from([&] { export_header(folder / "model.h", design(free)); }), HasSubstr("--set steps="));
  EXPECT_THAT(
      error_from([&] { export_header(folder / "model.h", design(free), {.variables = {{"steps", "1000000000"}}}); }),
      HasSubstr("past a header's limit"));
  EXPECT_EQ(bytes_of(folder / "model.h"), "earlier");
}

TEST_F(Header, LeavesTheCallersRandomNumbersAlone) {
  seed(5);
  header_text("model", design(graph_from_layers("dense:3", {2})), {});
  EXPECT_EQ(random_state().to_vector<Index>(), (std::vector<Index>{5, 0}));
}

TEST(HeaderNames, AreLegalAndKeepWhatIsAlready) {
  EXPECT_EQ(header_namespace("MNIST"), "MNIST");
  EXPECT_EQ(header_namespace("my-net.v2"), "my_net_v2");
  EXPECT_EQ(header_namespace("模型"), "model");
  for (const std::string name : {"std", "log", "EOF", "new", "unix"})
    EXPECT_EQ(header_namespace(name), name + "_model");
  EXPECT_THAT(header::literal_of(std::string(70'000, 'x')), Not(HasSubstr(std::string(16'380, 'x'))));
}

}  // namespace
}  // namespace weft
