#include "weft/model/output_files.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "model/array_format.h"
#include "model/extension.h"
#include "weft/io/csv.h"
#include "weft/io/image.h"
#include "weft/io/npy.h"
#include "weft/io/npz.h"
#include "weft/io/raw.h"
#include "weft/ops/arithmetic.h"

namespace weft {
namespace {

struct Extension {
  std::string_view text;
  std::string_view format;
  bool is_written = true;
};

constexpr std::array<Extension, 10> extensions{{{".csv", "csv"},
                                                {".tsv", "csv"},
                                                {".txt", "csv", false},
                                                {".bin", "raw"},
                                                {".raw", "raw"},
                                                {".npy", "npy"},
                                                {".npz", "npz"},
                                                {".png", "image"},
                                                {".jpg", "image", false},
                                                {".jpeg", "image", false}}};

const Extension* extension_of(const std::filesystem::path& path) {
  const auto found =
      std::ranges::find_if(extensions, [&](const auto& known) { return has_extension(path, known.text); });
  return found == extensions.end() ? nullptr : &*found;
}

/// [height, width] or [height, width, channels], also from a batch of one and from channels first.
Tensor as_picture(const NamedTensor& output) {
  constexpr Index max_channels = 4;
  Tensor image = output.tensor;
  while (image.rank() > 3 && image.size(0) == 1) image = image.squeeze(0);
  if (image.rank() == 3 && image.size(2) > max_channels) image = image.permute({1, 2, 0});
  if (image.rank() != 2 && (image.rank() != 3 || image.size(2) > max_channels)) {
    fail("output \"{}\" is {}, but an image is [height, width], with 1 to {} channels before or after those",
         output.name, output.tensor.shape(), max_channels);
  }
  return image.dtype() == DType::boolean ? image.to(DType::uint8) * 255 : image;
}

}  // namespace

std::string_view format_of(const std::filesystem::path& path) {
  const Extension* known = extension_of(path);
  return known != nullptr ? known->format : "";
}

void require_output_format(const std::filesystem::path& path) {
  const Extension* found = extension_of(path);
  if (found != nullptr && found->is_written) return;
  std::vector<std::string_view> written;
  for (const Extension& known : extensions) {
    if (known.is_written) written.push_back(known.text);
  }
  fail("the name \"{}\" must end in one of {}", path.string(), fmt::join(written, ", "));
}

void save_output(const std::filesystem::path& path, const NamedTensor& output) {
  require_output_format(path);
  const DeviceScope on_host(host_device());
  const std::string_view format = format_of(path);
  if (format == "raw") return write_raw(path, output.tensor);
  if (format == "npy") return write_npy(path, output.tensor);
  if (format == "npz") return write_npz(path, {output});
  if (format == "csv") return write_csv(path, output.tensor, has_extension(path, ".tsv") ? '\t' : ',');
  write_image(path, as_picture(output));
}

}  // namespace weft
