#include "studio/comments.h"

#include <algorithm>

#include "io/input_file.h"
#include "model/json.h"
#include "weft/io/atomic_file.h"

namespace weft::studio {
namespace {

std::string design_text(const std::filesystem::path& path) {
  return read_file(path, [](InputFile& file) { return file.read_text(file.size(), "its text"); });
}

}  // namespace

std::string comments_in(const std::filesystem::path& path) {
  std::error_code absent;
  if (std::filesystem::file_size(path, absent) > max_json_bytes || absent) return {};
  const std::string text = design_text(path);
  std::string comments;
  bool is_quoted = false;
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (text[at] == '\\') ++at;
    if (is_quoted || text[at] != '/' || (text[at + 1] != '/' && text[at + 1] != '*')) continue;
    const bool is_block = text[at + 1] == '*';
    const std::size_t end = std::min(is_block ? text.find("*/", at + 2) : text.find_first_of("\r\n", at), text.size());
    comments += text.substr(at, end - at) + (is_block ? "*/\n" : "\n");
    at = end + (is_block ? 1 : 0);
  }
  return comments;
}

void put_comments_first(const std::filesystem::path& path, const std::string& comments) {
  if (comments.empty()) return;
  const std::string text = comments + design_text(path);
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace weft::studio
