#include "weft/ops/control.h"

#include <utility>

#include "core/axes.h"
#include "core/fail.h"
#include "ops/entry.h"
#include "ops/sketch.h"
#include "ops/steps.h"
#include "ops/unrolling.h"
#include "tensor/known_values.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

/// Each trip's part is a tensor until they are joined.
constexpr Index max_collecting_trips = 10'000'000;
/// Of a body, in all the loops around it.
constexpr double max_nested_trips = 1e10;

thread_local const Sketch* sketch = nullptr;

/// Counts how often the body that is being sketched would run.
class Nesting {
 public:
  Nesting(std::string_view caller, Index count) : outer_(trips_) {
    const double all = outer_ * static_cast<double>(count);
    if (all > max_nested_trips) {
      fail("{}: with the loops around it, {:.0f} trips pass the limit of {:.0f}", caller, all, max_nested_trips);
    }
    trips_ = all;
  }
  ~Nesting() { trips_ = outer_; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

 private:
  static inline thread_local double trips_ = 1;
  double outer_;
};

void require_collectable(std::string_view caller, Index count) {
  if (count <= max_collecting_trips) return;
  fail("{}: {} trips pass the limit of {} for a loop that collects values", caller, count, max_collecting_trips);
}

/// Absent while a capture cannot tell.
std::optional<bool> truth_of(std::string_view caller, const Tensor& condition) {
  if (condition.elements() != 1) fail("{}: the condition must have one element, not {}", caller, condition.shape());
  if (!values_if_known(condition).defined()) return std::nullopt;
  return known_elements<double>(caller, condition).front() != 0;
}

bool are_alike(const Tensor& a, const Tensor& b) {
  return a.defined() && b.defined() && a.shape() == b.shape() && a.dtype() == b.dtype();
}

Tensor stand_in(const Tensor& x) { return sketch->placeholder(x.shape(), x.dtype()); }

Tensor either(std::string_view caller, const Tensor& condition, const Tensor& if_true, const Tensor& if_false) {
  if (are_alike(if_true, if_false)) return where(condition.reshape({}), if_true, if_false);
  if (sketch != nullptr) return {};
  throw UnknownValuesError(fmt::format("{}: it gives {} {} or {} {} as the data decides, so it cannot be compiled",
                                       caller, if_true.dtype(), if_true.shape(), if_false.dtype(), if_false.shape()));
}

Index entry_or_zero(std::string_view what, const std::vector<Index>& list, std::size_t place, std::size_t count) {
  if (!list.empty() && list.size() != count) fail("scan: there are {} {} for {} tensors", list.size(), what, count);
  return list.empty() ? 0 : list[place];
}

/// The values that a loop carries and collects.
class Trips {
 public:
  /// Gives a body's results from the carried values.
  using Trip = std::function<Tensors(const Tensors&)>;

  Trips(std::string_view caller, Tensors first) : caller_(caller), carried_(std::move(first)) {}

  const Tensors& carried() const { return carried_; }

  void take(const Trip& trip) {
    const Tensors results = checked(trip(carried_));
    collections_.resize(results.size() - carried_.size());
    if (!collections_.empty()) require_collectable(caller_, taken_ + 1);
    std::copy_n(results.begin(), carried_.size(), carried_.begin());
    for (std::size_t place = 0; place < collections_.size(); ++place) {
      collections_[place].push_back(results[carried_.size() + place]);
    }
    ++taken_;
  }

  /// A trip that changes nothing if the first carried value is zero.
  void take_if_due(const Trip& trip) {
    const Tensor due = carried_.front();
    Tensors guarded = carried_;
    // A spare trip's gradient is zero times whatever it met, which may be NaN.
    for (Tensor& value : guarded)
      value = value.tracks_gradients() ? either(caller_, due, value, value.detached()) : value;
    const Tensors results = checked(trip(guarded));
    if (results.size() > carried_.size()) known_values(caller_, due);
    for (std::size_t place = 0; place < results.size(); ++place) {
      carried_[place] = either(caller_, due, results[place], carried_[place]);
    }
    ++taken_;
  }

