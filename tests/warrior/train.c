/* Trains a dense, a convolutional and an LSTM network with the Warrior functions alone, and fails unless each learns.
   It uses WarriorCPU, or with -DON_GPU, WarriorDML. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "warrior.h"

#ifdef ON_GPU
#define TIER(name) DML_##name
#define OPEN() DML_Init(NULL)
#else
#define TIER(name) CPU_##name
#define OPEN() CPU_Init(0)
#endif
#define CALL(name, ...) succeed(#name, TIER(name)(context, __VA_ARGS__))

static int64_t context;
static const double b1 = 0.9, b2 = 0.999;

static int succeed(const char* name, int result) {
  if (result > 0) return result;
  printf("%s failed with error %d\n", name, TIER(GetLastError)(context));
  exit(1);
}

/* From -1 to 1, and the same with every C library. */
static double draw(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (double)(state >> 40) / (1 << 23) - 1;
}

static double adam_rate(int step) { return 0.01 * sqrt(1 - pow(b2, step)) / (1 - pow(b1, step)); }

/* Weights with their optimizer's state, and outputs with their gradient. */
typedef struct {
  int inputs, outputs;
  int w, m, v, o, g;
} Layer;

static Layer new_layer(int inputs, int rows, int outputs) {
  const int count = rows * (inputs + 1);
  Layer layer = {inputs,
                 outputs,
                 CALL(BufferCreate, count),
                 CALL(BufferCreate, count),
                 CALL(BufferCreate, count),
                 CALL(BufferCreate, outputs),
                 CALL(BufferCreate, outputs)};
  double weights[1024];
  for (int at = 0; at < count; ++at) weights[at] = draw() / sqrt(inputs);
  CALL(BufferWrite, layer.w, weights, count);
  return layer;
}

/* Runs a last layer of one unit on `x`, finds its gradient and x's, and gives its error. */
static double judge(Layer head, int activation, int x, int x_gradient, int x_activation, double target) {
  double answer;
  CALL(FeedForward, head.w, x, head.o, head.inputs, activation);
  CALL(BufferRead, head.o, &answer, 1);
  CALL(BufferWrite, head.g, &target, 1);
  CALL(CalcOutputGradient, head.g, head.o, head.g, activation, 1);
  CALL(CalcHiddenGradient, head.w, head.g, x, x_gradient, 1, x_activation, head.inputs);
  return answer - target;
}

static void update(Layer layer, int x, int step, int adam) {
  if (adam) {
    CALL(UpdateWeightsAdam, layer.w, layer.g, x, layer.m, layer.v, layer.inputs, adam_rate(step), b1, b2,
         layer.outputs);
  } else {
    CALL(UpdateWeightsMomentum, layer.w, layer.g, x, layer.m, layer.inputs, 0.05, 0.8, layer.outputs);
  }
}

enum { STEPS = 2000, SCORED = 200 };

/* Each of these gives the mean squared error of its last steps, each on a sample that it has not yet learnt from. */

/* Exclusive or, of noisy signs. */
static double dense(int adam) {
  const Layer hidden = new_layer(2, 8, 8), head = new_layer(8, 1, 1);
  const int x = CALL(BufferCreate, 2);
  double total = 0;
  for (int step = 1; step <= STEPS; ++step) {
    double sample[2];
    for (int at = 0; at < 2; ++at) sample[at] = draw() > 0 ? 1 : -1;
    const double target = sample[0] != sample[1];
    for (int at = 0; at < 2; ++at) sample[at] += 0.2 * draw();
    CALL(BufferWrite, x, sample, 2);
    CALL(FeedForward, hidden.w, x, hidden.o, 2, WARRIOR_TANH);
    const double error = judge(head, WARRIOR_SIGMOID, hidden.o, hidden.g, WARRIOR_TANH, target);
    update(head, hidden.o, step, adam);
    update(hidden, x, step, adam);
    if (step > STEPS - SCORED) total += error * error;
  }
  return total / SCORED;
}

