#include "studio/pictures.h"

#include <png.h>

#include <algorithm>

#include "core/axes.h"
#include "core/element.h"
#include "core/fail.h"
#include "io/base64.h"
#include "studio/statistics.h"

namespace weft::studio {
namespace {

constexpr Index max_shown_side = 2048;

bool has_channels_last(const Shape& shape) {
  const Index last = shape.rank() >= 3 ? shape.back() : 0;
  return (last == 1 || last == 3 || last == 4) && shape[shape.rank() - 3] > 4;
}

bool has_colours_first(const Shape& shape) {
  return shape.rank() >= 3 && !has_channels_last(shape) && shape[shape.rank() - 3] == 3;
}

}  // namespace

Shape planes_shape(const Shape& shape) {
  const auto from_end = [&](int place) { return place <= shape.rank() ? shape[shape.rank() - place] : 1; };
  Shape planes = has_channels_last(shape) ? Shape{from_end(3), from_end(2), from_end(1)}
                                          : Shape{from_end(2), from_end(1), has_colours_first(shape) ? 3 : 1};
  planes.insert(0, shape.elements() / std::max<Index>(planes.elements(), 1));
  return planes;
}

Tensor plane_of(const Tensor& tensor, Index index) {
  const Shape shape = planes_shape(tensor.shape());
  const Tensor planes = has_colours_first(tensor.shape())
                            ? tensor.reshape({shape[0], 3, shape[1], shape[2]}).permute({0, 2, 3, 1})
                            : tensor.reshape(shape);
  return planes.slice(0, index, index + 1).squeeze(0);
}

Tensor thinned(const Tensor& tensor, int row_axis, Index most) {
  const Index rows = tensor.size(row_axis);
  const Index columns = tensor.size(row_axis + 1);
  const Index step = std::max<Index>(divide_up(std::max(rows, columns), most), 1);
  return tensor.slice(row_axis, 0, rows, step).slice(row_axis + 1, 0, columns, step);
}

Tensor pixels_of(const Tensor& image) {
  const Tensor shown = thinned(image, 0, max_shown_side);
  if (shown.dtype() == DType::uint8) return shown.contiguous();
  const Statistics found = statistics_of(shown);
  // Computed colours may overshoot white, as they do on their way to a file.
  const bool are_bytes = shown.size(2) > 1 && found.low >= 0 && found.high > 16 && found.high < 512;
  const bool are_shares = found.low >= 0 && found.high <= 1;
  const double black = are_bytes || are_shares ? 0 : found.low;
  const double white = are_bytes ? 255 : (are_shares ? 1 : found.high);
  std::vector<std::uint8_t> bytes;
  for (const double value : shown.to_vector<double>()) {
    bytes.push_back(convert<std::uint8_t>(white > black ? (255 * ((value - black) / (white - black))) + 0.5 : 128));
  }
  return Tensor::from_values(bytes, shown.shape());
}

std::string data_address(const Tensor& pixels) {
  const Index channels = pixels.size(2);
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(pixels.size(1)),
                  .height = static_cast<png_uint_32>(pixels.size(0)),
                  .format = channels == 1 ? PNG_FORMAT_GRAY : (channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA),
                  .flags = PNG_IMAGE_FLAG_FAST};
  std::vector<unsigned char> file(PNG_IMAGE_PNG_SIZE_MAX(image));
  png_alloc_size_t size = file.size();
  if (png_image_write_to_memory(&image, file.data(), &size, 0, pixels.bytes().data(), 0, nullptr) == 0) {
    fail("cannot draw {}: {}", pixels.shape(), image.message);
  }
  return "data:image/png;base64," + base64_of(std::as_bytes(std::span(file).first(size)));
}

}  // namespace weft::studio
