// What a host may do to the libraries: mistakes, missing devices and threads.
#include <atomic>
#include <climits>
#include <thread>

#include "io/file_test.h"
#include "mql5.h"
#include "session.h"
#include "warrior/context.h"
#include "warrior/formulas.h"
#include "weft/c_api.h"
#include "weft/model/model.h"
#include "weft/train/new_model.h"

namespace calls {
namespace {

TEST(WarriorRefuses, AStaleOrShortBufferAndChangesNothing) {
  const Session session;
  const int stale = session.put({1});
  CPU_BufferFree(session.context, stale);
  for (const Call& call : one_of_each()) {
    SCOPED_TRACE(call.function.name);
    const std::vector<Values> arrays = contents_for(call);
    const std::vector<int> handles = session.put_all(arrays);
    for (std::size_t place = 0; place < handles.size(); ++place) {
      std::vector<int> given = handles;
      for (const int bad : {stale, 0, -1, INT_MAX}) {
        given[place] = bad;
        EXPECT_EQ(session.make(call, given), 0);
        EXPECT_EQ(CPU_GetLastError(session.context), WARRIOR_BAD_HANDLE);
      }
      // These two lengths say how much there is to do.
      const bool counts_positions = call.function.name.starts_with("UpdateWeightsConv") && place == 1;
      if (call.function.name == "FeedForward" && place == 2) continue;
      given[place] = session.put(Values(counts_positions ? 1 : call.lengths[place] - 1));
      EXPECT_EQ(session.make(call, given), 0) << place;
      EXPECT_EQ(CPU_GetLastError(session.context), WARRIOR_SHORT_BUFFER);
    }
    session.expect(handles, arrays, 0);
  }
}

TEST(WarriorRefuses, NegativeAndOverflowingSizesAndChangesNothing) {
  const Session session;
  for (const Call& call : one_of_each()) {
    const std::vector<Values> arrays = contents_for(call);
    const std::vector<int> handles = session.put_all(arrays);
    for (std::size_t place = 0; place < call.numbers.size(); ++place) {
      const double good = call.numbers[place];
      // Of the numbers in these calls, only the activations are 0 or 1, and only steps and windows 2 or 3 in some.
      if (good == 0 || good == 1) continue;
      const bool may_be_large =
          good <= 3 && (call.function.name.ends_with("Proof") || call.function.name.find("Conv") != std::string::npos);
      Values bad{-1, INT_MIN};
      if (!may_be_large) bad.insert(bad.end(), {1 << 30, INT_MAX});
      for (const double value : good == std::floor(good) ? bad : Values{std::nan(""), HUGE_VAL}) {
        Call wrong = call;
        wrong.numbers[place] = value;
        EXPECT_EQ(session.make(wrong, handles), 0) << call.function.name << testing::PrintToString(wrong.numbers);
      }
    }
    session.expect(handles, arrays, 0);
  }
  const int buffer = session.put(Values(50));
  EXPECT_EQ(CPU_FeedForwardConv(session.context, buffer, buffer, buffer, 4, 0, 2, 2, 0, 1), 0);
  EXPECT_EQ(CPU_UpdateWeightsConvMomentum(session.context, buffer, buffer, buffer, buffer, 4, 1, 0, 2, 0, 1), 0);
  EXPECT_EQ(CPU_FeedForwardConv(session.context, buffer, buffer, buffer, 4, 1, INT_MAX, INT_MAX, 0, INT_MAX), 0);
  EXPECT_EQ(CPU_FeedForwardProof(session.context, buffer, buffer, 4, 2, 2, 3), 0);
}

TEST(WarriorRefuses, AContextThatIsClosedOrMadeUp) {
  const std::int64_t closed = CPU_Init(1);
  CPU_Shutdown(closed);
  const Session session;
  const std::vector<int> handles(5, session.put(Values(99, 1)));
  for (const std::int64_t context : {closed, std::int64_t{0}, std::int64_t{-1}, INT64_MAX}) {
    for (const Call& call : one_of_each())
      EXPECT_EQ(call.function.on_tier[cpu](context, handles.data(), call.numbers.data()), 0);
    EXPECT_EQ(CPU_BufferCreate(context, 1), -1);
    EXPECT_EQ(CPU_GetThreadCount(context), 0);
    EXPECT_EQ(CPU_GetLastError(context), WARRIOR_BAD_CONTEXT);
    CPU_BufferFree(context, handles[0]);
    CPU_Shutdown(context);
  }
  session.expect(handles, {Values(99, 1)}, 0);
  EXPECT_EQ(CPU_GetLastError(session.context), WARRIOR_NO_ERROR);
}

TEST(WarriorBuffers, StartAsZerosAndMoveTheirFirstElements) {
  const Session session;
  const std::int64_t context = session.context;
  EXPECT_EQ(session.put({7, 7, 7}), 1);
  CPU_BufferFree(context, 1);
  EXPECT_EQ(CPU_BufferCreate(context, 3), 2);
  Values values{1, 2, 3, 4};
  EXPECT_EQ(CPU_BufferWrite(context, 2, values.data(), 2), 1);
  for (const int count : {4, -1}) {
    EXPECT_EQ(CPU_BufferWrite(context, 2, values.data(), count), 0);
    EXPECT_EQ(CPU_BufferRead(context, 2, values.data(), count), 0);
  }
  EXPECT_EQ(CPU_BufferWrite(context, 2, nullptr, 1), 0);
  EXPECT_EQ(CPU_BufferRead(context, 2, nullptr, 1), 0);
  EXPECT_EQ(CPU_BufferRead(context, 2, values.data(), 3), 1);
  EXPECT_EQ(values, (Values{1, 2, 0, 4}));
  EXPECT_EQ(CPU_BufferCreate(context, 0), -1);
  EXPECT_EQ(CPU_BufferCreate(context, -5), -1);
}

TEST(WarriorContexts, HaveTheThreadsThatWereAskedFor) {
  EXPECT_EQ(CPU_GetThreadCount(Session(cpu, 3).context), 3);
  EXPECT_EQ(CPU_GetThreadCount(Session(cpu, 0).context), CPU_GetHardwareConcurrency());
  EXPECT_EQ(CPU_Init(-1), 0);
  EXPECT_EQ(CPU_Init(INT_MAX), 0);
}

/// Sets WEFT_DEVICE while it lasts.
struct NamedDevice {
  explicit NamedDevice(const char* name) { set(name); }
  ~NamedDevice() { set(""); }
  static void set(const char* name) {
#ifdef _WIN32
    _putenv_s("WEFT_DEVICE", name);
#else
    setenv("WEFT_DEVICE", name, 1);
#endif
  }
};

TEST(WarriorDml, FailsCleanlyWithoutAGpu) {
  int error = -1;
  if (const std::int64_t context = DML_Init(&error); context == 0) {
    EXPECT_EQ(error, WARRIOR_NO_GPU);
  } else {
    EXPECT_TRUE(std::ranges::any_of(weft::list_devices(), &weft::DeviceReport::is_gpu));
    DML_Shutdown(context);
  }
  const NamedDevice missing("opencl:99");
  EXPECT_EQ(DML_Init(&error), 0);
  EXPECT_EQ(error, WARRIOR_DEVICE_FAILED);
  // The other tier pays it no heed.
  Session(cpu).check(one_of_each());
}

TEST(WarriorDml, MatchesPlainLoopsOnOpenCl) {
  const NamedDevice named("opencl");
  const Session session(dml);
  session.check(one_of_each(), 1);
  session.check_shared(lstm(3, 2)[1], 2, 4);
}

// No device at hand lacks float64, so this makes the context that such a one would get.
TEST(WarriorDml, ComputesInFloat32WhereItMust) {
  namespace warrior = weft::warrior;
  warrior::Context context(weft::Device::cpu(), weft::DType::float32);
  const Call call = dense(5, 3, 0)[4];
  std::vector<Values> arrays = contents_for(call);
  for (const Values& values : arrays)
    context.write(context.create(std::ssize(values)), values.data(), std::ssize(values));
  context.run<warrior::formula::dense_adam>({context.vector(2, 3), context.vector(3, 5), context.rates(0.1, 0.1, 0.01),
                                             context.matrix(4, 3, 6), context.matrix(5, 3, 6),
                                             context.matrix(1, 3, 6)});
  call.function.on_loops(arrays.data(), call.numbers.data());
  Values w(18);
  context.read(1, w.data(), 18);
  EXPECT_THAT(w, testing::Pointwise(testing::DoubleNear(1e-4), arrays[0]));
  EXPECT_EQ(w[0], static_cast<float>(w[0]));
}

TEST(WarriorWrapper, TakesTheGpuOrElseAShareOfTheCores) {
  const auto check = [](mql5::CWarrior& net) {
    const int w = net.BufferCreate(2), x = net.BufferCreate(1), o = net.BufferCreate(1);
    mql5::Array answer{{0}};
    EXPECT_TRUE(net.BufferWrite(w, {{3, 1}}) && net.BufferWrite(x, {{2}}));
    EXPECT_TRUE(net.FeedForward(w, x, o, 1, mql5::WARRIOR_IDENTITY) && net.BufferRead(o, answer));
    EXPECT_EQ(answer.values[0], 7);
    net.BufferFree(x);
    EXPECT_FALSE(net.FeedForward(w, x, o, 1, mql5::WARRIOR_IDENTITY));
    EXPECT_EQ(net.LastError(), WARRIOR_BAD_HANDLE);
  };
  mql5::CWarrior net;
  NamedDevice named("cpu");
  for (const auto& [percent, threads] : {std::pair{1, 1}, {50, 6}, {30, 4}, {100, CPU_GetHardwareConcurrency()}}) {
    ASSERT_TRUE(net.Open(percent));
    EXPECT_EQ(net.Description(), fmt::format("CPU, threads: {} (GPU error 6)", threads));
  }
  EXPECT_EQ(net.Tier(), mql5::WARRIOR_CPU);
  check(net);
  named.set("opencl");
  ASSERT_TRUE(net.Open(50));
  EXPECT_EQ(net.Tier(), mql5::WARRIOR_GPU);
  check(net);
  net.Close();
  EXPECT_EQ(net.Description(), "closed");
}

// These are for the `thread` preset above all.
using EightContexts = weft::FileTest;

void on_eight_threads(const auto& work) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 8; ++thread) threads.emplace_back(work);
}

