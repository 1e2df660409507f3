// Answers one row of a table:
//   predict_from_c penguins.safetensors island=Dream bill_length_mm=39.5 sex=
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/c_api.h>

static int64_t checked(weft_context context, int64_t result) {
  char message[1024];
  if (result >= 0) return result;
  weft_error_message(context, message, sizeof message);
  fprintf(stderr, "%s\n", message);
  weft_close(context);
  exit(1);
}

int main(int count, char** words) {
  weft_context context;
  if (count < 3) {
    fputs("usage: predict_from_c MODEL COLUMN=CELL...\n", stderr);
    return 2;
  }
  if (weft_open(1, &context) != WEFT_OK) return 1;
  checked(context, weft_load(context, words[1]));
  for (int word = 2; word < count; ++word) {
    char* sign = strchr(words[word], '=');
    if (sign != NULL) *sign = 0;
    checked(context, weft_add_text(context, words[word], sign != NULL ? sign + 1 : ""));
  }

  const int64_t outputs = checked(context, weft_output_size(context));
  const int64_t classes = checked(context, weft_class_count(context));
  double* answers = malloc((size_t)outputs * sizeof(double));
  checked(context, weft_predict_columns(context, answers, outputs));
  for (int64_t output = 0; output < outputs; ++output) {
    char name[256] = "prediction";
    // A single output is the probability of the second class.
    if (classes > 0) checked(context, weft_class_name(context, classes - outputs + output, name, sizeof name));
    printf("%s: %.9g\n", name, answers[output]);
  }
  free(answers);
  return weft_close(context);
}
