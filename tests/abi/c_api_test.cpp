#include "weft/c_api.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sched.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <clocale>
#include <thread>

#include "cli/command_test.h"
#include "core/fail.h"
#include "support/expect.h"
#include "weft/model/model.h"

namespace {
std::atomic<long> allocations{0};
}  // namespace

// The library allocates through these too. Its pool, which takes aligned blocks, shows in the heap's size.
void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace weft {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using Numbers = std::vector<double>;

const uint16_t* utf16(const char16_t* text) { return reinterpret_cast<const uint16_t*>(text); }
std::size_t heap_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

/// The state letter of each of the process's threads but the first.
std::string thread_states() {
  std::string states;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string status;
    std::getline(std::ifstream(task.path() / "stat"), status);
    if (task.path().filename() != std::to_string(getpid()) && !status.empty()) states += status[status.rfind(')') + 2];
  }
  return states;
}

bool soon(const std::function<bool()>& holds) {
  for (int look = 0; look < 1000 && !holds(); ++look) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return holds();
}

class CApi : public CommandTest {
 protected:
  CApi() { EXPECT_EQ(weft_open(1, &context), WEFT_OK); }
  ~CApi() override { weft_close(context); }

  std::string message() const {
    std::string text(weft_error_message(context, nullptr, 0), ' ');
    weft_error_message(context, text.data(), std::ssize(text) + 1);
    return text;
  }

  void expect_code(int64_t result, int code, const std::string& cause) const {
    EXPECT_EQ(result, code) << cause;
    EXPECT_THAT(message(), HasSubstr(cause));
  }

  void load(const std::string& name = "m.safetensors") const {
    EXPECT_EQ(weft_load(context, (folder / name).c_str()), WEFT_OK) << message();
  }

  Numbers numbers_in(const std::string& name) const { return read_npy(folder / name).to_vector<double>(); }

  Numbers commands_answers(const std::string& data, const std::string& model = "m.safetensors") const {
    succeed(fmt::format("weft predict {} --data {} --out answers.npy", model, data));
    return numbers_in("answers.npy");
  }

  template <class Number = double>
  Numbers answers_to(const Numbers& numbers) const {
    const std::vector<Number> inputs(numbers.begin(), numbers.end());
    std::vector<Number> answers(inputs.size() / weft_input_size(context) * weft_output_size(context));
    const auto predict = std::get<int32_t (*)(weft_context, const Number*, int64_t, Number*, int64_t)>(
        std::pair(&weft_predict, &weft_predict_double));
    EXPECT_EQ(predict(context, inputs.data(), inputs.size(), answers.data(), answers.size()), WEFT_OK) << message();
    return {answers.begin(), answers.end()};
  }

  /// Its features are an island, a mass and a day.
  void train_on_birds() const {
    std::ofstream file(folder / "birds.csv");
    file << "island,Body Mass,day,kind\n";
    for (int row = 0; row < 120; ++row) {
      file << fmt::format("{},{},2024-{:02}-{:02},{}\n", std::array{"Biscoe", "Dream", "Ísafjörður"}[row % 3],
                          row % 11 == 0 ? "" : std::to_string(3000 + (row * 37 % 2000)), 1 + (row * 5 % 12),
                          1 + (row % 28), std::array{"Adélie", "gentoo", "king🐧"}[(row + row / 60) % 3]);
    }
    file.close();
    succeed(
        "weft train --data birds.csv --target kind --features 'island,Body Mass,day' --epochs 5 --out m.safetensors");
    load();
  }

  void write_bars() const {
    std::ofstream file(folder / "bars.csv");
    file << "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n";
    double open = 1.1;
    for (int bar = 0; bar < 200; ++bar) {
      const double close = open + (0.01 * std::sin(bar * bar));
      file << fmt::format("2024.03.{:02}\t{:02}:00:00\t{:.5f}\t{:.5f}\t{:.5f}\t{:.5f}\t{}\t0\t{}\r\n", 1 + (bar / 24),
                          bar % 24, open, std::max(open, close) + 0.001, std::min(open, close) - 0.002, close,
                          500 + (bar * 71 % 300), bar % 7);
      open = close;
    }
  }

