#pragma once

#include <list>
#include <mutex>

#include "studio/api.h"
#include "weft/nn/state.h"

namespace weft::studio {

/// A working copy of a design.
struct Document {
  std::string id{};
  std::string name{};
  /// The .weft file that Save writes, and the file that was opened. Either may be empty.
  std::string file{};
  std::string origin{};
  /// What `stamp_of` said of the file, or else of the origin, when it was last read or written.
  std::string stamp{};
  Index revision = 0;
  /// The tab that wrote that revision, and the last revision that the tab had then heard of.
  std::string writer{};
  Index writer_base = 0;
  /// Of the present design, and of the one that was opened or last saved.
  std::string digest{};
  std::string saved_digest{};
  bool has_weights = false;
  Index modified = 0;

  bool is_unsaved() const { return digest != saved_digest; }
};

/// The working copies, each a folder of revisions in .weft-studio. Whatever a call has changed is on the disk when it
/// returns, and nothing is kept elsewhere, so a server that is killed loses nothing.
class Documents {
 public:
  /// Fills in the id and the revision.
  Document create(Document document, const Json& design, const State& weights, bool is_saved);
  Document get(const std::string& id);
  /// Newest first.
  std::vector<Document> list();
  void discard(const std::string& id);

  /// Adds a revision, unless the design is the present one. Throws if another tab has written since revision `base`.
  /// `then` may change the record before any other call sees it, and the revision stays even if it throws.
  Document update(const std::string& id, const Json& design, Index base, const std::string& writer,
                  const std::function<void(Document&)>& then = {});
  Json design(const Document& document, Index revision);
  /// Newest first, each with its time.
  std::vector<std::pair<Index, Index>> revisions(const Document& document);

  /// They never change. Empty if it has none.
  State weights(const std::string& id);

 private:
  void forget_old_documents();
  void cache_weights(const std::string& id, const State& weights);

  std::recursive_mutex mutex_;
  /// The last few that were used, newest first.
  std::list<std::pair<std::string, State>> weights_;
};

}  // namespace weft::studio