  /// The results' shapes after `count` trips, from one.
  Tensors sketched(const Trip& trip, std::optional<Index> count, const ScanOptions& options = {}) const {
    Tensors stand_ins;
    for (const Tensor& value : carried_) stand_ins.push_back(stand_in(value));
    const Nesting nesting(caller_, count.value_or(1));
    Tensors results = checked(trip(stand_ins));
    if (results.size() > carried_.size()) require_collectable(caller_, count.value_or(0));
    const bool is_steady = std::equal(carried_.begin(), carried_.end(), results.begin(), are_alike);
    for (std::size_t place = 0; place < results.size(); ++place) {
      Tensor& result = results[place];
      if (!is_steady || !result.defined() || (place >= carried_.size() && !count)) {
        result = {};
      } else if (place < carried_.size()) {
        result = stand_in(result);
      } else {
        const int axis = collection_axis(options, place - carried_.size(), results.size() - carried_.size(), result);
        Shape shape = result.shape();
        shape.insert(axis, *count);
        result = sketch->placeholder(shape, result.dtype());
      }
    }
    return results;
  }

  /// `trip` tells the shapes of empty collections.
  Tensors finish(const Trip& trip, const ScanOptions& options = {}) {
    Tensors results = carried_;
    if (taken_ == 0) {
      for (const auto& [shape, type] : empty_collections(trip, options)) results.push_back(Tensor::zeros(shape, type));
    }
    for (std::size_t place = 0; place < collections_.size(); ++place) {
      Tensors& parts = collections_[place];
      if (entry_or_zero("output directions", options.output_directions, place, collections_.size()) != 0) {
        std::ranges::reverse(parts);
      }
      results.push_back(
          join_steps(caller_, parts, collection_axis(options, place, collections_.size(), parts.front())));
    }
    return results;
  }

 private:
  Tensors checked(Tensors results) const {
    if (results.size() < carried_.size()) {
      fail("{}: the body gives {} values, but {} are carried", caller_, results.size(), carried_.size());
    }
    if (taken_ > 0 && results.size() != carried_.size() + collections_.size()) {
      fail("{}: the body must give the same number of values on every trip", caller_);
    }
    return results;
  }

  int collection_axis(const ScanOptions& options, std::size_t place, std::size_t count, const Tensor& part) const {
    const Index axis = entry_or_zero("output axes", options.output_axes, place, count);
    return resolve_axis(caller_, axis, Shape::filled(part.rank() + 1, 1));
  }

  std::vector<std::pair<Shape, DType>> empty_collections(const Trip& trip, const ScanOptions& options) const {
    const Sketch scope;
    Tensors results;
    try {
      results = sketched(trip, 0, options);
    } catch (const UnknownValuesError&) {
      return {};
    }
    std::vector<std::pair<Shape, DType>> types;
    for (const Tensor& result : std::span(results).subspan(carried_.size())) {
      types.emplace_back(result.defined() ? result.shape() : Shape{0},
                         result.defined() ? result.dtype() : DType::float32);
    }
    return types;
  }

