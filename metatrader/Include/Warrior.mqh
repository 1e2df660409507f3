// Layers of a neural network on a GPU or the CPU: see docs/metatrader.md.
// Both DLLs must be in MQL5\Libraries, because the terminal loads them before the program starts.
#ifndef WARRIOR_MQH
#define WARRIOR_MQH

#import "WarriorDML.dll"
long DML_Init(int &error);
int DML_GetLastError(long ctx);
void DML_Shutdown(long ctx);
int DML_BufferCreate(long ctx, int elementCount);
int DML_BufferWrite(long ctx, int handle, const double &data[], int count);
int DML_BufferRead(long ctx, int handle, double &data[], int count);
void DML_BufferFree(long ctx, int handle);
int DML_FeedForward(long ctx, int w, int x, int o, int inputs, int activation);
int DML_CalcOutputGradient(long ctx, int t, int o, int ig, int activation, int count);
int DML_CalcHiddenGradient(long ctx, int w, int g, int o, int ig, int outputs, int activation, int count);
int DML_UpdateWeightsMomentum(long ctx, int w, int g, int x, int dw, int inputs, double lr, double momentum,
                              int neurons);
int DML_UpdateWeightsAdam(long ctx, int w, int g, int x, int m, int v, int inputs, double lt, double b1, double b2,
                          int neurons);
int DML_FeedForwardConv(long ctx, int w, int x, int o, int inputs, int step, int windowIn, int windowOut,
                        int activation, int positions);
int DML_CalcHiddenGradientConv(long ctx, int w, int g, int o, int ig, int outputs, int step, int windowIn,
                               int windowOut, int activation, int inputCount);
int DML_UpdateWeightsConvMomentum(long ctx, int w, int g, int x, int dw, int inputs, double lr, double momentum,
                                  int windowIn, int windowOut, int step);
int DML_UpdateWeightsConvAdam(long ctx, int w, int g, int x, int m, int v, int inputs, double lt, double b1, double b2,
                              int windowIn, int windowOut, int step);
int DML_FeedForwardProof(long ctx, int x, int o, int inputs, int window, int step, int outputs);
int DML_CalcInputGradientProof(long ctx, int x, int g, int o, int ig, int outputs, int window, int step, int inputs);
int DML_LSTMGates(long ctx, int w, int hPrev, int x, int gates, int hiddenSize, int inputSize);
int DML_LSTMState(long ctx, int gates, int memory, int hPrev, int hCache, int output, int hiddenSize);
int DML_LSTMGateGradient(long ctx, int g, int memory, int gates, int gatesGrad, int hiddenSize);
int DML_LSTMWeightsGradient(long ctx, int gatesGrad, int hCache, int x, int wGrad, int hiddenSize, int inputSize);
int DML_LSTMInputsGradient(long ctx, int gatesGrad, int w, int xGrad, int hiddenSize, int inputSize);
int DML_LSTMUpdateWeightsAdam(long ctx, int w, int wGrad, int m, int v, double l, double b1, double b2, int total);
int DML_LSTMUpdateWeightsMomentum(long ctx, int w, int wGrad, int dw, double lr, double momentum, int total);
#import

#import "WarriorCPU.dll"
long CPU_Init(int threads);
int CPU_GetThreadCount(long ctx);
int CPU_GetHardwareConcurrency();
int CPU_GetLastError(long ctx);
void CPU_Shutdown(long ctx);
int CPU_BufferCreate(long ctx, int elementCount);
int CPU_BufferWrite(long ctx, int handle, const double &data[], int count);
int CPU_BufferRead(long ctx, int handle, double &data[], int count);
void CPU_BufferFree(long ctx, int handle);
int CPU_FeedForward(long ctx, int w, int x, int o, int inputs, int activation);
int CPU_CalcOutputGradient(long ctx, int t, int o, int ig, int activation, int count);
int CPU_CalcHiddenGradient(long ctx, int w, int g, int o, int ig, int outputs, int activation, int count);
int CPU_UpdateWeightsMomentum(long ctx, int w, int g, int x, int dw, int inputs, double lr, double momentum,
                              int neurons);