  weft_context context = 0;
};

TEST_F(CApi, AnswersRowsAsTheCommandDoesInEveryFormat) {
  succeed(train_small + "; weft export m.safetensors --out m.onnx; weft export m.safetensors --out m.weft");
  const Numbers expected = commands_answers("x.npy");
  for (const char* name : {"m.safetensors", "m.onnx", "m.weft"}) {
    load(name);
    EXPECT_EQ(weft_input_size(context), 3);
    EXPECT_EQ(weft_class_count(context), 3);
    EXPECT_EQ(weft_column_count(context), 0);
    EXPECT_THAT(answers_to<float>(numbers_in("x.npy")), Pointwise(DoubleNear(1e-5), expected)) << name;
    EXPECT_THAT(answers_to<double>(numbers_in("x.npy")), Pointwise(DoubleNear(1e-5), expected)) << name;
    expect_close(load_model(folder / name).predict(read_npy(folder / "x.npy")), expected);
  }
  expect_code(weft_save(context, (folder / "m.onnx").c_str()), WEFT_FAILED, "named as another format");
  expect_code(weft_add_text(context, "a", "b"), WEFT_FAILED, "no named columns");
}

TEST_F(CApi, ReadsNamedCellsAsTheCommandReadsAFile) {
  train_on_birds();
  std::ofstream(folder / "new.csv") << "day,island,Body Mass\n2024-03-05,DREAM,4200\n2024-07-01,Atlantis,\n"
                                       ",,3100.5\n2024-12-31,Ísafjörður,99999\n";
  const Numbers expected = commands_answers("new.csv");

  const Numbers masses{4200, not_a_number, 3100.5, 99999};
  EXPECT_EQ(weft_add_numbers(context, "body_mass", masses.data(), 4), WEFT_OK);
  EXPECT_EQ(weft_add_numbers(context, "of no use", masses.data(), 2), WEFT_OK);
  for (const char16_t* island : {u" DREAM ", u"Atlantis", u"NA", u"Ísafjörður"})
    EXPECT_EQ(weft_add_text_utf16(context, utf16(u"island"), utf16(island)), WEFT_OK);
  for (const char* day : {"2024-03-05", "1 Jul 2024", "", "31/12/2024"}) weft_add_text(context, "day", day);
  Numbers answers(12);
  EXPECT_EQ(weft_predict_columns(context, answers.data(), 12), WEFT_OK) << message();
  EXPECT_THAT(answers, Pointwise(DoubleNear(1e-5), expected));

  const Model model = load_model(folder / "m.safetensors");
  const std::chrono::sys_days july = std::chrono::year(2024) / 7 / 1;
  expect_close(model.predict({{"day", {"2024-03-05", july, std::nullopt, "2024.12.31"}},
                              {"island", {"DREAM", "Atlantis", "", "Ísafjörður"}},
                              {"Body Mass", masses}}),
               expected);
  expect_close(model.predict({{"island", "Dream"}, {"body mass", 4200}, {"day", "2024-03-05"}}),
               Numbers(expected.begin(), expected.begin() + 3));
  succeed("weft export m.safetensors --out m.onnx");
  expect_close(load_model(folder / "m.onnx").predict({{"island", "Atlantis"}, {"body mass", ""}, {"day", july}}),
               Numbers(expected.begin() + 3, expected.begin() + 6));
  expect_error([&] { model.predict({{"island", "Dream"}}); }, {"\"Body Mass\" has no cells"});
  expect_error([&] { model.predict({{"day", 0}, {"DAY", 0}}); }, {"the same feature"});
  expect_error([&] { model.predict({{"day", 0}, {"island", ""}, {"Body Mass", {1, 2}}}); }, {"has 2 cells"});
  expect_error([&] { model.predict({{"day", 0}, {"island", ""}, {"Body Mass", infinity}}); }, {"past the limit"});

  expect_code(weft_add_text(context, "Body Mass", "heavy"), WEFT_FAILED, "\"heavy\" is not a number");
  expect_code(weft_add_text(context, "Body Mass", "4,200"), WEFT_FAILED, "could be 4200 or 4.2");
  weft_add_text(context, "island", "Dream");
  expect_code(weft_add_text(context, "day", "01/02/2024"), WEFT_FAILED, "the day or the month");
  expect_code(weft_predict_columns(context, answers.data(), 3), WEFT_FAILED, "\"island\" has no cells");

  const std::string row = " m.safetensors island=DREAM 'body mass=4200' day=2024-03-05";
  const std::string printed = succeed("'" WEFT_BUILD "/bin/predict_from_c'" + row).out;
  ASSERT_THAT(printed, testing::StartsWith("Adélie: "));
  EXPECT_NEAR(std::stod(printed.substr(printed.find(' '))), expected[0], 1e-5);
#ifndef WEFT_SANITIZED
  EXPECT_EQ(succeed("python3 '" WEFT_SOURCE "/examples/ctypes/predict.py' '" WEFT_BUILD "/lib/libweft_c.so'" + row).out,
            printed);
#endif
}

