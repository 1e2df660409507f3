#include <algorithm>
#include <map>

#include "io/pth_names.h"
#include "io/pth_state.h"
#include "io/stored_array.h"
#include "io/zip_archive.h"
#include "tensor/state.h"
#include "weft/io/pth.h"

namespace weft {
namespace pth {
namespace {

using pickle::Object;

const Object& item(const Object& list, std::size_t place, Object::Kind kind) {
  if (place >= list.items.size() || list.items[place]->kind != kind) fail("the record of a tensor is damaged");
  return *list.items[place];
}

Shape sizes_in(const Object& list) {
  Shape sizes;
  for (std::size_t place = 0; place < list.items.size(); ++place)
    add_axis(sizes, item(list, place, Object::Kind::integer).number);
  return sizes;
}

/// What the pickle says of a storage: "storage", its class, its key, its device and its length.
struct Declared {
  explicit Declared(const Object& persistent)
      : kind(item(*persistent.arguments, 1, Object::Kind::global).text),
        key(item(*persistent.arguments, 2, Object::Kind::text).text) {
    const auto typed = std::ranges::find(typed_storages, kind, &StorageClass::name);
    array.dtype = typed != typed_storages.end() ? typed->type : kind == bfloat16_storage ? DType::uint16 : DType::uint8;
    add_axis(array.shape, item(*persistent.arguments, 4, Object::Kind::integer).number);
  }

  Tensor read(InputFile& file) const {
    if (byte_count(array) > file.size()) fail("the file is truncated: it cannot hold {}", describe(array));
    Tensor stored = read_elements(file, array);
    if (kind != bfloat16_storage) return stored;
    const DeviceScope on_host(host_device());
    Tensor wide = Tensor::uninitialized(array.shape);
    std::ranges::transform(stored.data<std::uint16_t>(), wide.mutable_data<float>().begin(),
                           [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16); });
    return wide;
  }

