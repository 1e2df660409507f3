// Times ONNX Runtime's Run with bound inputs and outputs, free of Python's call overhead. bench/install-peers builds
// it.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <map>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr const char* usage =
    "usage: time-onnxruntime MODEL.onnx THREADS SECONDS [INPUT=FILE.npy | INPUT=1x3x224x224]...\n"
    "Prints the median microseconds of a call. An input without a file is random if it holds floats, and else zero.\n"
    "Its free sizes are 1 unless a shape is given.\n";

using Clock = std::chrono::steady_clock;

std::vector<int64_t> numbers_in(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return letter < '0' || letter > '9'; }, ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<int64_t>(stream), {}};
}

/// The file must be row-major, with the input's own type.
Ort::Value read_array(const std::string& path, ONNXTensorElementDataType type) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes{std::istreambuf_iterator<char>(file), {}};
  const std::size_t open = bytes.find("'shape': (");
  if (open == std::string::npos) throw std::runtime_error(path + " is not an .npy file");
  const std::vector<int64_t> shape = numbers_in(bytes.substr(open, bytes.find(')', open) - open));
  Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size(), type);
  const std::size_t start = bytes.find('\n', open) + 1;
  if (bytes.size() - start != value.GetTensorSizeInBytes()) throw std::runtime_error(path + " has another type");
  std::memcpy(value.GetTensorMutableRawData(), bytes.data() + start, bytes.size() - start);
  return value;
}

template <class Number>
void fill_at_random(Ort::Value& value) {
  std::mt19937 generator;
  std::generate_n(value.GetTensorMutableData<Number>(), value.GetTensorSizeInBytes() / sizeof(Number),
                  [&] { return std::uniform_real_distribution<Number>()(generator); });
}

Ort::Value make_input(const Ort::TypeInfo& info, const std::string& given) {
  const ONNXTensorElementDataType type = info.GetTensorTypeAndShapeInfo().GetElementType();
  if (given.ends_with(".npy")) return read_array(given, type);
  std::vector<int64_t> shape = given.empty() ? info.GetTensorTypeAndShapeInfo().GetShape() : numbers_in(given);
  std::ranges::replace(shape, -1, 1);
  Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size(), type);
  std::memset(value.GetTensorMutableRawData(), 0, value.GetTensorSizeInBytes());
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) fill_at_random<float>(value);
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE) fill_at_random<double>(value);
  return value;
}

double median_microseconds(Ort::Session& session, const Ort::IoBinding& binding, double seconds) {
  const Ort::RunOptions options;
  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  for (auto start = Clock::now(); times.size() < 5 || start < end; start = Clock::now()) {
    session.Run(options, binding);
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double time_model(const std::vector<std::string>& words) {
  const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(std::stoi(words[1])).SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  Ort::Session session(environment, words[0].c_str(), options);

  std::map<std::string, std::string> given;
  const std::vector<std::string> inputs = session.GetInputNames();
  for (auto word = words.begin() + 3; word != words.end(); ++word) {
    const std::string name = word->substr(0, word->find('='));
    if (std::ranges::count(inputs, name) == 0) throw std::runtime_error("the model has no input " + name);
    given[name] = word->substr(name.size() + 1);
  }
  Ort::IoBinding binding(session);
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    binding.BindInput(inputs[place].c_str(), make_input(session.GetInputTypeInfo(place), given[inputs[place]]));
  }

  // The first run finds the outputs' shapes, and the others write to the same memory.
  const std::vector<std::string> outputs = session.GetOutputNames();
  const Ort::MemoryInfo host = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  for (const std::string& name : outputs) binding.BindOutput(name.c_str(), host);
  session.Run(Ort::RunOptions(), binding);
  const std::vector<Ort::Value> results = binding.GetOutputValues();
  for (std::size_t place = 0; place < outputs.size(); ++place)
    binding.BindOutput(outputs[place].c_str(), results[place]);
  return median_microseconds(session, binding, std::stod(words[2]));
}

}  // namespace

int main(int count, char** words) {
  if (count < 4) {
    std::fputs(usage, stderr);
    return 2;
  }
  try {
    std::printf("%.3f\n", time_model({words + 1, words + count}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "time-onnxruntime: %s\n", error.what());
    return 1;
  }
}
