#include <random>

#include "backend/backend.h"
#include "support/expect.h"
#include "weft/ops/product.h"
#include "weft/ops/quantization.h"

namespace weft {
namespace {

/// The CPU, as a device that has no float64.
class NarrowBackend final : public Backend {
 public:
  ~NarrowBackend() override { forget_plans(); }

  std::string id() const override { return "narrow"; }
  std::string description() const override { return id(); }
  bool is_host() const override { return true; }
  bool has_float64() const override { return false; }
  MemoryUse memory() override { return host_->memory(); }
  std::byte* allocate(std::size_t bytes) override { return host_->allocate(bytes); }
  void release(std::byte* memory, std::size_t bytes) noexcept override { host_->release(memory, bytes); }
  void upload(std::byte* to, std::span<const std::byte> from) override { host_->upload(to, from); }
  void download(std::span<std::byte> to, const std::byte* from) override { host_->download(to, from); }
  std::unique_ptr<Executable> load(const ir::Program& program) override {
    EXPECT_EQ(std::ranges::count(program.nodes, DType::float64, &ir::Node::type), 0);
    return host_->load(program);
  }

 private:
  std::shared_ptr<Backend> host_ = host_device().backend();
};

std::vector<Device> both_devices() { return {host_device(), Device(std::make_shared<NarrowBackend>())}; }

/// Multiplies [2, terms] by [terms], all of whose bits are random, and compares with a loop that wraps.
template <class T>
void expect_exact(std::size_t terms) {
  std::mt19937_64 bits(terms);
  std::vector<T> a(2 * terms);
  std::vector<T> b(terms);
  std::ranges::generate(a, [&] { return static_cast<T>(bits()); });
  std::ranges::generate(b, [&] { return static_cast<T>(bits()); });
  a[0] = std::numeric_limits<T>::min();
  b[0] = std::numeric_limits<T>::max();
  std::vector<std::uint64_t> sums(2);
  for (std::size_t place = 0; place < a.size(); ++place) {
    sums[place / terms] += static_cast<std::uint64_t>(a[place]) * static_cast<std::uint64_t>(b[place % terms]);
  }
  const Tensor product = matmul(Tensor::from_values(a, {2, terms}), Tensor::from_values(b, {terms}));
  EXPECT_EQ(product.to_vector<T>(), std::vector<T>(sums.begin(), sums.end())) << terms << " terms";
}

TEST(ExactProduct, MatchesWrappingLoopsWithAndWithoutFloat64) {
  for (const Device& device : both_devices()) {
    SCOPED_TRACE(device.id());
    const DeviceScope scope(device);
    for (const std::size_t terms : {1U, 7U, 3000U}) {
      expect_exact<std::int8_t>(terms);
      expect_exact<std::int32_t>(terms);
      expect_exact<std::int64_t>(terms);
      expect_exact<std::uint64_t>(terms);
    }
    expect_exact<std::uint16_t>(300001);
  }
}

TEST(ExactProduct, KeepsLongQuantizedSumsWithAndWithoutFloat64) {
  for (const Device& device : both_devices()) {
    SCOPED_TRACE(device.id());
    const DeviceScope scope(device);
    const Tensor x = Tensor::from_scalar(-128, {1, 4287, 7}, DType::int8);
    const Tensor zero_point = Tensor::from_scalar(127, {}, DType::int8);
    const Tensor w = Tensor::from_scalar(255, x.shape(), DType::uint8);
    const std::vector<int> expected{-255 * 255 * 4287 * 7};
    EXPECT_EQ(convolution_integer(x, w, zero_point).to_vector<int>(), expected);
    EXPECT_EQ(matmul_integer(x.reshape({-1}), w.reshape({-1}), zero_point).to_vector<int>(), expected);
  }
}

}  // namespace
}  // namespace weft