TEST_F(EightContexts, OfWarriorGiveRightAnswersSideBySide) {
  on_eight_threads([] {
    Session(cpu, 2).check(one_of_each());
    // Large enough for each context's worker to join in.
    Session(cpu, 2).check(dense(300, 200, 0));
  });
}

TEST_F(EightContexts, OfWarriorMayBeSharedAndShutDownWhileInUse) {
  std::array<std::int64_t, 8> contexts{};
  for (std::int64_t& context : contexts) context = CPU_Init(1);
  on_eight_threads([&] {
    for (const std::int64_t context : contexts) {
      const int buffer = CPU_BufferCreate(context, 2);
      double answer = 0;
      CPU_FeedForward(context, buffer, buffer, buffer, 0, WARRIOR_SIGMOID);
      const bool is_live = CPU_BufferRead(context, buffer, &answer, 1) == 1;
      EXPECT_TRUE(is_live ? answer == 0.5 : CPU_GetLastError(context) == WARRIOR_BAD_CONTEXT);
      CPU_Shutdown(context);
    }
  });
}

TEST_F(EightContexts, OfTheCApiTrainAsOneDoesAlone) {
  constexpr int rows = 64, width = 48;
  const weft::Dataset data{.inputs = weft::Tensor::random_normal(0, 1, {rows, width}),
                           .targets = weft::Tensor::random_normal(0, 1, {rows, 1})};
  const std::string path = (folder / "model.safetensors").string();
  weft::save_model(path, weft::new_model("dense:256 relu dropout:0.2 dense:64 tanh dense:1", data));
  const std::vector<float> inputs = data.inputs.to_vector(), targets = data.targets.to_vector();

  const auto answers_after_training = [&] {
    weft_context context = 0;
    std::vector<float> answers(rows);
    EXPECT_EQ(weft_open(2, &context), WEFT_OK);
    EXPECT_EQ(weft_load(context, "missing.safetensors"), WEFT_FAILED);
    EXPECT_EQ(weft_load(context, path.c_str()), WEFT_OK);
    for (int step = 0; step < 5; ++step) {
      EXPECT_EQ(weft_train(context, inputs.data(), rows * width, targets.data(), rows, nullptr), WEFT_OK);
      EXPECT_EQ(weft_predict(context, inputs.data(), rows * width, answers.data(), rows), WEFT_OK);
    }
    EXPECT_EQ(weft_close(context), WEFT_OK);
    return answers;
  };
  // The threads go first, so that they also meet in whatever the library sets up once.
  std::array<std::vector<float>, 8> found;
  std::atomic<int> next = 0;
  on_eight_threads([&] { found[next++] = answers_after_training(); });
  EXPECT_THAT(found, testing::Each(answers_after_training()));
}

}  // namespace
}  // namespace calls
