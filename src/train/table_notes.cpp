#include "train/table_notes.h"

#include "core/fail.h"
#include "data/fit_columns.h"

namespace weft {

void report_on_table(const Model& model, const Examples& examples, const RowSplit& split,
                     const std::function<void(const std::string&)>& note) {
  for (const std::string& sentence : describe_fit(model)) note(sentence);
  if (const Index duplicates = count_duplicates(examples, split); duplicates > 0) {
    note(
        fmt::format("Warning: duplicates of training rows are {} of the {} validation rows, so the validation score "
                    "may be too good",
                    duplicates, split.validation.size()));
  }
}

}  // namespace weft
