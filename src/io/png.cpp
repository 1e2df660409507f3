#include <png.h>

#include <array>

#include "io/image_codecs.h"
#include "io/orientation.h"

namespace weft {
namespace {

ErrorTrap& trap_of(png_structp png) { return *static_cast<ErrorTrap*>(png_get_error_ptr(png)); }
void on_error(png_structp png, const char* message) { trap_of(png).spring("bad PNG data", message); }
// Warnings are about profiles and other chunks that do not change the pixels.
void on_warning(png_structp /*png*/, const char* /*message*/) {}

void read_bytes(png_structp png, png_bytep bytes, std::size_t count) {
  if (std::fread(bytes, 1, count, static_cast<std::FILE*>(png_get_io_ptr(png))) != count) {
    trap_of(png).spring("the file is truncated", "its PNG data has no end");
  }
}

void append_bytes(png_structp png, png_bytep bytes, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(bytes), count);
}

/// libpng's state for reading or writing one image.
class Codec {
 public:
  enum class Direction { read, write };

  explicit Codec(Direction direction) : direction_(direction) {
    const auto create = direction == Direction::read ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, &trap_, on_error, on_warning);
    info = png_create_info_struct(png);
    // Our limit is on the area. libpng's default is a million pixels a side.
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  ~Codec() {
    direction_ == Direction::read ? png_destroy_read_struct(&png, &info, nullptr)
                                  : png_destroy_write_struct(&png, &info);
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  template <class Calls>
  void run(Calls calls) {
    if (!info) fail("libpng could not start");
    trap_.run(calls);
  }

  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  Direction direction_;
  ErrorTrap trap_;
};

struct StoredImage {
  ImageHeader header;
  Orientation orientation;
};

StoredImage read_header(Codec& codec, InputFile& file) {
  png_structp png = codec.png;
  png_infop info = codec.info;
  codec.run([&] {
    png_set_read_fn(png, file.stream(), read_bytes);
    // A text or a profile would be given the memory that its length claims, and then be inflated.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, reinterpret_cast<png_const_bytep>("eXIf"), 1);
    png_read_info(png, info);
  });

  const Index height = png_get_image_height(png, info);
  const Index width = png_get_image_width(png, info);
  require_image_size(height, width);
  if (height * png_get_rowbytes(png, info) / max_deflate_ratio > file.size()) {
    fail_for_pixels(file, height, width);
  }

  png_uint_32 exif_bytes = 0;
  png_bytep exif = nullptr;
  png_get_eXIf_1(png, info, &exif_bytes, &exif);
  return {{height, width, (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0,
           png_get_bit_depth(png, info) == 16 ? DType::uint16 : DType::uint8},
          Orientation::of_exif({exif, exif_bytes})};
}

}  // namespace

ImageHeader png_header(InputFile& file) {
  Codec codec(Codec::Direction::read);
  const StoredImage stored = read_header(codec, file);
  return stored.orientation.upright(stored.header);
}

Tensor decode_png(InputFile& file) {
  Codec codec(Codec::Direction::read);
  const StoredImage stored = read_header(codec, file);
  const Index height = stored.header.height;
  png_structp png = codec.png;
  png_infop info = codec.info;
  int passes = 1;
  codec.run([&] {
    png_set_expand(png);
    png_set_swap(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  Tensor image = Tensor::uninitialized({height, stored.header.width, png_get_channels(png, info)}, stored.header.dtype);
  auto* pixels = reinterpret_cast<png_bytep>(image.mutable_bytes().data());
  codec.run([&] {
    for (int pass = 0; pass < passes; ++pass) {
      for (Index row = 0; row < height; ++row) png_read_row(png, pixels + row * png_get_rowbytes(png, info), nullptr);
    }
    png_read_end(png, nullptr);
  });
  return stored.orientation.upright(image);
}

std::string encode_png(const Tensor& image) {
  constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  const Index height = image.size(0);
  const Index width = image.size(1);
  const int colour_type = colour_types.at(image.size(2) - 1);
  const int depth = image.dtype() == DType::uint16 ? 16 : 8;
  const auto* pixels = reinterpret_cast<png_const_bytep>(image.bytes().data());

  std::string encoded;
  Codec codec(Codec::Direction::write);
  png_structp png = codec.png;
  png_infop info = codec.info;
  codec.run([&] {
    png_set_write_fn(png, &encoded, append_bytes, [](png_structp /*nothing_to_flush*/) {});
    png_set_IHDR(png, info, width, height, depth, colour_type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    for (Index row = 0; row < height; ++row) png_write_row(png, pixels + row * png_get_rowbytes(png, info));
    png_write_end(png, nullptr);
  });
  return encoded;
}

}  // namespace weft