/* Whether a pair of spikes, anywhere in noise, rises or falls. Two convolutions and a pooling over all positions. */
static double convolutional(int adam) {
  enum { LENGTH = 16, FILTERS = 6, FIRST = 14, SECOND = 13 };
  const Layer first = new_layer(3, FILTERS, FIRST * FILTERS), second = new_layer(2 * FILTERS, 1, SECOND);
  const Layer head = new_layer(1, 1, 1), layers[] = {first, second};
  const int x = CALL(BufferCreate, LENGTH), peak = CALL(BufferCreate, 1), peak_gradient = CALL(BufferCreate, 1);
  const int sources[] = {x, first.o}, lengths[] = {LENGTH, FIRST * FILTERS}, filters[] = {FILTERS, 1};
  const int strides[] = {1, FILTERS}, activations[] = {WARRIOR_LEAKY_RELU, WARRIOR_IDENTITY};
  double total = 0;
  for (int step = 1; step <= STEPS; ++step) {
    double sample[LENGTH];
    for (int at = 0; at < LENGTH; ++at) sample[at] = 0.1 * draw();
    const int rises = draw() > 0, place = (int)(7.5 + 5 * draw());
    sample[place + rises] += 1;
    sample[place + !rises] -= 1;
    CALL(BufferWrite, x, sample, LENGTH);
    for (int k = 0; k < 2; ++k) {
      CALL(FeedForwardConv, layers[k].w, sources[k], layers[k].o, lengths[k], strides[k], layers[k].inputs, filters[k],
           activations[k], layers[k].outputs / filters[k]);
    }
    CALL(FeedForwardProof, second.o, peak, SECOND, SECOND, 1, 1);
    const double error = judge(head, WARRIOR_SIGMOID, peak, peak_gradient, WARRIOR_IDENTITY, rises);
    CALL(CalcInputGradientProof, second.o, peak_gradient, peak, second.g, 1, SECOND, 1, SECOND);
    CALL(CalcHiddenGradientConv, second.w, second.g, first.o, first.g, SECOND, FILTERS, second.inputs, 1,
         activations[0], lengths[1]);
    update(head, peak, step, adam);
    for (int k = 0; k < 2; ++k) {
      const Layer layer = layers[k];
      if (adam) {
        CALL(UpdateWeightsConvAdam, layer.w, layer.g, sources[k], layer.m, layer.v, lengths[k], adam_rate(step), b1, b2,
             layer.inputs, filters[k], strides[k]);
      } else {
        CALL(UpdateWeightsConvMomentum, layer.w, layer.g, sources[k], layer.m, lengths[k], 0.05, 0.8, layer.inputs,
             filters[k], strides[k]);
      }
    }
    if (step > STEPS - SCORED) total += error * error;
  }
  return total / SCORED;
}

/* The next value of a wave from its present one, which with no memory leaves a squared error of 0.35. */
static double lstm(int adam) {
  enum { SIZE = 8, WEIGHTS = 4 * SIZE * (SIZE + 2) };
  const Layer cell = new_layer(SIZE + 1, 4 * SIZE, SIZE), head = new_layer(SIZE, 1, 1);
  const int x = CALL(BufferCreate, 1), hidden = CALL(BufferCreate, SIZE), cache = CALL(BufferCreate, SIZE);
  const int gates = CALL(BufferCreate, 4 * SIZE), gate_gradient = CALL(BufferCreate, 4 * SIZE);
  const int memory = CALL(BufferCreate, 2 * SIZE), gradient = CALL(BufferCreate, WEIGHTS);
  double total = 0;
  for (int step = 1; step <= STEPS; ++step) {
    const double sample = sin(step);
    CALL(BufferWrite, x, &sample, 1);
    CALL(LSTMGates, cell.w, hidden, x, gates, SIZE, 1);
    CALL(LSTMState, gates, memory, hidden, cache, cell.o, SIZE);
    const double error = judge(head, WARRIOR_IDENTITY, cell.o, cell.g, WARRIOR_IDENTITY, sin(step + 1));
    CALL(LSTMGateGradient, cell.g, memory, gates, gate_gradient, SIZE);
    CALL(LSTMWeightsGradient, gate_gradient, cache, x, gradient, SIZE, 1);
    update(head, cell.o, step, adam);
    if (adam) {
      CALL(LSTMUpdateWeightsAdam, cell.w, gradient, cell.m, cell.v, adam_rate(step), b1, b2, WEIGHTS);
    } else {
      CALL(LSTMUpdateWeightsMomentum, cell.w, gradient, cell.m, 0.05, 0.8, WEIGHTS);
    }
    if (step > STEPS - SCORED) total += error * error;
  }
  return total / SCORED;
}

int main(void) {
  const struct {
    const char* name;
    double (*train)(int adam);
  } networks[] = {{"dense", dense}, {"convolutional", convolutional}, {"LSTM", lstm}};
  int failures = 0;
  context = OPEN();
  for (int network = 0; network < 3; ++network) {
    for (int adam = 0; adam < 2; ++adam) {
      const double error = networks[network].train(adam);
      printf("%s, with %s: squared error %.6f\n", networks[network].name, adam ? "Adam" : "momentum", error);
      /* Guessing gives 0.25 or more. */
      failures += !(error < 0.01);
    }
  }
  TIER(Shutdown)(context);
  return failures != 0;
}
