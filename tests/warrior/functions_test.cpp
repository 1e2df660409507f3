#include <climits>
#include <functional>
#include <numeric>

#include "session.h"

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

TEST(Warrior, TakesOneBufferForAnyTwoArguments) {
  const Session session;
  for (const Call& call : one_of_each()) {
    for (std::size_t second = 1; second < call.lengths.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) session.check_shared(call, first, second);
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

}  // namespace
}  // namespace calls
