#include "io/input_file.h"

#include <zlib.h>

#include <algorithm>
#include <utility>

#include "io/file_system.h"

namespace weft {
namespace {

[[noreturn]] void fail_truncated(std::string_view part, std::uint64_t needed, std::uint64_t left) {
  fail("the file is truncated: {} should take {} bytes, but only {} are left", part, needed, left);
}

}  // namespace

void InputFile::Closer::operator()(std::FILE* stream) const { std::fclose(stream); }
void InputFile::Closer::operator()(gzFile_s* stream) const { gzclose(stream); }

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  // The size comes first: opening a pipe would wait for a writer.
  std::error_code error;
  size_ = std::filesystem::file_size(path_, error);
  if (error == std::errc::not_supported) fail("it is a pipe or a device, not a regular file");
  if (error) fail("{}", error.message());
  if (size_ == 0) fail("the file is empty");
  stream_.reset(open_stream(path_, "rb"));
  if (!stream_) fail("{}", last_system_error());
}

bool InputFile::starts_with(std::string_view signature) {
  std::string start(signature.size(), '\0');
  start.resize(read_up_to(std::as_writable_bytes(std::span(start))));
  if (gzip_ ? gzrewind(gzip_.get()) != 0 : std::fseek(stream(), 0, SEEK_SET) != 0) fail("{}", last_system_error());
  position_ = 0;
  return start == signature;
}

void InputFile::decompress_if_gzipped() {
  if (gzip_ || read_member_ || !starts_with("\x1f\x8b")) return;
  gzip_.reset(open_gzip(path_));
  if (!gzip_) fail("{}", last_system_error());
}

void InputFile::require_at_least(std::uint64_t count, std::string_view part) const {
  if (gzip_ && count / max_deflate_ratio > size_) {
    fail("the file is truncated: {} should take {} bytes, which {} gzipped bytes cannot hold", part, count, size_);
  }
  if (!gzip_ && count > size_ - position_) fail_truncated(part, count, size_ - position_);
}

void InputFile::require_rest(std::uint64_t count, std::string_view part) const {
  require_at_least(count, part);
  if (!gzip_ && count < size_ - position_) {
    fail("the file is too long: {} should take {} bytes, but {} are left", part, count, size_ - position_);
  }
}

std::size_t InputFile::read_up_to(std::span<std::byte> bytes) {
  if (bytes.empty()) return 0;
  std::size_t count = 0;
  if (read_member_) {
    count = read_member_(bytes);
  } else if (gzip_) {
    count = gzfread(bytes.data(), 1, bytes.size(), gzip_.get());
    int status = Z_OK;
    const std::string_view message = gzerror(gzip_.get(), &status);
    if (status == Z_BUF_ERROR) fail("the file is truncated: its gzip stream has no end");
    // zlib puts the path in front of the cause.
    if (status != Z_OK) fail("its gzip stream is damaged:{}", message.substr(message.rfind(':') + 1));
  } else {
    count = std::fread(bytes.data(), 1, bytes.size(), stream());
    if (std::ferror(stream())) fail("{}", last_system_error());
  }
  position_ += count;
  return count;
}

void InputFile::read(std::span<std::byte> bytes, std::string_view part) {
  const std::size_t count = read_up_to(bytes);
  if (count < bytes.size()) fail_truncated(part, bytes.size(), count);
}

std::string InputFile::read_text(std::uint64_t count, std::string_view part) {
  require_at_least(count, part);
  std::string text(count, '\0');
  read(std::as_writable_bytes(std::span(text)), part);
  return text;
}

std::uint64_t InputFile::read_number(int width, std::endian order, std::string_view part) {
  std::string bytes = read_text(width, part);
  if (order == std::endian::little) std::ranges::reverse(bytes);
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

std::shared_ptr<std::byte> InputFile::map_rest(std::size_t alignment) const {
  if (gzip_ || read_member_ || position_ % alignment != 0) return nullptr;
  const std::shared_ptr<std::byte> whole = map_stream(stream(), size_);
  return whole ? std::shared_ptr<std::byte>(whole, whole.get() + position_) : nullptr;
}

void InputFile::require_end() {
  std::byte next{};
  if (read_up_to({&next, 1}) > 0) fail("the file is too long: more follows the array that its header describes");
}

}  // namespace weft