int CPU_UpdateWeightsAdam(long ctx, int w, int g, int x, int m, int v, int inputs, double lt, double b1, double b2,
                          int neurons);
int CPU_FeedForwardConv(long ctx, int w, int x, int o, int inputs, int step, int windowIn, int windowOut,
                        int activation, int positions);
int CPU_CalcHiddenGradientConv(long ctx, int w, int g, int o, int ig, int outputs, int step, int windowIn,
                               int windowOut, int activation, int inputCount);
int CPU_UpdateWeightsConvMomentum(long ctx, int w, int g, int x, int dw, int inputs, double lr, double momentum,
                                  int windowIn, int windowOut, int step);
int CPU_UpdateWeightsConvAdam(long ctx, int w, int g, int x, int m, int v, int inputs, double lt, double b1, double b2,
                              int windowIn, int windowOut, int step);
int CPU_FeedForwardProof(long ctx, int x, int o, int inputs, int window, int step, int outputs);
int CPU_CalcInputGradientProof(long ctx, int x, int g, int o, int ig, int outputs, int window, int step, int inputs);
int CPU_LSTMGates(long ctx, int w, int hPrev, int x, int gates, int hiddenSize, int inputSize);
int CPU_LSTMState(long ctx, int gates, int memory, int hPrev, int hCache, int output, int hiddenSize);
int CPU_LSTMGateGradient(long ctx, int g, int memory, int gates, int gatesGrad, int hiddenSize);
int CPU_LSTMWeightsGradient(long ctx, int gatesGrad, int hCache, int x, int wGrad, int hiddenSize, int inputSize);
int CPU_LSTMInputsGradient(long ctx, int gatesGrad, int w, int xGrad, int hiddenSize, int inputSize);
int CPU_LSTMUpdateWeightsAdam(long ctx, int w, int wGrad, int m, int v, double l, double b1, double b2, int total);
int CPU_LSTMUpdateWeightsMomentum(long ctx, int w, int wGrad, int dw, double lr, double momentum, int total);
#import

enum ENUM_WARRIOR_TIER { WARRIOR_CLOSED, WARRIOR_GPU, WARRIOR_CPU };
enum ENUM_WARRIOR_ACTIVATION { WARRIOR_IDENTITY = -1, WARRIOR_TANH = 0, WARRIOR_SIGMOID = 1, WARRIOR_LEAKY_RELU = 2 };

// One context, on the best tier that opens. Its methods are the DLLs' functions without their prefix and context.
class CWarrior {
 private:
  long m_context;
  bool m_on_gpu;
  int m_gpu_error;

 public:
  CWarrior() : m_context(0), m_on_gpu(false), m_gpu_error(0) {}
  ~CWarrior() { Close(); }

  // Tries the GPU, and then the CPU with this percentage of its cores. 0 means all of them, as 100 does.
  bool Open(int cpuLoadPercent = 100, bool tryGpu = true) {
    Close();
    m_gpu_error = 0;
    if (tryGpu) m_context = DML_Init(m_gpu_error);
    m_on_gpu = m_context != 0;
    if (m_on_gpu) return true;
    int threads = 0;
    if (cpuLoadPercent > 0 && cpuLoadPercent < 100)
      threads = (int)MathMax(1.0, MathRound(CPU_GetHardwareConcurrency() * cpuLoadPercent / 100.0));
    m_context = CPU_Init(threads);
    return m_context != 0;
  }

  // Frees the buffers and ends the threads.
  void Close() {
    if (Tier() == WARRIOR_GPU) DML_Shutdown(m_context);
    if (Tier() == WARRIOR_CPU) CPU_Shutdown(m_context);
    m_context = 0;
    m_on_gpu = false;
  }

  ENUM_WARRIOR_TIER Tier() const { return m_on_gpu ? WARRIOR_GPU : m_context != 0 ? WARRIOR_CPU : WARRIOR_CLOSED; }

  // For the log: "GPU", or "CPU, threads: 4 (GPU error 6)".
  string Description() const {
    if (Tier() != WARRIOR_CPU) return m_on_gpu ? "GPU" : "closed";
    string text = StringFormat("CPU, threads: %d", CPU_GetThreadCount(m_context));
    return m_gpu_error == 0 ? text : text + StringFormat(" (GPU error %d)", m_gpu_error);
  }

