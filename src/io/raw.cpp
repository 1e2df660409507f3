#include "weft/io/raw.h"

#include "io/stored_array.h"

namespace weft {

Tensor read_raw(const std::filesystem::path& path, DType type) {
  return read_file(path, [&](InputFile& file) {
    if (file.size() % size_of(type) != 0) {
      fail("its {} bytes are not a whole number of {} elements, which take {} each", file.size(), type, size_of(type));
    }
    StoredArray array{{.dtype = type}};
    add_axis(array.shape, file.size() / size_of(type));
    return read_last_elements(file, array);
  });
}

void write_raw(const std::filesystem::path& path, const Tensor& tensor) {
  AtomicFile file(path);
  write_elements(file, tensor);
  file.commit();
}

}  // namespace weft
