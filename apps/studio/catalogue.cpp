#include <algorithm>

#include "cli/ops.h"
#include "cli/table_format.h"
#include "studio/routes.h"
#include "train/normalization_names.h"
#include "weft/exchange/export.h"
#include "weft/model/sources.h"
#include "weft/model/task.h"
#include "weft/ops/catalogue.h"
#include "weft/train/train.h"

namespace weft::studio {
namespace {

/// The page's words have no spaces.
void join_words(Json& words) { std::ranges::replace(words.get_ref<std::string&>(), ' ', '_'); }

Json form_of(const std::vector<Attribute>& attributes) {
  Json form = Json::array();
  for (const Attribute& attribute : attributes) {
    Json& field = form.emplace_back(cli::record_of(attribute));
    field["words"] = attribute.words;
    join_words(field["type"]);
  }
  return form;
}

Json describe_operator(const Operator& entry) {
  Json answer = cli::record_of(entry);
  for (const char* side : {"inputs", "outputs"}) {
    for (Json& port : answer[side]) join_words(port["count"]);
  }
  answer["attributes"] = form_of(entry.attributes);
  answer["ownsWeights"] = entry.declare != nullptr;
  Json& layer_defaults = answer["layerDefaults"] = Json::object();
  for (const auto& [name, value] : entry.layer_defaults) layer_defaults[name] = json_of(value);
  return answer;
}

/// Of an enumeration's values, up to `last`.
template <class Kind>
Json names_through(Kind last) {
  Json names;
  for (int value = 0; value <= static_cast<int>(last); ++value)
    names.push_back(weft::name_of(static_cast<Kind>(value)));
  return names;
}

}  // namespace

Json describe_catalogue(Studio& /*studio*/, const Fields& /*request*/) {
  const TrainOptions defaults;
  Json answer{{"types", names_through(DType::float64)},
              {"losses", names_through(Loss::binary_cross_entropy)},
              {"optimizers", names_through(OptimizerKind::adamw)},
              {"schedules", names_through(Schedule::plateau)},
              {"normalizations", normalization_names},
              {"trainingDefaults",
               {{"batch", defaults.batch},
                {"optimizer", weft::name_of(defaults.optimizer)},
                {"seed", defaults.seed},
                {"validation", defaults.validation}}}};
  for (const cli::FormatOption& option : cli::format_options()) answer["tableFormats"][option.name] = option.words;
  for (const Operator& entry : catalogue()) answer["operators"].push_back(describe_operator(entry));
  for (const SourceKind& kind : source_kinds()) {
    answer["sources"].push_back({{"name", kind.name}, {"help", kind.help}, {"attributes", form_of(kind.attributes)}});
  }
  for (const ExportFormat& format : export_formats()) {
    answer["exports"].push_back({{"ending", format.ending}, {"name", format.name}, {"help", format.help}});
  }
  return answer;
}

}  // namespace weft::studio