TEST_F(CApi, GivesTextInWholeCharactersAndTakesAnyPath) {
  train_on_birds();
  std::array<char, 16> narrow{};
  std::array<char16_t, 16> wide{};
  auto* const units = reinterpret_cast<uint16_t*>(wide.data());
  EXPECT_EQ(weft_column_name(context, 1, narrow.data(), 16), 9);
  EXPECT_STREQ(narrow.data(), "Body Mass");
  EXPECT_EQ(weft_class_name(context, 2, narrow.data(), 8), 8);
  EXPECT_STREQ(narrow.data(), "king");
  EXPECT_EQ(weft_class_name_utf16(context, 2, units, 7), 6);
  EXPECT_EQ(std::u16string(wide.data()), u"king🐧");
  EXPECT_EQ(weft_class_name_utf16(context, 2, units, 6), 6);
  EXPECT_EQ(std::u16string(wide.data()), u"king");
  expect_code(weft_class_name(context, 3, narrow.data(), 16), WEFT_BAD_ARGUMENT, "has 3 classes");

  const std::u16string path = folder.u16string() + u"/моя 模型🐧.safetensors";
  EXPECT_EQ(weft_save_utf16(context, utf16(path.c_str())), WEFT_OK);
  EXPECT_EQ(bytes_of(folder / "моя 模型🐧.safetensors"), bytes_of(folder / "m.safetensors"));
  EXPECT_EQ(weft_load_utf16(context, utf16(path.c_str())), WEFT_OK);
  expect_code(weft_load_utf16(context, std::array<uint16_t, 3>{'a', 0xD800, 0}.data()), WEFT_BAD_ARGUMENT,
              "not UTF-16");
  const int64_t length = (weft_load(context, "\xFF"), std::ssize(message()));
  EXPECT_EQ(weft_error_message_utf16(context, nullptr, 0), length);
}

TEST_F(CApi, TheExpertsCallsGiveTheCommandsForecasts) {
  write_bars();
  for (const char* features : {"", "--features date,time,close,spread"}) {
    succeed(fmt::format("weft train --data bars.csv --target close --window 6 --epochs 2 --out m.safetensors {}",
                        features));
    std::istringstream lines(succeed("'" WEFT_BUILD "/tests/expert' m.safetensors bars.csv").out);
    const Numbers forecasts{std::istream_iterator<double>(lines), {}};
    EXPECT_EQ(forecasts.size(), 195);
    EXPECT_THAT(forecasts, Pointwise(DoubleNear(1e-6), commands_answers("bars.csv")));
  }
}

