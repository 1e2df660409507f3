// Prints the median microseconds of one row's prediction: by the bare compiled plan, by the C API and by
// Model::predict.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>

#include "backend/backend.h"
#include "model/rows.h"
#include "tensor/trace.h"
#include "weft/autograd.h"
#include "weft/c_api.h"
#include "weft/model/model.h"

namespace weft {
namespace {

using Call = std::function<void()>;

/// The calls take turns, so that the machine's drift falls on all alike.
void print_medians(const std::vector<Call>& calls, double seconds) {
  using Clock = std::chrono::steady_clock;
  constexpr int calls_per_turn = 100;
  std::vector<std::vector<double>> times(calls.size());
  for (const auto end = Clock::now() + std::chrono::duration<double>(seconds); Clock::now() < end;) {
    for (std::size_t call = 0; call < calls.size() * calls_per_turn; ++call) {
      const auto start = Clock::now();
      calls[call / calls_per_turn]();
      times[call / calls_per_turn].push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    }
  }
  for (std::vector<double>& own : times) {
    std::ranges::sort(own);
    std::printf("%.3f ", own[own.size() / 2]);
  }
  std::puts("");
}

/// The model's plan with its addresses bound, and nothing round it.
class BarePlan {
 public:
  BarePlan(const Model& model, const Tensor& row) : answer_(Tensor::uninitialized(model.answer_shape())) {
    const NoGradients no_history;
    Trace trace(Trace::Purpose::replay);
    capture_ = trace.finish({answers_of(model.task().loss, model.outputs(trace.add_argument(row)))});
    std::vector<bool> is_weight;
    for (const InputSource& input : capture_.inputs) {
      is_weight.push_back(input.storage != nullptr);
      bindings_.push_back(input.storage ? input.storage->data + (input.layout.offset * size_of(input.type))
                                        : row.state().data());
    }
    bindings_.push_back(answer_.state().data());
    executable_ = model.device().backend()->load_with_fixed(capture_.program, is_weight);
  }

  void run() const { executable_->run(bindings_); }

 private:
  Tensor answer_;
  Capture capture_;
  std::vector<std::byte*> bindings_;
  std::unique_ptr<Executable> executable_;
};

void time_model(const char* path, int threads, double seconds) {
  const DeviceScope scope(Device::cpu(Threads::count(threads)));
  const Model model = load_model(path);
  const Tensor row = Tensor::random_uniform(0, 1, batch_of(1, model.graph().inputs.front().row()));
  const BarePlan plan(model, row);
  const std::vector<float> inputs = row.to_vector();
  std::vector<float> answers(model.answer_size());
  weft_context context = 0;
  weft_open(threads, &context);
  weft_load(context, path);
  const auto through_c = [&] {
    if (weft_predict(context, inputs.data(), std::ssize(inputs), answers.data(), std::ssize(answers)) != WEFT_OK) {
      throw Error("the C API failed");
    }
  };
  print_medians({[&] { plan.run(); }, through_c, [&] { model.predict(row); }}, seconds);
  weft_close(context);
}

}  // namespace
}  // namespace weft

int main(int count, char** words) {
  if (count != 4) {
    std::fputs("usage: prediction_bench FLOAT32_MODEL THREADS SECONDS\n", stderr);
    return 2;
  }
  weft::time_model(words[1], std::stoi(words[2]), std::stod(words[3]));
}
