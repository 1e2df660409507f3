#include "weft/io/npy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <utility>

#include "io/stored_array.h"

namespace weft {
namespace {

// Only structured arrays need a header longer than format 1.0 can hold.
constexpr std::uint64_t most_npy_header_bytes = 65535;
constexpr std::size_t data_alignment = 64;

using TypeCode = std::pair<DType, std::string_view>;
constexpr std::array<TypeCode, 12> numpy_type_codes{{{DType::boolean, "b1"},
                                                     {DType::uint8, "u1"},
                                                     {DType::int8, "i1"},
                                                     {DType::uint16, "u2"},
                                                     {DType::int16, "i2"},
                                                     {DType::uint32, "u4"},
                                                     {DType::int32, "i4"},
                                                     {DType::uint64, "u8"},
                                                     {DType::int64, "i8"},
                                                     {DType::float16, "f2"},
                                                     {DType::float32, "f4"},
                                                     {DType::float64, "f8"}}};

std::string_view unsupported_kind(std::string_view code) {
  switch (code.empty() ? '\0' : code.front()) {
    case 'O': return "Python objects";
    case 'S':
    case 'U': return "strings";
    case 'c': return "complex numbers";
    case 'M':
    case 'm': return "dates or durations";
    case 'V': return "raw records";
    default: return "an unsupported type";
  }
}

/// Parses the Python literal that describes the array: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : length_(text.size()), rest_(text) {}

  StoredArray parse() {
    std::set<std::string_view> keys;
    parse_list("{", "}", [&] {
      const std::string_view key = quoted();
      if (!keys.insert(key).second) fail("its header gives '{}' twice", key);
      expect(":");
      parse_value(key);
    });
    for (const std::string_view key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) fail("its header lacks '{}'", key);
    }
    return array_;
  }

 private:
  void parse_value(std::string_view key) {
    if (key == "descr") {
      parse_type();
    } else if (key == "fortran_order") {
      array_.column_major = accept("True");
      if (!array_.column_major) expect("False");
    } else if (key == "shape") {
      parse_list("(", ")", [&] { add_axis(array_.shape, size()); });
    } else {
      fail("its header has the unknown key '{}'", key);
    }
  }

  void parse_type() {
    if (accept("[")) fail("it holds a structured array: save each field as an array of its own");
    const std::string_view description = quoted();
    const std::string_view code = description.substr(description.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto known = std::ranges::find(numpy_type_codes, code, &TypeCode::second);
    if (known == numpy_type_codes.end()) {
      fail("it holds {} ('{}'): save it as booleans, integers or floats of up to 64 bits", unsupported_kind(code),
           description);
    }
    array_.dtype = known->first;
    array_.order = description.starts_with('>') ? std::endian::big : std::endian::little;
  }

  template <class ParseItem>
  void parse_list(std::string_view open, std::string_view close, ParseItem parse_item) {
    expect(open);
    while (!accept(close)) {
      parse_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view quoted() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  std::uint64_t size() {
    skip_spaces();
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) fail_expecting("a size");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 marked its long integers.
    return value;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(token);
  }

  [[noreturn]] void fail_expecting(std::string_view what) const {
    fail("its header is damaged: expected {} at character {}", what, length_ - rest_.size() + 1);
  }

  std::size_t length_;
  std::string_view rest_;
  StoredArray array_;
};

}  // namespace

std::string npy_header_for(const Tensor& tensor) {
  const char order = size_of(tensor.dtype()) == 1 ? '|' : '<';
  const std::string_view code = std::ranges::find(numpy_type_codes, tensor.dtype(), &TypeCode::first)->second;
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", order, code,
                                 fmt::join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "");
  const std::string start = std::string(npy_signature) + '\1' + '\0';
  constexpr int length_width = 2;
  while ((start.size() + length_width + text.size() + 1) % data_alignment != 0) text += ' ';
  text += '\n';
  return start + little_endian(text.size(), length_width) + text;
}

StoredArray read_npy_header(InputFile& file) {
  file.decompress_if_gzipped();
  if (file.read_text(npy_signature.size(), "the signature") != npy_signature) fail("it is not an .npy file");
  const auto major = file.read_number(1, std::endian::little, "the version");
  const auto minor = file.read_number(1, std::endian::little, "the version");
  if (major < 1 || major > 3 || minor != 0) fail("its format is {}.{}, not 1.0, 2.0 or 3.0", major, minor);

  const auto length = file.read_number(major == 1 ? 2 : 4, std::endian::little, "the header's length");
  if (length > most_npy_header_bytes)
    fail("its header claims {} bytes, past the limit of {}", length, most_npy_header_bytes);
  const StoredArray array = HeaderParser(file.read_text(length, "the header")).parse();
  file.require_rest(byte_count(array), describe(array));
  return array;
}

Tensor read_npy(const std::filesystem::path& path) {
  return read_file(path, [](InputFile& file) { return read_last_elements(file, read_npy_header(file)); });
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  AtomicFile file(path);
  file.write(npy_header_for(tensor));
  write_elements(file, tensor);
  file.commit();
}

}  // namespace weft