TEST_F(CApi, AGapInASeriesTakesTheValueBefore) {
  write_bars();
  succeed(
      "weft train --data bars.csv --target close --features close,spread --window 3 --epochs 2 --out m.safetensors");
  std::ofstream(folder / "new.csv") << "close,spread\n1.1,2\n1.12,\n,5\n1.09,1\n";
  const Numbers expected = commands_answers("new.csv");
  load();
  EXPECT_EQ(weft_window(context), 3);
  EXPECT_NEAR(answers_to({1.1, 2, 1.12, not_a_number, not_a_number, 5}).at(0), expected.at(0), 1e-6);
  const Numbers closes{1.1, 1.12, not_a_number, 1.09}, spreads{2, not_a_number, 5, 1};
  weft_add_numbers(context, "close", closes.data(), 4);
  weft_add_numbers(context, "spread", spreads.data(), 4);
  Numbers answers(2);
  EXPECT_EQ(weft_predict_columns(context, answers.data(), 2), WEFT_OK) << message();
  EXPECT_THAT(answers, Pointwise(DoubleNear(1e-6), expected));
  const Model model = load_model(folder / "m.safetensors");
  expect_error([&] { model.predict({{"close", 1}, {"spread", 1}}); }, {"a window needs 3 rows"});
  expect_error([&] { model.predict({{"close", {"", 1, 1}}, {"spread", {1, 1, 1}}}); }, {"first row lacks it"});
}

TEST_F(CApi, TrainsAsTheCommandDoesAndARefusedBatchChangesNothing) {
  succeed(train + "--layers 'dense:8 batchnorm relu dense:3' --epochs 0");
  succeed(
      "weft train m.safetensors --data x.npy --target y.npy --batch 200 --epochs 3 --validation 0 "
      "--optimizer momentum --lr 0.1 --out later.safetensors");
  load();
  const Numbers inputs = numbers_in("x.npy"), labels = numbers_in("y.npy");
  const Numbers before = answers_to(inputs);
  const auto with = [](Numbers numbers, double odd) { return numbers[7] = odd, numbers; };
  const auto step = [&](const Numbers& x, const Numbers& y, double* loss = nullptr) {
    return weft_train_double(context, x.data(), std::ssize(x), y.data(), std::ssize(y), loss);
  };
  EXPECT_EQ(weft_set_optimizer(context, WEFT_MOMENTUM, 0.1), WEFT_OK);
  Numbers losses(3);
  for (double& loss : losses) {
    expect_code(step(inputs, with(labels, 3)), WEFT_FAILED, "row 7");
    expect_code(step(with(inputs, not_a_number), labels), WEFT_NOT_FINITE, "row 2");
    expect_code(step(with(inputs, 1e300), labels), WEFT_NOT_FINITE, "");
    expect_code(step(inputs, {1, 2}), WEFT_BAD_ARGUMENT, "`targets` has 2 numbers");
    expect_code(weft_set_optimizer(context, WEFT_SGD, -1), WEFT_BAD_ARGUMENT, "learning rate");
    EXPECT_EQ(step(inputs, labels, &loss), WEFT_OK) << message();
  }
  EXPECT_LT(losses[2], losses[0]);
  const Numbers expected = commands_answers("x.npy", "later.safetensors");
  EXPECT_NE(before, answers_to(inputs));
  EXPECT_THAT(answers_to(inputs), Pointwise(DoubleNear(1e-4), expected));
  EXPECT_EQ(weft_save(context, (folder / "m.safetensors").c_str()), WEFT_OK);
  EXPECT_THAT(commands_answers("x.npy"), Pointwise(DoubleNear(1e-4), expected));
}

