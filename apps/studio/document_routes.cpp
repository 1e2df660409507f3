#include <algorithm>
#include <array>

#include "cli/files.h"
#include "cli/open_design.h"
#include "model/source_paths.h"
#include "studio/assets.h"
#include "studio/comments.h"
#include "studio/folder.h"
#include "studio/models.h"
#include "studio/page_design.h"
#include "studio/routes.h"
#include "studio/sample_data.h"
#include "studio/studio.h"
#include "studio/subject.h"
#include "weft/model/weights_file.h"

// In a document, the paths of sources start from the studio's folder, and in a file from that file's.
namespace weft::studio {
namespace {

struct Template {
  std::string_view id, name, description, purpose;
};

constexpr std::array<Template, 9> templates{{
    {"mnist-dense", "Digits, dense", "Three dense layers that learn to read handwritten digits in seconds.", "train"},
    {"mnist-conv", "Digits, convolutional", "A small convolutional network, whose filters you can watch at work.",
     "train"},
    {"learn-image", "Learn an image", "A network that learns a picture, from each pixel's position to its colour.",
     "train"},
    {"table", "Predict from a table", "Prices of invented homes, from a CSV file. Then choose a file of your own.",
     "train"},
    {"series", "Forecast a series", "Tomorrow's visitors to an invented museum, from the last two weeks.", "train"},
    {"pictures", "Classify pictures", "Three shapes, from a folder for each class. Then draw one.", "train"},
    {"volumes", "Classify volumes", "Balls and rods in three dimensions, each a folder of frames.", "train"},
    {"playground", "Operator playground", "One wave bent by another. Move a slider, or click any wire.", "run"},
    {"fractal", "Fractal", "The Mandelbulb, drawn by a loop inside a loop. Turn it with the sliders.", "run"},
}};

/// A tenth of the example's pixels, so that the picture keeps up with its sliders.
constexpr Index fractal_width = 128;

Design template_design(const Template& chosen) {
  Design design = parse_design(embedded_file(fmt::format("{}.weft", chosen.id)));
  if (chosen.id == "fractal") {
    Variable& width = *std::ranges::find(design.sets.front().variables, "width", &Variable::name);
    width.value = fractal_width;
    width.high = 4 * fractal_width;
  }
  return design;
}

Json summary_of(const Document& document) {
  return {{"id", document.id},
          {"name", document.name},
          {"file", text_or_null(document.file)},
          {"origin", text_or_null(document.origin)},
          {"revision", document.revision},
          {"unsaved", document.is_unsaved()},
          {"hasWeights", document.has_weights},
          {"modified", document.modified}};
}

Json in_full(Studio& studio, const Document& document, const std::vector<std::string>& notes = {}) {
  Json answer = summary_of(document);
  answer["design"] = studio.documents.design(document, document.revision);
  answer["notes"] = notes;
  return answer;
}

Document update_document(Studio& studio, const Fields& request, const std::function<void(Document&)>& then = {}) {
  if (!request["design"].is_object()) fail_expecting("an object", request["design"], "the design");
  return studio.documents.update(request.text("document"), request["design"],
                                 request.integer("revision", 0, max_exact_integer), request.text("writer", ""), then);
}

Json read_document(Studio& studio, const fs::path& path) {
  const bool is_design = cli::names_design(path);
  const Document document{.name = path.stem().string(),
                          .file = is_design ? path.generic_string() : "",
                          .origin = path.generic_string(),
                          .stamp = stamp_of(path)};
  WeightedDesign weighted = cli::open_design(path);
  if (has_extension(path, ".safetensors")) note_task(weighted.design, load_model(path).task());
  move_sources(weighted.design, path, "here");
  return in_full(studio, studio.documents.create(document, page_json(weighted.design), weighted.weights, true));
}

/// The file that saving writes. Throws if that would replace something that the user has not seen.
fs::path file_to_save(const Document& document, const Fields& request) {
  fs::path path = confined(request.text("path", document.file));
  if (!cli::names_design(path))
    fail("a design is saved under a name that ends in .weft, such as {}.weft", document.name);
  if (path != document.file) return destination_of(request);
  if (fs::exists(path) && stamp_of(path) != document.stamp && !request.flag("overwrite")) {
    throw Refusal(Refusal::Kind::exists, fmt::format("{} has changed since it was opened", path.string()));
  }
  return path;
}

}  // namespace

Json describe_session(Studio& studio, const Fields& /*request*/) {
  Json answer{{"version", WEFT_VERSION},
              {"folder", fs::current_path().string()},
              {"document", text_or_null(studio.first_document)},
              {"recent", Json::array()}};
  for (const auto& [id, name, description, purpose] : templates) {
    answer["templates"].push_back({{"id", id}, {"name", name}, {"description", description}, {"purpose", purpose}});
  }
  for (const Document& document : studio.documents.list()) answer["recent"].push_back(summary_of(document));
  return answer;
}

Json create_document(Studio& studio, const Fields& request) {
  std::string name = "Untitled";
  Json design = request.has("design") ? request.object("design") : page_json(design_of({}));
  if (request.has("template")) {
    const auto chosen = std::ranges::find(templates, request.text("template"), &Template::id);
    if (chosen == templates.end()) fail("there is no template \"{}\"", request.text("template"));
    name = chosen->name;
    const DeviceScope shared(shared_host());
    provide_sample_data(chosen->id);
    design = page_json(template_design(*chosen));
  }
  State weights = request.has("document") ? studio.documents.weights(request.text("document")) : State();
  if (request.has("weights")) {
    const DeviceScope shared(shared_host());
    const Subject subject(studio, request);
    WeightedDesign weighted = with_fitting_weights(subject.stored);
    give_weights(weighted, read_weights(confined(request.text("weights"))), {}, subject.set().name);
    weights = std::move(weighted.weights);
  }
  const bool is_saved = !request.has("design");
  return in_full(studio, studio.documents.create({.name = request.text("name", name)}, design, weights, is_saved));
}

Json open_document(Studio& studio, const Fields& request) {
  const fs::path path = confined(request.text("path"));
  std::vector<Document> copies = request.flag("fresh") ? std::vector<Document>() : studio.documents.list();
  std::erase_if(copies, [&](const Document& copy) { return path != (copy.file.empty() ? copy.origin : copy.file); });
  if (const auto edited = std::ranges::find_if(copies, &Document::is_unsaved); edited != copies.end()) {
    std::vector<std::string> notes{fmt::format("Your unsaved edits of {} were kept.", path.string())};
    if (edited->stamp != stamp_of(path)) notes.emplace_back("The file has changed since you began them.");
    return in_full(studio, *edited, notes);
  }
  if (!fs::exists(path)) throw Refusal(Refusal::Kind::missing, fmt::format("there is no file {}", path.string()));
  // A design's weights lie in another file, which may have changed by itself.
  const bool is_current = !copies.empty() && copies.front().stamp == stamp_of(path) &&
                          !(copies.front().has_weights && cli::names_design(path));
  return is_current ? in_full(studio, copies.front()) : read_document(studio, path);
}

Json get_document(Studio& studio, const Fields& request) {
  return in_full(studio, studio.documents.get(request.text("document")));
}

Json autosave_document(Studio& studio, const Fields& request) { return summary_of(update_document(studio, request)); }

Json save_document(Studio& studio, const Fields& request) {
  return summary_of(update_document(studio, request, [&](Document& document) {
    const fs::path path = file_to_save(document, request);
    WeightedDesign weighted = with_fitting_weights(Subject(studio, request).stored);
    move_sources(weighted.design, "here", path);
    const std::string comments = path == document.file ? comments_in(path) : "";
    save_design(path, weighted);
    put_comments_first(path, comments);
    document.name = path.stem().string();
    document.file = path.generic_string();
    document.stamp = stamp_of(path);
    document.saved_digest = document.digest;
    document.modified = milliseconds_since_1970();
  }));
}

Json list_revisions(Studio& studio, const Fields& request) {
  Json list = Json::array();
  for (const auto& [revision, time] : studio.documents.revisions(studio.documents.get(request.text("document")))) {
    list.push_back({{"revision", revision}, {"modified", time}});
  }
  return list;
}

Json get_revision(Studio& studio, const Fields& request) {
  const Document document = studio.documents.get(request.text("document"));
  return studio.documents.design(document, request.integer("revision", 1, document.revision));
}

Json discard_document(Studio& studio, const Fields& request) {
  studio.documents.discard(request.text("document"));
  return Json::object();
}

}  // namespace weft::studio