  int LastError() const { return m_on_gpu ? DML_GetLastError(m_context) : CPU_GetLastError(m_context); }

  // A handle, or -1.
  int BufferCreate(int count) {
    return m_on_gpu ? DML_BufferCreate(m_context, count) : CPU_BufferCreate(m_context, count);
  }

  void BufferFree(int handle) {
    if (m_on_gpu) {
      DML_BufferFree(m_context, handle);
    } else {
      CPU_BufferFree(m_context, handle);
    }
  }

  // A DLL cannot tell where an array ends, so these two move the whole of it.
  bool BufferWrite(int handle, const double &data[]) {
    return (m_on_gpu ? DML_BufferWrite(m_context, handle, data, ArraySize(data))
                     : CPU_BufferWrite(m_context, handle, data, ArraySize(data))) != 0;
  }

  bool BufferRead(int handle, double &data[]) {
    return (m_on_gpu ? DML_BufferRead(m_context, handle, data, ArraySize(data))
                     : CPU_BufferRead(m_context, handle, data, ArraySize(data))) != 0;
  }

  bool FeedForward(int w, int x, int o, int inputs, int activation) {
    return (m_on_gpu ? DML_FeedForward(m_context, w, x, o, inputs, activation)
                     : CPU_FeedForward(m_context, w, x, o, inputs, activation)) != 0;
  }

  bool CalcOutputGradient(int t, int o, int ig, int activation, int count) {
    return (m_on_gpu ? DML_CalcOutputGradient(m_context, t, o, ig, activation, count)
                     : CPU_CalcOutputGradient(m_context, t, o, ig, activation, count)) != 0;
  }

  bool CalcHiddenGradient(int w, int g, int o, int ig, int outputs, int activation, int count) {
    return (m_on_gpu ? DML_CalcHiddenGradient(m_context, w, g, o, ig, outputs, activation, count)
                     : CPU_CalcHiddenGradient(m_context, w, g, o, ig, outputs, activation, count)) != 0;
  }

  bool UpdateWeightsMomentum(int w, int g, int x, int dw, int inputs, double lr, double momentum, int neurons) {
    return (m_on_gpu ? DML_UpdateWeightsMomentum(m_context, w, g, x, dw, inputs, lr, momentum, neurons)
                     : CPU_UpdateWeightsMomentum(m_context, w, g, x, dw, inputs, lr, momentum, neurons)) != 0;
  }

  bool UpdateWeightsAdam(int w, int g, int x, int m, int v, int inputs, double lt, double b1, double b2, int neurons) {
    return (m_on_gpu ? DML_UpdateWeightsAdam(m_context, w, g, x, m, v, inputs, lt, b1, b2, neurons)
                     : CPU_UpdateWeightsAdam(m_context, w, g, x, m, v, inputs, lt, b1, b2, neurons)) != 0;
  }

  bool FeedForwardConv(int w, int x, int o, int inputs, int step, int windowIn, int windowOut, int activation,
                       int positions) {
    return (m_on_gpu ? DML_FeedForwardConv(m_context, w, x, o, inputs, step, windowIn, windowOut, activation,
                                           positions)
                     : CPU_FeedForwardConv(m_context, w, x, o, inputs, step, windowIn, windowOut, activation,
                                           positions)) != 0;
  }

  bool CalcHiddenGradientConv(int w, int g, int o, int ig, int outputs, int step, int windowIn, int windowOut,
                              int activation, int inputCount) {
    return (m_on_gpu ? DML_CalcHiddenGradientConv(m_context, w, g, o, ig, outputs, step, windowIn, windowOut,
                                                  activation, inputCount)
                     : CPU_CalcHiddenGradientConv(m_context, w, g, o, ig, outputs, step, windowIn, windowOut,
                                                  activation, inputCount)) != 0;
  }

  bool UpdateWeightsConvMomentum(int w, int g, int x, int dw, int inputs, double lr, double momentum, int windowIn,
                                 int windowOut, int step) {
    return (m_on_gpu ? DML_UpdateWeightsConvMomentum(m_context, w, g, x, dw, inputs, lr, momentum, windowIn, windowOut,
                                                     step)
                     : CPU_UpdateWeightsConvMomentum(m_context, w, g, x, dw, inputs, lr, momentum, windowIn, windowOut,
                                                     step)) != 0;
  }