TEST_F(CApi, EveryMistakeIsACodeWithAMessage) {
  std::array<float, 6> room{};
  expect_code(weft_predict(context, room.data(), 3, room.data(), 3), WEFT_NO_MODEL, "weft_load");
  succeed(train_small);
  load();
  expect_code(weft_load(context, (folder / "x.npy").c_str()), WEFT_FAILED, "x.npy");
  expect_code(weft_load(context, WEFT_SOURCE "/examples/designs/fractal.weft"), WEFT_FAILED, "no weights");
  expect_code(weft_load(context, nullptr), WEFT_BAD_ARGUMENT, "`path` is null");
  expect_code(weft_use_device(context, "abacus"), WEFT_FAILED, "unknown device");
  expect_code(weft_predict(context, nullptr, 3, room.data(), 3), WEFT_BAD_ARGUMENT, "`inputs` is null");
  expect_code(weft_predict(context, room.data(), -3, room.data(), 3), WEFT_BAD_ARGUMENT, "count of -3");
  expect_code(weft_predict(context, room.data(), 4, room.data(), 3), WEFT_BAD_ARGUMENT, "inputs of 3");
  expect_code(weft_predict(context, room.data(), 6, room.data(), 3), WEFT_BAD_ARGUMENT, "must have 6");
  EXPECT_EQ(room, (std::array<float, 6>{}));
  EXPECT_EQ(weft_predict(context, room.data(), 3, &room[3], 3), WEFT_OK) << "the first model stays";

  weft_context other = 0;
  EXPECT_EQ(weft_open(-1, &other), WEFT_BAD_ARGUMENT);
  EXPECT_EQ(weft_open(1, nullptr), WEFT_BAD_ARGUMENT);
  EXPECT_EQ(weft_close(context), WEFT_OK);
  EXPECT_EQ(weft_open(1, &other), WEFT_OK);
  for (const weft_context stale : {context, weft_context{0}, weft_context{-1}, other + 1, INT64_MIN}) {
    expect_code(weft_input_size(stale), WEFT_BAD_CONTEXT, "not open");
    EXPECT_EQ(weft_close(stale), WEFT_BAD_CONTEXT);
  }
  EXPECT_EQ(weft_close(other), WEFT_OK);
}

TEST_F(CApi, TheHostsArithmeticAndLocaleChangeNothingAndAreKept) {
  train_on_birds();
  const Numbers row{1, not_a_number, 19800};
  const Numbers expected = answers_to(row);
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
  };
  const std::locale usual = std::locale::global(std::locale(std::locale::classic(), new Commas));
  constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(traps);
  load();
  const Numbers answers = answers_to(row);
  const int saved = weft_save(context, (folder / "again").c_str());
  const std::pair kept{std::fegetround(), fegetexcept()};
  std::fesetenv(FE_DFL_ENV);
  std::locale::global(usual);
  EXPECT_EQ(kept, std::pair(FE_UPWARD, traps));
  EXPECT_EQ(answers, expected);
  EXPECT_EQ(saved, WEFT_OK);
  EXPECT_EQ(bytes_of(folder / "again"), bytes_of(folder / "m.safetensors"));
}