  std::string_view caller_;
  Tensors carried_;
  std::vector<Tensors> collections_;
  Index taken_ = 0;
};

Index most_trips() { return is_capturing() && sketch == nullptr ? max_unrolled_trips : max_trips; }

void require_trips(std::string_view caller, Index count) {
  if (count <= most_trips()) return;
  fail("{}: {} trips pass the limit of {}{}", caller, count, most_trips(),
       most_trips() < max_trips ? " for a loop that is compiled or trained through" : "");
}

bool stays_true(const Tensor& condition, const Tensor& next) {
  return next.defined() && (next.is(condition) || truth_of("loop", next) == true);
}

Tensors apply_branch(const Call& call) {
  return branch(call.inputs[0], [&] { return call.bodies[0]({}); }, [&] { return call.bodies[1]({}); });
}

Tensors apply_loop(const Call& call) {
  return loop({call.inputs.begin(), call.inputs.end()}, call.bodies[0],
              {.count = has(call, "count") ? std::optional(integer_of(call, "count")) : std::nullopt,
               .conditional = flag_of(call, "while")});
}

Tensors apply_scan(const Call& call) {
  const Index count = integer_of(call, "num_scan_inputs");
  if (count > std::ssize(call.inputs))
    fail("Scan: it has {} inputs, too few for {} sequences", call.inputs.size(), count);
  const auto first_sequence = call.inputs.end() - count;
  return scan({call.inputs.begin(), first_sequence}, {first_sequence, call.inputs.end()}, call.bodies[0],
              {.input_axes = integers_of(call, "scan_input_axes"),
               .input_directions = integers_of(call, "scan_input_directions"),
               .output_axes = integers_of(call, "scan_output_axes"),
               .output_directions = integers_of(call, "scan_output_directions")});
}

}  // namespace

Sketch::Sketch() : outer_(std::exchange(sketch, this)) {}

Sketch::~Sketch() { sketch = outer_; }

Tensors branch(const Tensor& condition, const Way& if_true, const Way& if_false) {
  if (const std::optional<bool> truth = truth_of("branch", condition)) return *truth ? if_true() : if_false();
  Tensors results = if_true();
  const Tensors others = if_false();
  if (results.size() != others.size()) {
    fail("branch: one way gives {} values, and the other {}", results.size(), others.size());
  }
  for (std::size_t place = 0; place < results.size(); ++place) {
    results[place] = either("branch", condition, results[place], others[place]);
  }
  return results;
}

Tensors loop(const Tensors& carried, const Body& body, const LoopOptions& options) {
  if (!options.count && !options.conditional) fail("loop: it needs a count, a condition or both");
  if (options.conditional && carried.empty()) fail("loop: the first carried value is the condition, but there is none");
  const Index count = std::max<Index>(options.count.value_or(std::numeric_limits<Index>::max()), 0);
  if (!options.conditional) require_trips("loop", count);
  Index number = 0;
  const auto trip = [&](Tensors values) {
    const Tensor numbered = Tensor::from_scalar(static_cast<double>(number), {}, DType::int64);
    values.insert(values.begin(), sketch != nullptr ? stand_in(numbered) : numbered);
    return body(values);
  };
  Trips trips("loop", carried);
  if (sketch != nullptr) {
    if (!options.conditional) return trips.sketched(trip, count);
    const bool may_be_endless = truth_of("loop", carried.front()) == true && count > max_trips;
    const auto watched_trip = [&](const Tensors& values) {
      Tensors results = trip(values);
      if (may_be_endless && !results.empty() && stays_true(values.front(), results.front())) {
        fail("loop: its condition is always true, so it would pass the limit of {} trips", max_trips);
      }
      return results;
    };
    return trips.sketched(watched_trip, std::nullopt);
  }
  // A condition may end it long before its count.
  Unrolling unrolling(options.conditional ? 0 : count);
  for (; number < count; ++number, unrolling.end_step()) {
    const std::optional<bool> goes_on = options.conditional ? truth_of("loop", trips.carried().front()) : true;
    if (goes_on == false) break;
    require_trips("loop", number + 1);
    if (goes_on) {
      trips.take(trip);
    } else if (count <= max_unrolled_trips) {
      trips.take_if_due(trip);
    } else {
      throw UnknownValuesError(fmt::format(
          "loop: the data decides when it ends, so to be compiled or trained through it needs a count of at most {}",
          max_unrolled_trips));
    }
  }
  return trips.finish(trip);
}

