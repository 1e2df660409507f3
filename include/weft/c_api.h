#pragma once

// Weft for C, and for any language that can call a shared library. Link weft_c, or in CMake, weft::c.
//
// A context holds one model, with a device and workers that it shares with no other. Calls on one context from several
// threads take turns. Close every context before unloading the library.
//
// Every function returns a negative WEFT_ code if it fails, and weft_error_message then says why. Otherwise it returns
// WEFT_OK, or the size that was asked for. Counts are of elements, not of bytes.
//
// Text ends in a zero, and is UTF-8, or UTF-16 where the function's name says so. A function that gives text writes as
// many whole characters as fit before the zero, and returns the full length without it. The capacity may be 0.

#include <stdint.h>

#if defined(_WIN32) && defined(WEFT_C_EXPORTS)
#define WEFT_API __declspec(dllexport)
#elif defined(_WIN32)
#define WEFT_API
#else
#define WEFT_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/// Positive, and never given out twice.
typedef int64_t weft_context;

enum {
  WEFT_OK = 0,
  /// The context was never opened, or is closed.
  WEFT_BAD_CONTEXT = -1,
  /// A null pointer, a count or an index that does not fit, or text that is not UTF-16.
  WEFT_BAD_ARGUMENT = -2,
  WEFT_NO_MODEL = -3,
  /// An input, an answer, a loss or a gradient is infinite or NaN.
  WEFT_NOT_FINITE = -4,
  WEFT_OUT_OF_MEMORY = -5,
  /// A file, a cell, a label or a device cannot be used.
  WEFT_FAILED = -6
};

enum { WEFT_SGD = 0, WEFT_MOMENTUM = 1, WEFT_ADAM = 2, WEFT_ADAMW = 3 };

/// Opens a context on the CPU, with 1 to 1,024 threads, or with 0, one for each core that the process may use. The
/// caller is one of them, and the others start only when there is enough work to share.
WEFT_API int32_t weft_open(int32_t threads, weft_context* context);
/// Waits for a call in progress, and joins the context's workers.
WEFT_API int32_t weft_close(weft_context context);
/// Moves to "cpu", "cuda[:N]" or "opencl[:N]", and restarts the optimizer. A GPU's driver stays loaded for good.
WEFT_API int32_t weft_use_device(weft_context context, const char* device);
WEFT_API int32_t weft_use_device_utf16(weft_context context, const uint16_t* device);

/// Why the context's last failed call failed.
WEFT_API int64_t weft_error_message(weft_context context, char* text, int64_t capacity);
WEFT_API int64_t weft_error_message_utf16(weft_context context, uint16_t* text, int64_t capacity);

/// Loads a .safetensors model, an .onnx file, or a .weft design with weights. If it fails, the earlier model stays.
WEFT_API int32_t weft_load(weft_context context, const char* path);
WEFT_API int32_t weft_load_utf16(weft_context context, const uint16_t* path);
/// Saves the model as .safetensors. If it fails, an earlier file stays as it was.
WEFT_API int32_t weft_save(weft_context context, const char* path);
WEFT_API int32_t weft_save_utf16(weft_context context, const uint16_t* path);

/// How many numbers are in one input, and in its answer. A series' input is a whole window.
WEFT_API int64_t weft_input_size(weft_context context);
WEFT_API int64_t weft_output_size(weft_context context);
/// How many of a table's rows one forecast sees, or 0 unless the model is of a series.
WEFT_API int64_t weft_window(weft_context context);
/// The columns that the model reads, in the order of a row's numbers. None unless it was trained on a table.
WEFT_API int64_t weft_column_count(weft_context context);
WEFT_API int64_t weft_column_name(weft_context context, int64_t index, char* text, int64_t capacity);
WEFT_API int64_t weft_column_name_utf16(weft_context context, int64_t index, uint16_t* text, int64_t capacity);
/// None for a regression. With two classes and one output, the answer is the probability of the second.
WEFT_API int64_t weft_class_count(weft_context context);
WEFT_API int64_t weft_class_name(weft_context context, int64_t index, char* text, int64_t capacity);
WEFT_API int64_t weft_class_name_utf16(weft_context context, int64_t index, uint16_t* text, int64_t capacity);

/// Answers any number of raw inputs, which follow each other, with class probabilities or values in the target's units.
/// Both counts must be exact. In a table's row a category is its position, a time is in days since 1970, and NaN is
/// missing. A window's rows run oldest first, and a missing cell there takes the value before it.
WEFT_API int32_t weft_predict(weft_context context, const float* inputs, int64_t input_count, float* answers,
                              int64_t answer_count);
WEFT_API int32_t weft_predict_double(weft_context context, const double* inputs, int64_t input_count, double* answers,
                                     int64_t answer_count);

/// Adds cells to the end of a column, which is found as `weft predict` finds it, and ignored if the model has no use
/// for it. NaN is missing. In a column of dates or of times of day, a number is a moment in days since 1970.
WEFT_API int32_t weft_add_numbers(weft_context context, const char* column, const double* cells, int64_t count);
WEFT_API int32_t weft_add_numbers_utf16(weft_context context, const uint16_t* column, const double* cells,
                                        int64_t count);
/// Adds one cell as a file would spell it: a category, a date, a number, or "" for a missing one.
WEFT_API int32_t weft_add_text(weft_context context, const char* column, const char* cell);
WEFT_API int32_t weft_add_text_utf16(weft_context context, const uint16_t* column, const uint16_t* cell);
/// Answers each row of the added cells, or for a series, each full window. The cells are then dropped, as they are when
/// this or an adding function fails.
WEFT_API int32_t weft_predict_columns(weft_context context, double* answers, int64_t answer_count);

/// Chooses how to train. Moments are kept unless the optimizer changes. The default is WEFT_ADAM at 0.001.
WEFT_API int32_t weft_set_optimizer(weft_context context, int32_t optimizer, double learning_rate);
/// Takes one step on a batch of raw inputs. A target is an answer, or for a classifier, may be a class's index. `loss`
/// gets the batch's mean loss before the step, unless it is null. A call that fails changes nothing.
WEFT_API int32_t weft_train(weft_context context, const float* inputs, int64_t input_count, const float* targets,
                            int64_t target_count, double* loss);
WEFT_API int32_t weft_train_double(weft_context context, const double* inputs, int64_t input_count,
                                   const double* targets, int64_t target_count, double* loss);

#ifdef __cplusplus
}
#endif
