#include <array>
#include <cstdio>
#include <vector>

// Needs <cstdio> before it.
#include <jpeglib.h>

// Numbers its messages by the version that jpeglib.h defines.
#include <jerror.h>

#include "io/image_codecs.h"
#include "io/orientation.h"

namespace weft {
namespace {

void on_error(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  state->err->format_message(state, message.data());
  const char* summary = state->err->msg_code == JWRN_JPEG_EOF ? "the file is truncated" : "bad JPEG data";
  static_cast<ErrorTrap*>(state->client_data)->spring(summary, message.data());
}

// libjpeg only warns of missing or corrupt data, and goes on with made-up pixels.
void on_message(j_common_ptr state, int level) {
  const int code = state->err->msg_code;
  const bool pixels_are_intact = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !pixels_are_intact) on_error(state);
}

/// Each scan of a progressive image goes through all its blocks, however short it is. Encoders write about ten.
void on_progress(j_common_ptr state) {
  constexpr int most_scans = 100;
  if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number <= most_scans) return;
  static_cast<ErrorTrap*>(state->client_data)->spring("bad JPEG data", "it is past the limit of 100 scans");
}

/// libjpeg's state for reading one image.
struct Decoder {
  Decoder() {
    state.err = jpeg_std_error(&errors);
    state.client_data = &trap;
    errors.error_exit = on_error;
    errors.emit_message = on_message;
    trap.run([&] { jpeg_create_decompress(&state); });
    state.progress = &progress;
  }
  ~Decoder() { jpeg_destroy_decompress(&state); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  ErrorTrap trap;
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{.progress_monitor = on_progress};
  jpeg_decompress_struct state{};
};

// CMYK files follow Photoshop in storing each ink inverted, with 255 for none.
void inks_to_rgb(std::span<const JSAMPLE> inks, std::span<JSAMPLE> rgb) {
  for (std::size_t sample = 0; sample < rgb.size(); ++sample) {
    const auto pixel = inks.subspan(sample / 3 * 4, 4);
    rgb[sample] = (pixel[sample % 3] * pixel[3] + 127) / 255;
  }
}

Orientation read_header(Decoder& decoder, InputFile& file) {
  jpeg_decompress_struct& state = decoder.state;
  decoder.trap.run([&] {
    jpeg_stdio_src(&state, file.stream());
    jpeg_save_markers(&state, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&state, TRUE);
  });
  require_image_size(state.image_height, state.image_width);
  // Huffman's codes take at least a bit for each block of 8 × 8 samples, and a sample may stand for 4 × 4 pixels.
  constexpr std::uint64_t most_pixels_in_a_byte = 8 * 64 * 16;
  if (state.arith_code == FALSE &&
      std::uint64_t{state.image_height} * state.image_width / most_pixels_in_a_byte > file.size()) {
    fail_for_pixels(file, state.image_height, state.image_width);
  }
  if (state.out_color_space == JCS_UNKNOWN) fail("its {} channels are not grey, RGB or CMYK", state.num_components);

  constexpr std::string_view exif("Exif\0\0", 6);
  for (jpeg_saved_marker_ptr marker = state.marker_list; marker != nullptr; marker = marker->next) {
    if (std::string_view(reinterpret_cast<const char*>(marker->data), marker->data_length).starts_with(exif)) {
      return Orientation::of_exif({marker->data + exif.size(), marker->data_length - exif.size()});
    }
  }
  return {};
}

}  // namespace

ImageHeader jpeg_header(InputFile& file) {
  Decoder decoder;
  const Orientation orientation = read_header(decoder, file);
  const jpeg_decompress_struct& state = decoder.state;
  return orientation.upright(
      ImageHeader{state.image_height, state.image_width, state.out_color_space != JCS_GRAYSCALE});
}

Tensor decode_jpeg(InputFile& file) {
  Decoder decoder;
  const Orientation orientation = read_header(decoder, file);
  jpeg_decompress_struct& state = decoder.state;
  const Index height = state.image_height;
  const Index width = state.image_width;

  const Index channels = state.out_color_space == JCS_GRAYSCALE ? 1 : 3;
  std::vector<JSAMPLE> inks(state.out_color_space == JCS_CMYK ? width * 4 : 0);
  Tensor image = Tensor::uninitialized({height, width, channels}, DType::uint8);
  const std::span<JSAMPLE> pixels = image.mutable_data<JSAMPLE>();
  decoder.trap.run([&] {
    jpeg_start_decompress(&state);
    while (state.output_scanline < state.output_height) {
      const auto row = pixels.subspan(state.output_scanline * width * channels, width * channels);
      JSAMPROW destination = inks.empty() ? row.data() : inks.data();
      jpeg_read_scanlines(&state, &destination, 1);
      if (!inks.empty()) inks_to_rgb(inks, row);
    }
    jpeg_finish_decompress(&state);
  });
  return orientation.upright(image);
}

}  // namespace weft
