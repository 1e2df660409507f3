/* The functions of WarriorCPU (prefix CPU_) and WarriorDML (prefix DML_): one layer of a network, for one sample, on
   buffers that a context owns. docs/metatrader.md has the formulas.

   Counts are in elements. A function that fails changes no buffer, and X_GetLastError then tells why. Those that move
   or compute numbers return 1 for success and 0 for failure. Calls on one context take turns. */
#ifndef WARRIOR_H
#define WARRIOR_H

#include <stdint.h>

#if defined(_WIN32) && defined(WARRIOR_BUILDING)
#define WARRIOR_API __declspec(dllexport)
#else
#define WARRIOR_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum WarriorActivation {
  WARRIOR_IDENTITY = -1, /* as is any other number */
  WARRIOR_TANH = 0,
  WARRIOR_SIGMOID = 1,
  WARRIOR_LEAKY_RELU = 2
};

enum WarriorError {
  WARRIOR_NO_ERROR = 0,
  WARRIOR_BAD_CONTEXT = 1,
  WARRIOR_BAD_HANDLE = 2,
  WARRIOR_SHORT_BUFFER = 3,
  WARRIOR_BAD_ARGUMENT = 4,
  WARRIOR_OUT_OF_MEMORY = 5,
  WARRIOR_NO_GPU = 6,
  WARRIOR_DEVICE_FAILED = 7
};

/* Each gives a new context, or 0. `error` may be null. 0 threads means one for each core. */
WARRIOR_API int64_t DML_Init(int* error);
WARRIOR_API int64_t CPU_Init(int threads);
WARRIOR_API int CPU_GetThreadCount(int64_t ctx);
WARRIOR_API int CPU_GetHardwareConcurrency(void);

#define WARRIOR_DECLARE_TIER(X)                                                                                        \
  /* Why the last call that failed did so. */                                                                          \
  WARRIOR_API int X##_GetLastError(int64_t ctx);                                                                       \
  /* Frees the buffers and joins the threads. Call it for every context before the library is unloaded. */             \
  WARRIOR_API void X##_Shutdown(int64_t ctx);                                                                          \
  /* The handle of a new buffer of zeros, from 1 up, or -1. */                                                         \
  WARRIOR_API int X##_BufferCreate(int64_t ctx, int elementCount);                                                     \
  WARRIOR_API int X##_BufferWrite(int64_t ctx, int handle, const double* data, int count);                             \
  WARRIOR_API int X##_BufferRead(int64_t ctx, int handle, double* data, int count);                                    \
  WARRIOR_API void X##_BufferFree(int64_t ctx, int handle);                                                            \
                                                                                                                       \
  WARRIOR_API int X##_FeedForward(int64_t ctx, int w, int x, int o, int inputs, int activation);                       \
  WARRIOR_API int X##_CalcOutputGradient(int64_t ctx, int t, int o, int ig, int activation, int count);                \
  WARRIOR_API int X##_CalcHiddenGradient(int64_t ctx, int w, int g, int o, int ig, int outputs, int activation,        \
                                         int count);                                                                   \
  WARRIOR_API int X##_UpdateWeightsMomentum(int64_t ctx, int w, int g, int x, int dw, int inputs, double lr,           \
                                            double momentum, int neurons);                                             \
  WARRIOR_API int X##_UpdateWeightsAdam(int64_t ctx, int w, int g, int x, int m, int v, int inputs, double lt,         \
                                        double b1, double b2, int neurons);                                            \
                                                                                                                       \
  WARRIOR_API int X##_FeedForwardConv(int64_t ctx, int w, int x, int o, int inputs, int step, int windowIn,            \
                                      int windowOut, int activation, int positions);                                   \
  WARRIOR_API int X##_CalcHiddenGradientConv(int64_t ctx, int w, int g, int o, int ig, int outputs, int step,          \
                                             int windowIn, int windowOut, int activation, int inputCount);             \
  WARRIOR_API int X##_UpdateWeightsConvMomentum(int64_t ctx, int w, int g, int x, int dw, int inputs, double lr,       \
                                                double momentum, int windowIn, int windowOut, int step);               \
  WARRIOR_API int X##_UpdateWeightsConvAdam(int64_t ctx, int w, int g, int x, int m, int v, int inputs, double lt,     \
                                            double b1, double b2, int windowIn, int windowOut, int step);              \
                                                                                                                       \
  WARRIOR_API int X##_FeedForwardProof(int64_t ctx, int x, int o, int inputs, int window, int step, int outputs);      \
  WARRIOR_API int X##_CalcInputGradientProof(int64_t ctx, int x, int g, int o, int ig, int outputs, int window,        \
                                             int step, int inputs);                                                    \
                                                                                                                       \
  WARRIOR_API int X##_LSTMGates(int64_t ctx, int w, int hPrev, int x, int gates, int hiddenSize, int inputSize);       \
  WARRIOR_API int X##_LSTMState(int64_t ctx, int gates, int memory, int hPrev, int hCache, int output,                 \
                                int hiddenSize);                                                                       \
  WARRIOR_API int X##_LSTMGateGradient(int64_t ctx, int g, int memory, int gates, int gatesGrad, int hiddenSize);      \
  WARRIOR_API int X##_LSTMWeightsGradient(int64_t ctx, int gatesGrad, int hCache, int x, int wGrad, int hiddenSize,    \
                                          int inputSize);                                                              \
  WARRIOR_API int X##_LSTMInputsGradient(int64_t ctx, int gatesGrad, int w, int xGrad, int hiddenSize, int inputSize); \
  WARRIOR_API int X##_LSTMUpdateWeightsAdam(int64_t ctx, int w, int wGrad, int m, int v, double l, double b1,          \
                                            double b2, int total);                                                     \
  WARRIOR_API int X##_LSTMUpdateWeightsMomentum(int64_t ctx, int w, int wGrad, int dw, double lr, double momentum,     \
                                                int total);

WARRIOR_DECLARE_TIER(CPU)
WARRIOR_DECLARE_TIER(DML)
#undef WARRIOR_DECLARE_TIER

#ifdef __cplusplus
}
#endif

#endif
