#include <climits>
#include <functional>
#include <numeric>
#include <thread>

#include "session.h"
#include "warrior/context.h"
#include "warrior/formulas.h"

namespace calls {
namespace {

TEST(WarriorDense, MatchesPlainLoops) {
  const Session session(cpu, 2);
  for (const int activation : {0, 1, 2, -1, 3}) session.check(dense(13, 7, activation), 3);
  for (const auto& [inputs, units] : {std::pair{1, 1}, {0, 4}, {32, 32}, {1, 70}, {3000, 2}, {530, 301}})
    session.check(dense(inputs, units, 0));
}

TEST(WarriorConv, MatchesPlainLoopsWhereverTheWindowsEnd) {
  const Session session(cpu, 2);
  for (const int activation : {0, 1, 2, -1}) session.check(conv(20, 4, 5, 2, 9, activation), 11);
  for (const int inputs : {0, 2, 9, 10}) {
    for (const int step : {1, 3, 5, INT_MAX}) {
      for (const int positions : {1, 3, 12}) session.check(conv(inputs, 3, 2, step, positions, -1));
    }
  }
  session.check(conv(7, 1, 1, 1, 7, 2));
  session.check(conv(3000, 24, 33, 6, 497, -1));
}

TEST(WarriorPool, MatchesPlainLoopsAndGivesEveryTieTheGradient) {
  const Session session(cpu, 2);
  for (const int window : {1, 2, 3, 7, 20, INT_MAX}) {
    for (const int step : {1, 2, 5}) {
      for (const int outputs : {1, 2, 22 / step + 1}) session.check(pool(23, window, step, outputs), 2);
    }
  }
  session.check(pool(60000, 4, 3, 20000));
  session.check(pool(300, 100, 3, 90));
  // Windows past the end hold nothing.
  session.check(pool(5, 2, 2, 9)[1]);
}

TEST(WarriorLstm, MatchesPlainLoops) {
  const Session session(cpu, 2);
  for (const auto& [inputs, size] : {std::pair{1, 1}, {0, 2}, {5, 3}, {16, 32}, {70, 130}})
    session.check(lstm(inputs, size), 2);
}

TEST(Warrior, TakesEmptyLayers) {
  const Session session;
  for (const Call& call :
       {dense(3, 0, 0)[1], dense(3, 0, 0)[2], dense(3, 0, 0)[4], conv(4, 2, 2, 1, 0, 0)[0], conv(4, 2, 2, 1, 0, 0)[1]})
    session.check(call);
  session.check(pool(4, 2, 2, 0));
  session.check(lstm(3, 0));
}

TEST(Warrior, KeepsActivationsFiniteFarFromZero) {
  const Session session;
  const int w = session.put({0, -1e300, 0, -800, 0, 800, 0, 1e300}), x = session.put({1}), o = session.put(Values(4));
  CPU_FeedForward(session.context, w, x, o, 1, WARRIOR_SIGMOID);
  session.expect({o}, {{0, 0, 1, 1}});
  CPU_FeedForward(session.context, w, x, o, 1, WARRIOR_TANH);
  session.expect({o}, {{-1, -1, 1, 1}});
}

TEST(Warrior, FollowsAChangingLearningRate) {
  const Session session;
  Call call = dense(4, 3, 0)[4];
  for (const double rate : {0.5, 0.01, 0.}) {
    call.numbers[1] = rate;
    session.check(call);
  }
}

TEST(Warrior, StaysRightAfterMoreSizesThanItKeepsPlansFor) {
  const Session session;
  const int t = session.put(Values(1100, 3)), o = session.put(Values(1100, 1)), ig = session.put(Values(1100));
  for (int count = 1; count < 1100; ++count) ASSERT_EQ(CPU_CalcOutputGradient(session.context, t, o, ig, -1, count), 1);
  const Values found = session.get(ig, 1100);
  EXPECT_EQ(std::reduce(found.begin(), found.end()), 2 * 1099);
}

/// With two arguments in one buffer, both are read before either is written.
void check_shared(const Session& session, const Call& call, std::size_t first, std::size_t second) {
  SCOPED_TRACE(call.function.name + testing::PrintToString(std::pair{first, second}));
  std::vector<Values> arrays = contents_for(call);
  Values shared = arrays[arrays[first].size() > arrays[second].size() ? first : second];
  for (double& value : shared) value = std::abs(value);
  arrays[first] = arrays[second] = shared;
  // It would have more units than weights.
  if (call.function.name == "FeedForward") arrays[0].resize(arrays[2].size() * (call.lengths[1] + 1), 0.5);
  if (arrays[first] != arrays[second]) return;
  std::vector<int> handles = session.put_all(arrays);
  handles[second] = handles[first];
  ASSERT_EQ(session.make(call, handles), 1);
  call.function.on_loops(arrays.data(), call.numbers.data());
  if (arrays[first] == shared) arrays[first] = arrays[second];
  if (arrays[second] == shared) arrays[second] = arrays[first];
  if (arrays[first] == arrays[second]) session.expect(handles, arrays);
}

TEST(Warrior, TakesOneBufferForAnyTwoArguments) {
  const Session session;
  for (const Call& call : one_of_each()) {
    for (std::size_t second = 1; second < call.lengths.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) check_shared(session, call, first, second);
    }
  }
}

/// The direction of descent of Σ g·outputs(x), from central differences.
void expect_differences(const Values& found, Values x, const Values& g,
                        const std::function<Values(const Values&)>& outputs) {
  for (std::size_t at = 0; at < x.size(); ++at) {
    const auto moved = [&](double distance) {
      x[at] += distance;
      return std::inner_product(g.begin(), g.end(), outputs(x).begin(), 0.);
    };
    const double above = moved(1e-5), below = moved(-2e-5);
    x[at] += 1e-5;
    EXPECT_NEAR(found[at], (above - below) / 2e-5, 1e-8) << "at " << at;
  }
}

/// `forward` takes (w, x, o), `back` (w, g, o, ig) and `update` (w, g, x, dw), all with no activation.
void check_layer_gradients(const Call& forward, const Call& back, Call update) {
  const Session session;
  const std::vector<Values> arrays = contents_for(update);
  const Values &w = arrays[0], &g = arrays[1], &x = arrays[2];
  const auto outputs = [&](const Values& weights, const Values& inputs) {
    const std::vector<int> handles = session.put_all({weights, inputs, g});
    session.make(forward, handles);
    return session.get(handles[2], g.size());
  };
  const int ig = session.put(x), dw = session.put(Values(w.size()));
  session.make(back, {session.put(w), session.put(g), session.put(x), ig});
  expect_differences(session.get(ig, x.size()), x, g, [&](const Values& moved) { return outputs(w, moved); });
  update.numbers[1] = 1;
  session.make(update, {session.put(w), session.put(g), session.put(x), dw});
  expect_differences(session.get(dw, w.size()), w, g, [&](const Values& moved) { return outputs(moved, x); });
}

TEST(WarriorGradients, OfDenseAndConvolutionalLayersMatchFiniteDifferences) {
  const std::vector<Call> layer = dense(7, 5, -1), filters = conv(12, 3, 5, 2, 6, -1);
  check_layer_gradients(layer[0], layer[2], layer[3]);
  check_layer_gradients(filters[0], filters[1], filters[2]);
}

TEST(WarriorGradients, OfTheSquaredErrorMatchFiniteDifferences) {
  const Session session;
  const Values biases{-0.7, 0.2, 1.1}, targets{0.1, 0.9, 0.4};
  const int o = session.put(biases), t = session.put(targets), ig = session.put(biases);
  for (const int activation : {0, 1, 2, -1}) {
    const auto errors = [&](const Values& z) {
      CPU_FeedForward(session.context, session.put(z), t, o, 0, activation);
      Values squares = session.get(o, 3);
      for (int j = 0; j < 3; ++j) squares[j] = std::pow(targets[j] - squares[j], 2);
      return squares;
    };
    errors(biases);
    CPU_CalcOutputGradient(session.context, t, o, ig, activation, 3);
    expect_differences(session.get(ig, 3), biases, Values(3, -0.5), errors);
  }
}

TEST(WarriorGradients, OfPoolingMatchFiniteDifferences) {
  const Session session;
  const Values x{0.3, -1, 2, 0.7, 0.1, 1.5, -0.2, 0.9}, g{1, -2, 3, 0.5};
  const int o = session.put(g), ig = session.put(x);
  const auto outputs = [&](const Values& moved) {
    CPU_FeedForwardProof(session.context, session.put(moved), o, 8, 3, 2, 4);
    return session.get(o, 4);
  };
  outputs(x);
  CPU_CalcInputGradientProof(session.context, session.put(x), session.put(g), o, ig, 4, 3, 2, 8);
  expect_differences(session.get(ig, 8), x, g, outputs);
}

TEST(WarriorGradients, OfAnLstmStepMatchFiniteDifferences) {
  const Session session;
  const std::int64_t context = session.context;
  const std::vector<Values> arrays = contents_for(lstm(3, 2)[0]);
  const Values &w = arrays[0], &x = arrays[2], g{0.8, -1.3};
  const int gates = session.put(Values(8)), cache = session.put(g), errors = session.put(Values(8));
  int memory = 0;
  const auto outputs = [&](const Values& weights, const Values& inputs) {
    const int h = session.put(arrays[1]);
    memory = session.put({0.6, -0.4, 9, 9});
    CPU_LSTMGates(context, session.put(weights), h, session.put(inputs), gates, 2, 3);
    CPU_LSTMState(context, gates, memory, h, cache, h, 2);
    return session.get(h, 2);
  };
  outputs(w, x);
  const int of_w = session.put(w), of_x = session.put(x);
  CPU_LSTMGateGradient(context, session.put(g), memory, gates, errors, 2);
  CPU_LSTMWeightsGradient(context, errors, cache, session.put(x), of_w, 2, 3);
  CPU_LSTMInputsGradient(context, errors, session.put(w), of_x, 2, 3);
  expect_differences(session.get(of_w, w.size()), w, g, [&](const Values& moved) { return outputs(moved, x); });
  expect_differences(session.get(of_x, x.size()), x, g, [&](const Values& moved) { return outputs(w, moved); });
}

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

TEST(EightContexts, OfWarriorRunOnEightThreads) {
  const std::vector<Call> small = one_of_each(), shared_out = dense(400, 300, 0);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&] {
      for (const auto* list : {&small, &shared_out}) Session(cpu, 2).check(*list);
    });
  }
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
  check_shared(session, lstm(3, 2)[1], 2, 4);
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

}  // namespace
}  // namespace calls
