#pragma once

#include "studio/folder.h"
#include "weft/io/atomic_file.h"
#include "weft/model/graph.h"

namespace weft::studio {

/// Typed values go through files, so that they are read just as a file of the same text would be.
class TypedInputs {
 public:
  Graph::Source source_for(const std::string& text) {
    if (!folder_) folder_.emplace();
    paths_.push_back((folder_->path() / fmt::format("{}.csv", paths_.size())).string());
    AtomicFile file(paths_.back());
    file.write(text);
    file.commit();
    return {"file", {{"path", paths_.back()}}};
  }

  std::string without_paths(std::string message) const {
    for (const std::string& path : paths_) {
      const std::size_t start = message.find(path);
      if (start != std::string::npos) message.replace(start, path.size(), "what was typed");
    }
    return message;
  }

 private:
  std::optional<ScratchFolder> folder_;
  std::vector<std::string> paths_;
};

}  // namespace weft::studio
