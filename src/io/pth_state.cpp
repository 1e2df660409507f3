#include "io/pth_state.h"

#include <algorithm>
#include <set>

#include "io/pth_names.h"

namespace weft::pth {
namespace {

using pickle::Object;

constexpr int deepest_nesting = 32;
/// An object may be reached by many paths, and each is a visit.
constexpr std::size_t most_visits = std::size_t{1} << 22;
constexpr std::size_t most_name_bytes = std::size_t{64} << 20;

constexpr std::string_view rebuild_parameter = "torch._utils._rebuild_parameter";

bool is_dict(const Object& object) {
  return object.kind == Object::Kind::dict || (object.kind == Object::Kind::call && object.text == ordered_dict);
}

/// Null if the object is neither a tensor nor a parameter.
const Object* tensor_in(const Object& object) {
  if (object.kind != Object::Kind::call) return nullptr;
  const bool is_parameter = object.text.starts_with(rebuild_parameter) && !object.arguments->items.empty();
  const Object& made = is_parameter ? *object.arguments->items.front() : object;
  return made.kind == Object::Kind::call && (made.text == rebuild || made.text == rebuild_with_type) ? &made : nullptr;
}

/// Keys and values by turns. Python 2 gave an ordered dict its entries as a list of pairs.
std::vector<const Object*> pairs_of(const Object& dict) {
  if (dict.arguments == nullptr || dict.arguments->items.empty()) return dict.items;
  std::vector<const Object*> items;
  for (const Object* pair : dict.arguments->items.front()->items) {
    if (pair->items.size() == 2) items.insert(items.end(), pair->items.begin(), pair->items.end());
  }
  return items;
}

/// The model's part of a checkpoint, by the names that training scripts give it.
const Object& unwrapped(const Object& root) {
  const std::vector<const Object*> items = is_dict(root) ? pairs_of(root) : std::vector<const Object*>();
  for (const char* key : {"state_dict", "model_state_dict", "model_state", "model", "net", "module", "weights"}) {
    for (std::size_t place = 0; place + 1 < items.size(); place += 2) {
      if (items[place]->text == key && is_dict(*items[place + 1])) return *items[place + 1];
    }
  }
  return root;
}

class Walk {
 public:
  std::vector<Entry> tensors_under(const Object& root) {
    std::vector<Entry> found;
    pending_.push_back({tensor_in(root) != nullptr ? "tensor" : "", &root, 0});
    while (!pending_.empty()) {
      const Place place = std::move(pending_.back());
      pending_.pop_back();
      if (const Object* tensor = tensor_in(*place.object)) {
        found.push_back({place.path, tensor});
      } else {
        open(place);
      }
    }
    return found;
  }

 private:
  struct Place {
    std::string path;
    const Object* object;
    int depth;
  };

  void open(const Place& place) {
    const bool has_keys = is_dict(*place.object);
    if (!has_keys && place.object->kind != Object::Kind::list) return;
    if (place.depth == deepest_nesting) fail("its contents are nested past the limit of {} deep", deepest_nesting);
    const std::vector<const Object*> items = has_keys ? pairs_of(*place.object) : place.object->items;
    const Object* const given = place.object->arguments;
    visits_ += items.size() + (given == nullptr || given->items.empty() ? 0 : given->items.front()->items.size());
    const std::size_t width = has_keys ? 2 : 1;
    for (std::size_t entry = items.size() / width; entry-- > 0;) {
      const Object& key = *items[entry * width];
      std::string path = place.path.empty() ? "" : place.path + '.';
      path += !has_keys                        ? std::to_string(entry)
              : key.kind == Object::Kind::text ? key.text
                                               : std::to_string(key.number);
      if ((name_bytes_ += path.size()) > most_name_bytes) break;
      pending_.push_back({std::move(path), items[entry * width + width - 1], place.depth + 1});
    }
    if (visits_ > most_visits || name_bytes_ > most_name_bytes) {
      fail("its contents are past the limit of {} entries, or {} MiB of names", most_visits, most_name_bytes >> 20);
    }
  }

  std::vector<Place> pending_;
  std::size_t visits_ = 0;
  std::size_t name_bytes_ = 0;
};

}  // namespace

void require_allowed(const std::string& name) {
  static const std::set<std::string_view> allowed{
      ordered_dict, rebuild, rebuild_with_type, rebuild_parameter, "torch._utils._rebuild_parameter_with_state",
      bfloat16_storage, untyped_storage, "torch.uint16", "torch.uint32", "torch.uint64",
      // What checkpoints keep beside the weights.
      "torch.Size", "torch.device", "torch.float16", "torch.bfloat16", "torch.float32", "torch.float64",
      "collections.Counter", "__builtin__.set", "_codecs.encode", "argparse.Namespace", "numpy.dtype",
      "numpy.core.multiarray.scalar", "numpy._core.multiarray.scalar"};
  if (allowed.contains(name) || std::ranges::count(typed_storages, name, &StorageClass::name) > 0) return;
  if (name.starts_with("torch._utils.") || (name.starts_with("torch.") && name.ends_with("Storage"))) {
    fail("it holds a kind of tensor that Weft lacks ({}): convert complex, sparse and quantized ones to plain floats",
         name);
  }
  fail(
      "it refers to {}, which is Python code and not data. If you trust the file, load it in PyTorch, and save the "
      "weights alone: torch.save(model.state_dict(), \"weights.pth\")",
      name);
}

std::vector<Entry> entries_of(const Object& root) {
  std::vector<Entry> entries = Walk().tensors_under(unwrapped(root));
  if (entries.empty() && !(is_dict(root) && root.items.empty())) fail("it holds no tensors");
  for (const std::string_view prefix : {"_orig_mod.", "module.", "_orig_mod."}) {
    if (!std::ranges::all_of(entries, [&](const Entry& entry) { return entry.name.starts_with(prefix); })) continue;
    for (Entry& entry : entries) entry.name.erase(0, prefix.size());
  }
  std::set<std::string_view> names;
  for (const Entry& entry : entries) {
    if (!names.insert(entry.name).second) fail("it has two tensors named \"{}\"", entry.name);
  }
  return entries;
}

}  // namespace weft::pth
