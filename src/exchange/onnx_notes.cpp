#include "exchange/onnx_notes.h"

#include <charconv>
#include <span>

#include "core/fail.h"

namespace weft::onnx_notes {

std::string to_hex(std::string_view bytes) {
  return fmt::format("{:02x}",
                     fmt::join(std::span(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()), ""));
}

std::string from_hex(std::string_view text) {
  std::string bytes;
  for (std::size_t start = 0; start < text.size(); start += 2) {
    const std::string_view pair = text.substr(start, 2);
    unsigned char byte = 0;
    if (std::from_chars(pair.data(), pair.data() + pair.size(), byte, 16).ptr - pair.data() != 2) {
      fail("the note \"{}\" must be pairs of hexadecimal digits, but has \"{}\"", node, pair);
    }
    bytes.push_back(static_cast<char>(byte));
  }
  return bytes;
}

}  // namespace weft::onnx_notes
