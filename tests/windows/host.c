/* A host as MetaTrader is: it has no manifest, passes UTF-16, and calls from threads that come and go, in a
   floating-point mode of its own. It loads a model, predicts, and saves a copy.

     host MODEL COPY */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>
#include <xmmintrin.h>

#include "weft/c_api.h"

enum { THREADS = 8, ROUNDS = 25, MOST_NUMBERS = 1024, MODES = 0xFFC0 };
/* Rounds towards zero, flushes small numbers, and traps on an inexact result. */
enum { ODD_MODES = 0xEFC0 };

static wchar_t** words;
static float first_answer;

static void expect(int holds, const char* what) {
  if (holds) return;
  printf("failed: %s\n", what);
  exit(1);
}

static float answer_in_modes(unsigned modes, const wchar_t* copy) {
  const unsigned before = _mm_getcsr();
  const float inputs[MOST_NUMBERS] = {0};
  float answers[MOST_NUMBERS];
  weft_context context = 0;
  _mm_setcsr(modes);
  expect(weft_open(2, &context) == 0, "weft_open");
  expect(weft_load_utf16(context, L"no such file") < 0, "a missing file is refused");
  expect(weft_load_utf16(context, words[1]) == 0, "weft_load_utf16");
  expect(weft_predict(context, inputs, weft_input_size(context), answers, weft_output_size(context)) == 0,
         "weft_predict");
  expect(copy == NULL || weft_save_utf16(context, copy) == 0, "weft_save_utf16");
  expect(weft_close(context) == 0, "weft_close");
  expect((_mm_getcsr() & MODES) == (modes & MODES), "the host's modes come back");
  _mm_setcsr(before);
  return answers[0];
}

static DWORD WINAPI ask(void* unused) {
  (void)unused;
  expect(answer_in_modes(ODD_MODES, NULL) == first_answer, "the host's modes change no answer");
  return 0;
}

int wmain(int count, wchar_t** arguments) {
  expect(count == 3, "the arguments are MODEL COPY");
  words = arguments;
  first_answer = answer_in_modes(_mm_getcsr(), words[2]);
  for (int round = 0; round < ROUNDS; ++round) {
    HANDLE threads[THREADS];
    for (int at = 0; at < THREADS; ++at) threads[at] = CreateThread(NULL, 0, ask, NULL, 0, NULL);
    WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE);
    for (int at = 0; at < THREADS; ++at) CloseHandle(threads[at]);
  }
  return 0;
}
