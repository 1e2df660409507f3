#include "weft/c_api.h"

#include <new>

#include "abi/arguments.h"
#include "abi/context.h"
#include "abi/guard.h"
#include "abi/handle_table.h"

namespace weft::abi {
namespace {

HandleTable<Context> open_contexts;

template <class Kind>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

int32_t code_of(const std::exception& error) {
  if (is_a<ArgumentError>(error)) return WEFT_BAD_ARGUMENT;
  if (is_a<NoModelError>(error)) return WEFT_NO_MODEL;
  if (is_a<NonFiniteError>(error)) return WEFT_NOT_FINITE;
  return is_a<OutOfMemoryError>(error) || is_a<std::bad_alloc>(error) ? WEFT_OUT_OF_MEMORY : WEFT_FAILED;
}

/// The size that `work` returns for the context, or else a code.
template <class Work>
int64_t size_from(weft_context handle, const Work& work) noexcept {
  const auto attempt = [&]() -> int64_t {
    const auto context = open_contexts.find(handle);
    if (!context) return WEFT_BAD_CONTEXT;
    try {
      const Context::Scope scope(*context);
      return work(*context);
    } catch (const std::exception& error) {
      context->last_error = error.what();
      throw;
    }
  };
  return guarded(attempt, code_of);
}

template <class Work>
int32_t status_of(weft_context handle, const Work& work) noexcept {
  return static_cast<int32_t>(size_from(handle, [&](Context& context) {
    work(context);
    return WEFT_OK;
  }));
}

/// After a failure, the cells so far could only slip into a later table.
template <class Work>
int32_t status_with_cells(weft_context handle, const Work& work) noexcept {
  return status_of(handle, [&](Context& context) {
    try {
      work(context);
    } catch (...) {
      context.drop_cells();
      throw;
    }
  });
}

std::span<const Feature> features_of(const Context& context) {
  const std::optional<Schema>& schema = context.model().task().schema;
  return schema ? schema->features : std::span<const Feature>();
}

template <class Entry>
const Entry& entry_at(std::span<const Entry> entries, int64_t index, std::string_view plural) {
  if (index < 0 || index >= std::ssize(entries)) {
    refuse("the index is {}, but the model has {} {}, counting from 0", index, entries.size(), plural);
  }
  return entries[index];
}

template <class Letter>
int32_t use_device(weft_context handle, const Letter* device) {
  return status_of(handle,
                   [&](Context& context) { context.use_device(text_at(device, "device", context.spare_name)); });
}

template <class Letter>
int64_t error_message(weft_context handle, Letter* text, int64_t capacity) {
  const auto give = [&] {
    const auto context = open_contexts.find(handle);
    return give_text(context ? std::string_view(context->last_error)
                             : "the context is not open: weft_open gives one, until weft_close",
                     array_at(text, capacity, "text"));
  };
  return guarded(give, code_of);
}

template <class Letter>
int32_t load(weft_context handle, const Letter* path) {
  return status_of(handle, [&](Context& context) { context.load(path_at(path)); });
}

template <class Letter>
int32_t save(weft_context handle, const Letter* path) {
  return status_of(handle, [&](const Context& context) { save_model(path_at(path), context.model()); });
}

template <class Letter>
int64_t column_name(weft_context handle, int64_t index, Letter* text, int64_t capacity) {
  return size_from(handle, [&](const Context& context) {
    return give_text(entry_at(features_of(context), index, "columns").name, array_at(text, capacity, "text"));
  });
}

template <class Letter>
int64_t class_name(weft_context handle, int64_t index, Letter* text, int64_t capacity) {
  return size_from(handle, [&](const Context& context) {
    return give_text(entry_at(std::span(context.model().task().classes), index, "classes"),
                     array_at(text, capacity, "text"));
  });
}

template <class Number>
int32_t predict_rows(weft_context handle, const Number* inputs, int64_t input_count, Number* answers,
                     int64_t answer_count) {
  return status_of(handle, [&](Context& context) {
    context.predict(array_at(inputs, input_count, "inputs"), array_at(answers, answer_count, "answers"));
  });
}

template <class Letter>
int32_t add_numbers(weft_context handle, const Letter* column, const double* cells, int64_t count) {
  return status_with_cells(handle, [&](Context& context) {
    const std::span<const double> numbers = array_at(cells, count, "cells");
    if (const auto feature = context.cells().find(text_at(column, "column", context.spare_name))) {
      for (const double number : numbers) context.cells().add(*feature, number);
    }
  });
}

template <class Letter>
int32_t add_text(weft_context handle, const Letter* column, const Letter* cell) {
  return status_with_cells(handle, [&](Context& context) {
    const std::string_view text = text_at(cell, "cell", context.spare_cell);
    if (const auto feature = context.cells().find(text_at(column, "column", context.spare_name))) {
      context.cells().add(*feature, text);
    }
  });
}

template <class Number>
int32_t train_batch(weft_context handle, const Number* inputs, int64_t input_count, const Number* targets,
                    int64_t target_count, double* loss) {
  return status_of(handle, [&](Context& context) {
    const double mean =
        context.train(array_at(inputs, input_count, "inputs"), array_at(targets, target_count, "targets"));
    if (loss != nullptr) *loss = mean;
  });
}

}  // namespace
}  // namespace weft::abi

