#include <algorithm>
#include <cmath>

#include "cli/open_model.h"
#include "data/examples.h"
#include "studio/data.h"
#include "studio/models.h"
#include "studio/routes.h"
#include "studio/studio.h"
#include "train/held_out.h"
#include "weft/ops/indexing.h"

namespace weft::studio {
namespace {

constexpr std::size_t max_confusion_classes = 100;
constexpr std::size_t shown_mistakes = 24;

struct Mistake {
  double amount;
  Index row;
  /// Of a classifier.
  std::size_t predicted = 0, truth = 0;
};

/// Each row's answer and target, side by side.
class Comparison {
 public:
  Comparison(const Model& model, const Dataset& data)
      : width_(model.answer_shape().elements()), answers_(predict(model, data).to_vector<double>()) {
    const Examples examples = examples_for(model, data);
    targets_ = examples.targets.to_vector<double>();
    is_labelled_ = examples.labelled;
    rows_ = all_rows(examples);
  }

  const Rows& rows() const { return rows_; }
  std::span<const double> answer(Index row) const { return std::span(answers_).subspan(row * width_, width_); }

  /// The amount is the probability of the class that was predicted.
  Mistake classify(Index row) const {
    const std::size_t predicted = class_of(answer(row));
    const double first = answer(row).front();
    const double probability = width_ > 1 ? answer(row)[predicted] : std::max(first, 1 - first);
    return {probability, row, predicted,
            is_labelled_ ? static_cast<std::size_t>(targets_[row]) : class_of(target(row))};
  }

  Mistake measure(Index row) const {
    double squares = 0;
    for (Index place = 0; place < width_; ++place) squares += std::pow(answer(row)[place] - target(row)[place], 2);
    return {std::sqrt(squares / static_cast<double>(width_)), row};
  }

 private:
  std::span<const double> target(Index row) const { return std::span(targets_).subspan(row * width_, width_); }

  /// One probability decides between two classes.
  static std::size_t class_of(std::span<const double> probabilities) {
    if (probabilities.size() == 1) return probabilities.front() > 0.5 ? 1 : 0;
    return std::ranges::max_element(probabilities) - probabilities.begin();
  }

  Index width_;
  std::vector<double> answers_, targets_;
  Rows rows_;
  bool is_labelled_ = false;
};

Json report_on(const Model& model, const Dataset& data) {
  const Comparison comparison(model, data);
  const std::vector<std::string>& classes = model.task().classes;
  // Several sigmoids answer several questions, and so give no one class.
  const bool picks_class =
      model.task().loss == Loss::cross_entropy || (!classes.empty() && model.answer_shape().elements() == 1);
  const std::size_t side = picks_class && classes.size() <= max_confusion_classes ? classes.size() : 0;
  std::vector confusion(side, std::vector<Index>(side));
  std::vector<Mistake> mistakes;
  for (const Index row : comparison.rows()) {
    const Mistake found = picks_class ? comparison.classify(row) : comparison.measure(row);
    if (side > 0) ++confusion[found.truth][found.predicted];
    if (!picks_class || found.predicted != found.truth) mistakes.push_back(found);
  }
  std::ranges::stable_sort(mistakes, std::greater(), &Mistake::amount);
  mistakes.resize(std::min(mistakes.size(), shown_mistakes));

  Json report{{"classes", classes}, {"confusion", confusion}, {"mistakes", Json::array()}};
  for (const Mistake& mistake : mistakes) {
    Json entry = sample_of(data, mistake.row, {});
    const std::span<const double> answer = comparison.answer(mistake.row);
    entry["amount"] = mistake.amount;
    entry["predicted"] =
        picks_class ? classes[mistake.predicted]
                    : fmt::format("{:.5g}", fmt::join(answer.first(std::min<std::size_t>(answer.size(), 8)), ", "));
    if (picks_class) entry["target"] = classes[mistake.truth];
    report["mistakes"].push_back(std::move(entry));
  }
  return report;
}

/// What a run held out, if this is the data that it learnt from. A named set has test rows of its own.
Rows unseen_rows(Studio& studio, const Fields& request, const DataChoice& choice, const Model& model,
                 const Dataset& data) {
  if (!request.has("run") || choice.source == "mnist" || choice.source == "fashion-mnist") return {};
  const Json settings = studio.trainings.get(request.text("run"))->record().settings;
  if (DataChoice(settings["data"]).source != choice.source) return {};
  const Fields given(settings);
  TrainOptions options;
  if (given.has("validation")) options.validation = given.number("validation");
  if (given.has("seed")) options.seed = given.integer("seed", 0, max_exact_integer);
  return held_out_rows(model, data, options);
}

Dataset only_rows(Dataset data, const Rows& rows) {
  if (data.series) {
    Series series = *data.series;
    series.answered = rows;
    data.series = std::make_shared<const Series>(std::move(series));
    return data;
  }
  const Tensor numbers = Tensor::from_values(rows, {rows.size()}).to(DType::int64);
  data.inputs = gather(data.inputs, numbers);
  data.targets = gather(data.targets, numbers);
  data.files.clear();
  return data;
}

}  // namespace

Json test_model(Studio& studio, const Fields& request) {
  return studio.tickets.run(request, [&] {
    const DeviceScope on_host(studio.devices.new_cpu());
    const bool takes_own_data = request.has("run") && !request.has("data");
    const DataChoice choice(takes_own_data ? studio.trainings.get(request.text("run"))->record().settings["data"]
                                           : request["data"]);
    // Any other design is fitted to the rows.
    DataOptions options{.plain = !knows_its_columns(studio, request), .part = DataPart::test};
    if (!options.plain) options.model = chosen_model(studio, request);
    Dataset data = choice.load(options);
    require_targets(data);
    const Model model = options.model ? *options.model : chosen_model(studio, request, &data);
    const Rows unseen = unseen_rows(studio, request, choice, model, data);
    if (!unseen.empty()) data = only_rows(std::move(data), unseen);
    const Device device = studio.devices.choose(request.text("device", "auto"), cli::answering_workload(model, data));
    if (!device.is_host()) model.to(device);

    const Clock::time_point start = Clock::now();
    const Score score = evaluate(model, data);
    const double seconds = seconds_since(start);
    Json report = report_on(model, data);
    report.update(
        {{"device", device.id()}, {"seconds", seconds}, {"score", json_of(score)}, {"heldOut", !unseen.empty()}});
    if (!classifies(model.task().loss) && model.answer_shape().elements() == 1) {
      // Only a series that is read without targets has the windows whose answers lie past its end.
      options.needs_targets = false;
      report["answers"] = plotted_answers(model, data.series ? choice.load(options) : data);
    }
    return report;
  });
}

}  // namespace weft::studio
