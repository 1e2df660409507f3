#include "studio/documents.h"

#include <algorithm>
#include <charconv>

#include "core/hash.h"
#include "studio/devices.h"
#include "studio/folder.h"
#include "weft/io/safetensors.h"

namespace weft::studio {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Document, name, file, origin, stamp, revision, writer, writer_base, digest,
                                   saved_digest, has_weights, modified)

namespace {

constexpr int id_digits = 16;
constexpr const char* record_name = "record.json";
/// The last so many revisions are kept, and of those before, the first and one in every so many.
constexpr Index kept_revisions = 100;
/// Beside all those with unsaved edits.
constexpr std::size_t kept_documents = 20;
constexpr std::size_t cached_weights = 3;

[[noreturn]] void refuse_document(const std::string& id) {
  throw Refusal(Refusal::Kind::missing, fmt::format("there is no document \"{:.40}\" in this folder", id));
}

fs::path document_file(const std::string& id, const std::string& name) {
  if (id.size() != id_digits || id.find_first_not_of("0123456789abcdef") != std::string::npos) refuse_document(id);
  return private_folder(fs::path("documents") / id / name);
}

fs::path record_file(const std::string& id) { return document_file(id, record_name); }
fs::path weights_file(const std::string& id) { return document_file(id, "weights.safetensors"); }
fs::path revision_file(const std::string& id, Index revision) {
  return document_file(id, fmt::format("{}.json", revision));
}

std::string digest_of(const Json& design) {
  Hash hash;
  hash.add(text_of(design));
  return fmt::format("{:x}", hash.value());
}

/// The revision is written before the record that names it.
void add_revision(Document& document, const Json& design) {
  write_json(revision_file(document.id, ++document.revision), design);
  document.digest = digest_of(design);
  document.modified = milliseconds_since_1970();
  const Index old = document.revision - kept_revisions;
  if (old > 1 && old % kept_revisions != 0) fs::remove(revision_file(document.id, old));
}

}  // namespace

Document Documents::create(Document document, const Json& design, const State& weights, bool is_saved) {
  document.id = random_hex(id_digits);
  document.has_weights = !weights.empty();
  Safetensors file;
  for (const auto& [name, tensor] : weights) file.tensors[name] = tensor;

  const std::scoped_lock lock(mutex_);
  make_folder(record_file(document.id).parent_path());
  try {
    if (document.has_weights) write_safetensors(weights_file(document.id), file);
    add_revision(document, design);
    document.saved_digest = is_saved ? document.digest : "";
    write_json(record_file(document.id), document);
  } catch (...) {
    discard(document.id);
    throw;
  }
  if (document.has_weights) cache_weights(document.id, weights);
  forget_old_documents();
  return document;
}

Document Documents::get(const std::string& id) {
  if (!fs::exists(record_file(id))) refuse_document(id);
  auto document = read_json(record_file(id)).get<Document>();
  document.id = id;
  return document;
}

std::vector<Document> Documents::list() {
  std::vector<Document> all;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(private_folder("documents"), absent)) {
    try {
      all.push_back(get(entry.path().filename().string()));
    } catch (const std::exception&) {
      // One that is damaged, or is being made, must not hide the rest.
    }
  }
  std::ranges::sort(all, std::greater(), &Document::modified);
  return all;
}

void Documents::discard(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  fs::remove_all(record_file(id).parent_path());
  weights_.remove_if([&](const auto& entry) { return entry.first == id; });
}

void Documents::forget_old_documents() {
  // One with no record was being made when a server was killed.
  for (const fs::directory_entry& entry : fs::directory_iterator(private_folder("documents"))) {
    std::error_code unknown;
    if (!fs::exists(entry.path() / record_name, unknown) && !unknown) fs::remove_all(entry.path(), unknown);
  }
  std::size_t saved = 0;
  for (const Document& document : list()) {
    if (!document.is_unsaved() && ++saved > kept_documents) discard(document.id);
  }
}

Document Documents::update(const std::string& id, const Json& design, Index base, const std::string& writer,
                           const std::function<void(Document&)>& then) {
  const std::scoped_lock lock(mutex_);
  Document document = get(id);
  if (digest_of(design) != document.digest) {
    // A tab whose last answer was lost is behind only by its own edits.
    const bool is_own = !writer.empty() && writer == document.writer && base == document.writer_base;
    if (base != document.revision && !is_own) {
      throw Refusal(Refusal::Kind::stale,
                    fmt::format("another tab has saved revision {}, and this one has {}", document.revision, base));
    }
    add_revision(document, design);
    document.writer = writer;
    document.writer_base = base;
    write_json(record_file(id), document);
  }
  if (then) {
    then(document);
    write_json(record_file(id), document);
  }
  return document;
}

Json Documents::design(const Document& document, Index revision) {
  const fs::path file = revision_file(document.id, revision);
  if (!fs::exists(file)) throw Refusal(Refusal::Kind::missing, fmt::format("revision {} is not kept", revision));
  return read_json(file);
}

std::vector<std::pair<Index, Index>> Documents::revisions(const Document& document) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<Index, Index>> kept;
  for (const fs::directory_entry& entry : fs::directory_iterator(record_file(document.id).parent_path())) {
    const std::string name = entry.path().filename().string();
    Index revision = 0;
    std::from_chars(name.data(), name.data() + name.size(), revision);
    if (revision > 0 && revision <= document.revision) kept.emplace_back(revision, time_of(entry.path()));
  }
  std::ranges::sort(kept, std::greater());
  return kept;
}

State Documents::weights(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto cached = std::ranges::find(weights_, id, [](const auto& entry) { return entry.first; });
  if (cached != weights_.end()) {
    weights_.splice(weights_.begin(), weights_, cached);
    return cached->second;
  }
  State state;
  if (!get(id).has_weights) return state;
  // They outlive the request, so they must not hold on to its device.
  const DeviceScope shared(shared_host());
  for (const auto& [name, tensor] : read_safetensors(weights_file(id)).tensors) state.push_back({name, tensor});
  cache_weights(id, state);
  return state;
}

void Documents::cache_weights(const std::string& id, const State& weights) {
  weights_.emplace_front(id, weights);
  if (weights_.size() > cached_weights) weights_.pop_back();
}

}  // namespace weft::studio
