#include <iterator>

#include "core/element.h"
#include "core/fail.h"
#include "weft/io/atomic_file.h"
#include "weft/io/csv.h"

namespace weft {
namespace {

template <class T>
void append_number(std::string& text, T value) {
  if constexpr (std::is_integral_v<T>) {
    fmt::format_to(std::back_inserter(text), "{}", +value);
  } else if constexpr (std::is_same_v<T, Half>) {
    append_number(text, from_half(value));
  } else {
    const std::size_t start = text.size();
    fmt::format_to(std::back_inserter(text), "{}", value);
    // Or the line "1,5" could be one number.
    if (text.find_first_not_of("-0123456789", start) == std::string::npos) text += ".0";
  }
}

}  // namespace

void write_csv(const std::filesystem::path& path, const Tensor& tensor, char separator) {
  const Tensor packed = tensor.detached().to_host().contiguous();
  const Index width = tensor.rank() == 0 ? 1 : tensor.shape().from(1).elements();
  AtomicFile file(path);
  with_element_type(packed.dtype(), [&]<class T>(T) {
    std::string cell;
    Index count = 0;
    for (const T value : packed.data<T>()) {
      cell.clear();
      append_number(cell, value);
      file.write(cell += ++count % width == 0 ? '\n' : separator);
    }
  });
  file.commit();
}

}  // namespace weft