TEST_F(CApi, UnloadingLeavesNoThreadAndNoCodeBehind) {
  succeed(train +
          "--layers 'dense:512 relu dropout:0.1 dense:512 relu dense:3' --epochs 0; "
          "weft export m.safetensors --out m.onnx");
  // This program is linked to the library, so only a copy can be unloaded.
  const std::filesystem::path copy = folder / "copy.so";
  std::filesystem::copy_file(WEFT_BUILD "/lib/libweft_c.so", copy);
  const Numbers inputs = numbers_in("x.npy"), labels = numbers_in("y.npy");
  std::jthread([] {}).join();  // A sanitizer's own thread starts with the first.
  const std::size_t threads = thread_states().size();
  for (const char* model : {"m.safetensors", "m.onnx", "m.safetensors"}) {
    void* const library = dlopen(copy.c_str(), RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
#define FROM_COPY(name) reinterpret_cast<decltype(&name)>(dlsym(library, #name))
    weft_context own = 0;
    EXPECT_EQ(FROM_COPY(weft_open)(3, &own), WEFT_OK);
    EXPECT_EQ(FROM_COPY(weft_load)(own, (folder / "absent").c_str()), WEFT_FAILED);
    EXPECT_EQ(FROM_COPY(weft_load)(own, (folder / model).c_str()), WEFT_OK);
    EXPECT_EQ(FROM_COPY(weft_train_double)(own, inputs.data(), 600, labels.data(), 200, nullptr), WEFT_OK);
    EXPECT_GT(thread_states().size(), threads);
    EXPECT_EQ(FROM_COPY(weft_close)(own), WEFT_OK);
#undef FROM_COPY
    EXPECT_TRUE(soon([&] { return thread_states().size() <= threads; }));
    EXPECT_EQ(dlclose(library), 0);
    EXPECT_THAT(bytes_of("/proc/self/maps"), testing::Not(HasSubstr("copy.so"))) << model;
  }
  EXPECT_EQ(succeed("nm -D --defined-only copy.so | grep -v ' weft_' || true").out, "");
}

TEST_F(CApi, WorkersFollowAffinityOrACountAndSleepWhenIdle) {
  succeed(train + "--layers 'dense:512 relu dense:512 relu dense:3' --epochs 0");
  const Numbers inputs = numbers_in("x.npy");
  std::jthread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    const std::size_t before = thread_states().size();
    for (const auto [asked, helpers] : {std::array{0, 0}, std::array{3, 2}}) {
      weft_close(context);
      weft_open(asked, &context);
      load();
      answers_to(inputs);
      EXPECT_EQ(thread_states().size(), before + helpers);
      EXPECT_TRUE(soon([] { return std::ranges::count(thread_states(), 'R') <= 1; }));
    }
  }).join();
}

TEST_F(CApi, ALongLivedHostDoesNotGrow) {
  succeed(train_small);
  load();
  std::vector<float> inputs(3 * 1024, 0.5F), answers(inputs.size());
  const auto predict = [&](int rows) {
    return weft_predict(context, inputs.data(), 3 * rows, answers.data(), 3 * rows);
  };
  const long at_start = allocations;
  for (int call = 0; call < 3; ++call) predict(1023);
  const std::pair before{allocations.load(), heap_bytes()};
  int failures = 0;
  for (int call = 0; call < 1'000'000; ++call) failures -= predict(1);
  for (int rows = 1; rows < 1024; ++rows) failures -= predict(rows);
  const std::pair after{allocations.load(), heap_bytes()};
  EXPECT_EQ(failures, 0);
  EXPECT_GT(before.first, at_start) << "compiling allocates, so the count must have seen it";
  EXPECT_EQ(after, before);
}

TEST_F(CApi, ThreadsMayShareAContextOrHaveTheirOwn) {
  succeed(train_small);
  load();
  const Numbers inputs = numbers_in("x.npy");
  const Numbers expected = commands_answers("x.npy");
  const auto serve = [&](bool shares) {
    weft_context own = context;
    if (!shares && weft_open(2, &own) == WEFT_OK) weft_load(own, (folder / "m.safetensors").c_str());
    Numbers answers(inputs.size());
    for (std::size_t call = 0; call < 2000; ++call) {
      const std::size_t at = call % 200 * 3;
      ASSERT_EQ(weft_predict_double(own, &inputs[at], 3, &answers[at], 3), WEFT_OK);
    }
    EXPECT_THAT(answers, Pointwise(DoubleNear(1e-5), expected));
    if (!shares) weft_close(own);
  };
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 8; ++thread) threads.emplace_back(serve, thread % 2 == 0);
}

}  // namespace
}  // namespace weft
