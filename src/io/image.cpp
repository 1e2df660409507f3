#include "weft/io/image.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "io/image_codecs.h"
#include "tensor/state.h"
#include "weft/io/atomic_file.h"
#include "weft/ops/arithmetic.h"

namespace weft {
namespace {

constexpr Index max_channels = 4;

Tensor rounded_to_bytes(const Tensor& image) {
  const Tensor levels = image.to(DType::float32).contiguous();
  Tensor bytes = Tensor::uninitialized(image.shape(), DType::uint8);
  std::ranges::transform(levels.data<float>(), bytes.mutable_data<std::uint8_t>().begin(), [](float level) {
    return static_cast<std::uint8_t>(level > 0 ? std::lround(std::min(level, 255.F)) : 0);
  });
  return bytes;
}

template <class Sample>
Tensor grey_column(const Tensor& image) {
  const Index channels = image.size(2);
  const DeviceScope on_host(host_device());
  Tensor grey = Tensor::uninitialized({image.size(0) * image.size(1), 1});
  const Sample* pixel = image.data<Sample>().data();
  for (float& level : grey.mutable_data<float>()) {
    // The luma of ITU-R BT.601, as JPEG defines grey, in whole levels of the file's depth.
    const int luma = channels < 3 ? pixel[0] : (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000;
    level = static_cast<float>(luma) * 255 / std::numeric_limits<Sample>::max();
    pixel += channels;
  }
  return grey;
}

bool is_png(InputFile& file) {
  if (file.starts_with("\x89PNG")) return true;
  if (file.starts_with("\xff\xd8")) return false;
  fail("it is neither a PNG nor a JPEG image");
}

}  // namespace

void require_image_size(Index height, Index width) {
  if (height < 1 || width < 1 || height > max_image_pixels / width) {
    fail("an image must have from 1 to {} pixels, not {} rows of {}", max_image_pixels, height, width);
  }
}

void fail_for_pixels(const InputFile& file, Index height, Index width) {
  fail("the file is truncated: its {} bytes cannot hold {} rows of {} pixels", file.size(), height, width);
}

Tensor read_image(const std::filesystem::path& path) {
  const DeviceScope on_host(host_device());
  return read_file(path, [](InputFile& file) { return is_png(file) ? decode_png(file) : decode_jpeg(file); });
}

ImageHeader read_image_header(const std::filesystem::path& path) {
  return read_file(path, [](InputFile& file) { return is_png(file) ? png_header(file) : jpeg_header(file); });
}

void write_image(const std::filesystem::path& path, const Tensor& image) {
  const DeviceScope on_host(host_device());
  const Tensor plain = image.detached().to_host();
  const Tensor layered = image.rank() == 2 ? plain.unsqueeze(2) : plain;
  if (layered.rank() != 3 || layered.size(2) < 1 || layered.size(2) > max_channels) {
    fail("write_image: {} must be [height, width] or [height, width, 1 to {} channels]", image.shape(), max_channels);
  }
  require_image_size(layered.size(0), layered.size(1));
  const bool holds_samples = image.dtype() == DType::uint8 || image.dtype() == DType::uint16;

  AtomicFile file(path);
  file.write(encode_png(holds_samples ? layered.contiguous() : rounded_to_bytes(layered)));
  file.commit();
}

Tensor create_coordinates(Index height, Index width) {
  if (height < 0 || width < 0) fail("create_coordinates: the height {} and width {} cannot be negative", height, width);
  const Device device = default_device();
  const DeviceScope on_host(host_device());
  Tensor coordinates = Tensor::uninitialized({Shape{height, width}.elements(), 2});
  float* next = coordinates.mutable_data<float>().data();
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      *next++ = static_cast<float>(y);
      *next++ = static_cast<float>(x);
    }
  }
  return coordinates.to(device);
}

Tensor normalized(const std::vector<float>& divisors, const Tensor& tensor) {
  const Index count = std::ssize(divisors);
  if (count != 1 && (tensor.rank() == 0 || count != tensor.size(-1))) {
    fail("normalize: {} divisors do not fit {}: give one, or one for each column", count, tensor.shape());
  }
  for (const float divisor : divisors) {
    if (divisor == 0 || !std::isfinite(divisor)) fail("normalize: cannot divide by {}", divisor);
  }
  return count == 1 ? tensor / divisors.front() : tensor / Tensor::from_vector(divisors, {count});
}

void read_image(const std::filesystem::path& path, Tensor& pixels, int& height, int& width) {
  const Tensor image = read_image(path);
  pixels = image.dtype() == DType::uint8 ? grey_column<std::uint8_t>(image) : grey_column<std::uint16_t>(image);
  pixels = pixels.to(default_device());
  height = static_cast<int>(image.size(0));
  width = static_cast<int>(image.size(1));
}

void write_image(const std::filesystem::path& path, const Tensor& pixels, int height, int width) {
  require_image_size(height, width);
  const Index rows = Index{height} * width;
  if (pixels.rank() == 0 || pixels.rank() > 2 || pixels.size(0) != rows) {
    fail("write_image: {} rows of {} pixels need [{}, channels], not {}", height, width, rows, pixels.shape());
  }
  write_image(path, pixels.detached().to(DType::float32).reshape({height, width, pixels.elements() / rows}));
}

void create_coordinates(int height, int width, Tensor& coordinates) { coordinates = create_coordinates(height, width); }

void normalize(const std::vector<float>& divisors, const Tensor& tensor) {
  if (!is_floating(tensor.dtype())) {
    fail("normalize: {} cannot hold the quotients: use normalized, which returns floats", tensor.dtype());
  }
  const Tensor quotients = normalized(divisors, tensor.detached());
  // A network's output on its way to a picture has a history, which would no longer describe it.
  tensor.state().history = nullptr;
  tensor.assign(quotients);
}

void normalize(std::initializer_list<Divisor> divisors, const Tensor& tensor) {
  std::vector<float> values(divisors.size());
  std::ranges::transform(divisors, values.begin(), &Divisor::value);
  normalize(values, tensor);
}

}  // namespace weft
