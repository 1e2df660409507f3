#pragma once

#include <csetjmp>
#include <string>

#include "io/input_file.h"
#include "weft/tensor.h"

namespace weft {

/// What a file tells of its upright image before its pixels.
struct ImageHeader {
  Index height = 0, width = 0;
  bool has_colour = false;
  DType dtype = DType::uint8;
};

ImageHeader read_image_header(const std::filesystem::path& path);
ImageHeader png_header(InputFile& file);
ImageHeader jpeg_header(InputFile& file);

/// Images here are upright, contiguous uint8 or uint16 [height, width, channels].
Tensor decode_png(InputFile& file);
Tensor decode_jpeg(InputFile& file);
std::string encode_png(const Tensor& image);

/// Throws if an image of this size is empty or past `max_image_pixels`.
void require_image_size(Index height, Index width);
/// For a file that is too short for the size that it claims.
[[noreturn]] void fail_for_pixels(const InputFile& file, Index height, Index width);

/// Turns the error callbacks of a C library into exceptions, which must not pass through its own frames.
class ErrorTrap {
 public:
  /// Runs calls into the library. They must hold no object with a destructor, since `spring` jumps out of them.
  template <class Calls>
  void run(Calls calls) {
    if (setjmp(return_point_) != 0) throw Error(message_);
    calls();
  }

  /// For the library's callback: ends the `run` in progress.
  [[noreturn]] void spring(const char* summary, const char* detail) {
    message_ = fmt::format("{}: {}", summary, detail);
    std::longjmp(return_point_, 1);
  }

 private:
  std::jmp_buf return_point_{};
  std::string message_;
};

}  // namespace weft