using namespace weft;
using namespace weft::abi;

int32_t weft_open(int32_t threads, weft_context* context) {
  if (context == nullptr) return WEFT_BAD_ARGUMENT;
  *context = 0;
  if (threads < 0 || threads > Threads::most) return WEFT_BAD_ARGUMENT;
  const auto open = [&]() -> int32_t {
    *context = open_contexts.add(std::make_unique<Context>(threads == 0 ? Threads() : Threads::count(threads)));
    return WEFT_OK;
  };
  return guarded(open, code_of);
}

int32_t weft_close(weft_context context) {
  return guarded([&]() -> int32_t { return open_contexts.remove(context) ? WEFT_OK : WEFT_BAD_CONTEXT; }, code_of);
}

int32_t weft_use_device(weft_context context, const char* device) { return use_device(context, device); }
int32_t weft_use_device_utf16(weft_context context, const uint16_t* device) { return use_device(context, device); }

int64_t weft_error_message(weft_context context, char* text, int64_t capacity) {
  return error_message(context, text, capacity);
}
int64_t weft_error_message_utf16(weft_context context, uint16_t* text, int64_t capacity) {
  return error_message(context, text, capacity);
}

int32_t weft_load(weft_context context, const char* path) { return load(context, path); }
int32_t weft_load_utf16(weft_context context, const uint16_t* path) { return load(context, path); }
int32_t weft_save(weft_context context, const char* path) { return save(context, path); }
int32_t weft_save_utf16(weft_context context, const uint16_t* path) { return save(context, path); }

int64_t weft_input_size(weft_context context) {
  return size_from(context, [](const Context& own) { return own.model().input_size(); });
}

int64_t weft_output_size(weft_context context) {
  return size_from(context, [](const Context& own) { return own.model().answer_size(); });
}

int64_t weft_window(weft_context context) {
  return size_from(context, [](const Context& own) {
    const std::optional<Schema>& schema = own.model().task().schema;
    return schema ? schema->window : 0;
  });
}

int64_t weft_column_count(weft_context context) {
  return size_from(context, [](const Context& own) { return std::ssize(features_of(own)); });
}
int64_t weft_column_name(weft_context context, int64_t index, char* text, int64_t capacity) {
  return column_name(context, index, text, capacity);
}
int64_t weft_column_name_utf16(weft_context context, int64_t index, uint16_t* text, int64_t capacity) {
  return column_name(context, index, text, capacity);
}

int64_t weft_class_count(weft_context context) {
  return size_from(context, [](const Context& own) { return std::ssize(own.model().task().classes); });
}
int64_t weft_class_name(weft_context context, int64_t index, char* text, int64_t capacity) {
  return class_name(context, index, text, capacity);
}
int64_t weft_class_name_utf16(weft_context context, int64_t index, uint16_t* text, int64_t capacity) {
  return class_name(context, index, text, capacity);
}

int32_t weft_predict(weft_context context, const float* inputs, int64_t input_count, float* answers,
                     int64_t answer_count) {
  return predict_rows(context, inputs, input_count, answers, answer_count);
}
int32_t weft_predict_double(weft_context context, const double* inputs, int64_t input_count, double* answers,
                            int64_t answer_count) {
  return predict_rows(context, inputs, input_count, answers, answer_count);
}

int32_t weft_add_numbers(weft_context context, const char* column, const double* cells, int64_t count) {
  return add_numbers(context, column, cells, count);
}
int32_t weft_add_numbers_utf16(weft_context context, const uint16_t* column, const double* cells, int64_t count) {
  return add_numbers(context, column, cells, count);
}

int32_t weft_add_text(weft_context context, const char* column, const char* cell) {
  return add_text(context, column, cell);
}
int32_t weft_add_text_utf16(weft_context context, const uint16_t* column, const uint16_t* cell) {
  return add_text(context, column, cell);
}

int32_t weft_predict_columns(weft_context context, double* answers, int64_t answer_count) {
  return status_with_cells(context,
                           [&](Context& own) { own.predict_cells(array_at(answers, answer_count, "answers")); });
}

int32_t weft_set_optimizer(weft_context context, int32_t optimizer, double learning_rate) {
  return status_of(context, [&](Context& own) {
    constexpr std::array kinds{OptimizerKind::sgd, OptimizerKind::momentum, OptimizerKind::adam, OptimizerKind::adamw};
    if (optimizer < WEFT_SGD || optimizer > WEFT_ADAMW) {
      refuse("the optimizer is {}, but must be WEFT_SGD, WEFT_MOMENTUM, WEFT_ADAM or WEFT_ADAMW", optimizer);
    }
    own.set_optimizer(kinds[optimizer], learning_rate);
  });
}

int32_t weft_train(weft_context context, const float* inputs, int64_t input_count, const float* targets,
                   int64_t target_count, double* loss) {
  return train_batch(context, inputs, input_count, targets, target_count, loss);
}
int32_t weft_train_double(weft_context context, const double* inputs, int64_t input_count, const double* targets,
                          int64_t target_count, double* loss) {
  return train_batch(context, inputs, input_count, targets, target_count, loss);
}