  std::string_view kind;
  std::string_view key;
  StoredArray array;
};

DType type_of(const Object& call, const Tensor& storage) {
  if (call.text != rebuild_with_type) return storage.dtype();
  const std::string& name = item(*call.arguments, 6, Object::Kind::global).text;
  const std::optional<DType> type = dtype_named(name.substr(name.rfind('.') + 1));
  if (!type) fail("the type {} is not supported", name);
  return *type;
}

/// A view, so that a file's strides cannot make it allocate.
Tensor view_of(const Object& call, const Tensor& storage) {
  const Object& given = *call.arguments;
  const DType type = type_of(call, storage);
  if (given.items.size() > (call.text == rebuild ? 6 : 7) && !given.items.back()->items.empty())
    fail("it is a negated view: call resolve_neg() on it before saving");
  const Layout layout{sizes_in(item(given, 2, Object::Kind::list)), sizes_in(item(given, 3, Object::Kind::list)),
                      item(given, 1, Object::Kind::integer).number};
  if (layout.strides.rank() != layout.shape.rank()) fail("its sizes and strides differ in number");
  if (layout.shape.elements() == 0) {
    const DeviceScope on_host(host_device());
    return Tensor::uninitialized(layout.shape, type);
  }
  const auto length = static_cast<Index>(storage.elements() * size_of(storage.dtype()) / size_of(type));
  Index room = layout.offset < 0 ? -1 : length - 1 - layout.offset;
  for (int axis = 0; axis < layout.shape.rank() && room >= 0; ++axis) {
    const Index steps = layout.shape[axis] - 1;
    room = steps > 0 && layout.strides[axis] > room / steps ? -1 : room - steps * layout.strides[axis];
  }
  if (room < 0) {
    fail("the shape {} with the strides {} from element {} on reaches outside its storage of {}", layout.shape,
         layout.strides, layout.offset, length);
  }
  return Tensor(std::make_shared<TensorState>(storage.state().storage, layout, type));
}

void for_each_tensor(const std::vector<Entry>& entries,
                     const std::function<void(const Entry&, const Declared&)>& visit) {
  for (const Entry& entry : entries) {
    const auto& [name, call] = entry;
    try {
      visit(entry, Declared(item(*call->arguments, 0, Object::Kind::persistent)));
    } catch (const Error& error) {
      fail("tensor \"{}\": {}", name, error.what());
    }
  }
}

State state_of(const std::vector<Entry>& entries, const std::function<Tensor(const Declared&)>& storage_for) {
  State state;
  for_each_tensor(entries, [&](const Entry& entry, const Declared& declared) {
    const auto& [name, call] = entry;
    state.push_back({name, view_of(*call, storage_for(declared))});
  });
  return state;
}

std::string record_of(const Declared& declared) { return fmt::format("data/{}", declared.key); }

State read_archive(const ZipReader& archive) {
  // Every record lies in one folder, of any name.
  std::map<std::string, std::size_t, std::less<>> records;
  for (std::size_t place = 0; const std::string& name : archive.names())
    records.emplace(name.substr(name.find('/') + 1), place++);
  if (records.contains("constants.pkl")) {
    fail(
        "it is TorchScript, which holds code. If you trust the file, save its weights alone: "
        "torch.save(torch.jit.load(FILE).state_dict(), \"weights.pth\")");
  }
  const auto read = [&](const std::string& name, const std::function<void(InputFile&)>& reader) {
    if (!records.contains(name)) fail("it has no record \"{:.60}\", so it is damaged or is not from torch.save", name);
    archive.read(records.at(name), reader);
  };
  if (records.contains("byteorder")) {
    read("byteorder", [](InputFile& file) {
      if (file.read_text(1, "the byte order") != "l") fail("it is big-endian: save it again on this machine");
    });
  }
  pickle::Contents contents;
  read("data.pkl", [&](InputFile& file) {
    contents = pickle::read(file, require_allowed);
    file.require_end();
  });
  std::set<std::size_t> needed;
  const std::vector<Entry> entries = entries_of(*contents.root);
  for_each_tensor(entries, [&](const Entry& /*entry*/, const Declared& declared) {
    if (const auto found = records.find(record_of(declared)); found != records.end()) needed.insert(found->second);
  });
  archive.require_room(needed);
  std::map<std::string_view, Tensor> storages;
  return state_of(entries, [&](const Declared& declared) {
    Tensor& storage = storages[declared.key];
    if (storage.defined()) return storage;
    read(record_of(declared), [&](InputFile& file) {
      storage = declared.read(file);
      file.require_end();
    });
    return storage;
  });
}

/// Before version 1.6: pickles of a signature, a version, the system, the contents and the storages' keys, and then
/// each storage after its length.
State read_stream(InputFile& file) {
  for (int skipped = 0; skipped < 3; ++skipped) pickle::read(file, require_allowed);
  const pickle::Contents contents = pickle::read(file, require_allowed);
  const pickle::Contents keys = pickle::read(file, require_allowed);
  std::map<std::string_view, const Object*> declarations;
  for (const Object& object : contents.objects) {
    if (object.kind != Object::Kind::persistent) continue;
    declarations.emplace(Declared(object).key, &object);
    if (!object.arguments->items.back()->items.empty())
      fail("it has views of storages, as only PyTorch 0.3 wrote: load it in PyTorch, and save it again");
  }
  std::map<std::string_view, Tensor> storages;
  for (const Object* key : keys.root->items) {
    if (!declarations.contains(key->text)) fail("its list of storages is damaged");
    const Declared declared(*declarations.at(key->text));
    if (std::cmp_not_equal(file.read_number(8, std::endian::little, "a storage's length"), declared.array.shape[0]))
      fail("a storage's length is not what its tensor says");
    storages[declared.key] = declared.read(file);
  }
  return state_of(entries_of(*contents.root), [&](const Declared& declared) {
    if (!storages.contains(declared.key)) fail("its storage is missing");
    return storages.at(declared.key);
  });
}

}  // namespace
}  // namespace pth

State read_pth(const std::filesystem::path& path) {
  return read_file(path, [&](InputFile& file) {
    if (file.starts_with("PK")) return pth::read_archive(ZipReader(path, file.size()));
    if (file.starts_with("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19")) return pth::read_stream(file);
    fail("it is not a file that torch.save wrote");
  });
}

}  // namespace weft