  bool UpdateWeightsConvAdam(int w, int g, int x, int m, int v, int inputs, double lt, double b1, double b2,
                             int windowIn, int windowOut, int step) {
    return (m_on_gpu ? DML_UpdateWeightsConvAdam(m_context, w, g, x, m, v, inputs, lt, b1, b2, windowIn, windowOut,
                                                 step)
                     : CPU_UpdateWeightsConvAdam(m_context, w, g, x, m, v, inputs, lt, b1, b2, windowIn, windowOut,
                                                 step)) != 0;
  }

  bool FeedForwardProof(int x, int o, int inputs, int window, int step, int outputs) {
    return (m_on_gpu ? DML_FeedForwardProof(m_context, x, o, inputs, window, step, outputs)
                     : CPU_FeedForwardProof(m_context, x, o, inputs, window, step, outputs)) != 0;
  }

  bool CalcInputGradientProof(int x, int g, int o, int ig, int outputs, int window, int step, int inputs) {
    return (m_on_gpu ? DML_CalcInputGradientProof(m_context, x, g, o, ig, outputs, window, step, inputs)
                     : CPU_CalcInputGradientProof(m_context, x, g, o, ig, outputs, window, step, inputs)) != 0;
  }

  bool LSTMGates(int w, int hPrev, int x, int gates, int hiddenSize, int inputSize) {
    return (m_on_gpu ? DML_LSTMGates(m_context, w, hPrev, x, gates, hiddenSize, inputSize)
                     : CPU_LSTMGates(m_context, w, hPrev, x, gates, hiddenSize, inputSize)) != 0;
  }

  bool LSTMState(int gates, int memory, int hPrev, int hCache, int output, int hiddenSize) {
    return (m_on_gpu ? DML_LSTMState(m_context, gates, memory, hPrev, hCache, output, hiddenSize)
                     : CPU_LSTMState(m_context, gates, memory, hPrev, hCache, output, hiddenSize)) != 0;
  }

  bool LSTMGateGradient(int g, int memory, int gates, int gatesGrad, int hiddenSize) {
    return (m_on_gpu ? DML_LSTMGateGradient(m_context, g, memory, gates, gatesGrad, hiddenSize)
                     : CPU_LSTMGateGradient(m_context, g, memory, gates, gatesGrad, hiddenSize)) != 0;
  }

  bool LSTMWeightsGradient(int gatesGrad, int hCache, int x, int wGrad, int hiddenSize, int inputSize) {
    return (m_on_gpu ? DML_LSTMWeightsGradient(m_context, gatesGrad, hCache, x, wGrad, hiddenSize, inputSize)
                     : CPU_LSTMWeightsGradient(m_context, gatesGrad, hCache, x, wGrad, hiddenSize, inputSize)) != 0;
  }

  bool LSTMInputsGradient(int gatesGrad, int w, int xGrad, int hiddenSize, int inputSize) {
    return (m_on_gpu ? DML_LSTMInputsGradient(m_context, gatesGrad, w, xGrad, hiddenSize, inputSize)
                     : CPU_LSTMInputsGradient(m_context, gatesGrad, w, xGrad, hiddenSize, inputSize)) != 0;
  }

  bool LSTMUpdateWeightsAdam(int w, int wGrad, int m, int v, double l, double b1, double b2, int total) {
    return (m_on_gpu ? DML_LSTMUpdateWeightsAdam(m_context, w, wGrad, m, v, l, b1, b2, total)
                     : CPU_LSTMUpdateWeightsAdam(m_context, w, wGrad, m, v, l, b1, b2, total)) != 0;
  }

  bool LSTMUpdateWeightsMomentum(int w, int wGrad, int dw, double lr, double momentum, int total) {
    return (m_on_gpu ? DML_LSTMUpdateWeightsMomentum(m_context, w, wGrad, dw, lr, momentum, total)
                     : CPU_LSTMUpdateWeightsMomentum(m_context, w, wGrad, dw, lr, momentum, total)) != 0;
  }
};

#endif