Tensors scan(const Tensors& carried, const Tensors& sequences, const Body& body, const ScanOptions& options) {
  if (sequences.empty()) fail("scan: it needs at least one sequence");
  std::vector<int> axes;
  for (const Tensor& sequence : sequences) {
    const Index axis = entry_or_zero("input axes", options.input_axes, axes.size(), sequences.size());
    axes.push_back(resolve_axis("scan", axis, sequence.shape()));
    if (sequence.size(axes.back()) != sequences.front().size(axes.front())) {
      fail("scan: the sequences {} and {} differ in length", sequences.front().shape(), sequence.shape());
    }
  }
  const Index count = sequences.front().size(axes.front());
  require_trips("scan", count);
  std::vector<Tensors> slices(sequences.size());
  for (std::size_t place = 0; place < sequences.size() && sketch == nullptr; ++place) {
    if (is_capturing() || sequences[place].tracks_gradients())
      slices[place] = split_steps(sequences[place], axes[place]);
  }
  Index number = 0;
  const auto slice_of = [&](std::size_t place) {
    const bool backwards = entry_or_zero("input directions", options.input_directions, place, sequences.size()) != 0;
    const Index step = backwards ? count - 1 - number : number;
    if (!slices[place].empty()) return slices[place][step];
    return sequences[place].slice(axes[place], step, step + 1).squeeze(axes[place]);
  };
  const auto trip = [&](Tensors values) {
    for (std::size_t place = 0; place < sequences.size(); ++place) {
      Shape shape = sequences[place].shape();
      shape.erase(axes[place]);
      values.push_back(sketch != nullptr ? sketch->placeholder(shape, sequences[place].dtype()) : slice_of(place));
    }
    return body(values);
  };
  Trips trips("scan", carried);
  if (sketch != nullptr) return trips.sketched(trip, count, options);
  for (Unrolling unrolling(count); number < count; ++number, unrolling.end_step()) trips.take(trip);
  return trips.finish(trip, options);
}

std::vector<Operator> control_entries() {
  const std::vector<Port> results{{"results", Port::Count::one_or_more}};
  return {
      {.name = "Branch",
       .category = Category::control,
       .help = "The outputs of its first body if the condition is not zero, and else of its second: ONNX's If",
       .inputs = {{"condition"}},
       .outputs = results,
       .onnx = OnnxForm{.name = "If"},
       .bodies = {"then_branch", "else_branch"},
       .apply = apply_branch},
      {.name = "Loop",
       .category = Category::control,
       .help = "Repeats a body that takes the trip's number and the carried values, and gives their next values, then "
               "any to collect",
       .inputs = {{"carried", Port::Count::any}},
       .outputs = results,
       .attributes = {optional(integer_attribute("count", "The number of trips, or with a condition, the most")),
                      flag_attribute("while", "Whether the loop ends when the first carried value is zero", false)},
       .bodies = {"body"},
       .apply = apply_loop},
      {.name = "Scan",
       .category = Category::control,
       .help = "Repeats a body that takes the carried values and a slice of each sequence, and gives what Loop's does",
       .inputs = {{"carried_then_sequences", Port::Count::one_or_more}},
       .outputs = results,
       .attributes = {integer_attribute("num_scan_inputs", "How many of the last inputs are sequences", 1, 1),
                      integers_attribute("scan_input_axes", "The axis along which each sequence runs; 0 if empty"),
                      integers_attribute("scan_input_directions", "1 for each sequence that is read backwards", 0),
                      integers_attribute("scan_output_axes", "The new axis of each collection; 0 if empty"),
                      integers_attribute("scan_output_directions", "1 for each collection that is filled backwards",
                                         0)},
       .onnx = OnnxForm{.attributes = {"num_scan_inputs", "scan_input_axes", "scan_input_directions",
                                       "scan_output_axes", "scan_output_directions"}},
       .bodies = {"body"},
       .apply = apply_scan},
  };
}

}  // namespace weft
