#include <algorithm>
#include <limits>
#include <set>

#include "core/layout.h"
#include "io/pickle.h"
#include "io/pth_names.h"
#include "io/stored_array.h"
#include "io/zip_archive.h"
#include "weft/io/pth.h"

namespace weft {
namespace {

/// Writes protocol 2, which is all that PyTorch's weights-only mode reads.
class Pickler {
 public:
  using Code = pickle::Code;

  std::string state_dict(const State& tensors) {
    put(Code::proto, "\2");
    put_empty_dict();
    for (std::size_t place = 0; place < tensors.size(); ++place) {
      put_text(tensors[place].name);
      put_tensor(tensors[place].tensor, std::to_string(place));
      put(Code::setitem);
    }
    put(Code::stop);
    return std::move(bytes_);
  }

 private:
  void put(Code code, std::string_view operand = {}) { (bytes_ += static_cast<char>(code)) += operand; }
  void put_text(const std::string& text) { put(Code::binunicode, little_endian(text.size(), 4) + text); }

  void put_integer(Index number) {
    if (number <= std::numeric_limits<std::int32_t>::max()) return put(Code::binint, little_endian(number, 4));
    put(Code::long1, little_endian(8, 1) + little_endian(number, 8));
  }

  void put_global(std::string_view name) {
    const std::size_t dot = name.rfind('.');
    put(Code::global, fmt::format("{}\n{}\n", name.substr(0, dot), name.substr(dot + 1)));
  }

  void put_empty_dict() {
    put_global(pth::ordered_dict);
    put(Code::empty_tuple);
    put(Code::reduce);
  }

  void put_sizes(const Shape& sizes) {
    put(Code::mark);
    for (const Index size : sizes) put_integer(size);
    put(Code::tuple);
  }

  void put_tensor(const Tensor& tensor, const std::string& key) {
    const auto storage = std::ranges::find(pth::typed_storages, tensor.dtype(), &pth::StorageClass::type);
    const bool is_typed = storage != pth::typed_storages.end();
    put_global(is_typed ? pth::rebuild : pth::rebuild_with_type);
    put(Code::mark);

    put(Code::mark);
    put_text("storage");
    put_global(is_typed ? storage->name : pth::untyped_storage);
    put_text(key);
    put_text("cpu");
    put_integer(tensor.elements() * static_cast<Index>(is_typed ? 1 : size_of(tensor.dtype())));
    put(Code::tuple);
    put(Code::binpersid);

    put_integer(0);
    put_sizes(tensor.shape());
    put_sizes(Layout::row_major(tensor.shape()).strides);
    put(Code::newfalse);
    put_empty_dict();
    if (!is_typed) put_global(fmt::format("torch.{}", tensor.dtype()));
    put(Code::tuple);
    put(Code::reduce);
  }

  std::string bytes_;
};

}  // namespace

void write_pth(const std::filesystem::path& path, const State& tensors) {
  std::vector<ZipMember> members{
      {"archive/data.pkl", Pickler().state_dict(tensors)}, {"archive/byteorder", "little"}, {"archive/version", "3\n"}};
  std::set<std::string_view> names;
  for (const auto& [name, tensor] : tensors) {
    members.push_back({.name = fmt::format("archive/data/{}", names.size()), .elements = tensor});
    if (!names.insert(name).second) fail("cannot write {}: two tensors are named \"{}\"", path.string(), name);
  }
  // With `mmap=True`, PyTorch computes on the elements where they lie.
  constexpr std::size_t alignment = 64;
  write_zip(path, members, alignment);
}

}  // namespace weft
