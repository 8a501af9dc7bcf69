/* The functions that nnapi.yaml asks for. C99 and C++. NNAPI is looked up at set-up, so a program
   also starts where it is missing. */
#include "nnapi.h"

#include <android/NeuralNetworks.h>
#include <dlfcn.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

/* In the source tree this folder is inside the runtime, and once installed it is beside it. */
#if __has_include("../runtime/hand_off.h")
#include "../runtime/hand_off.h"
#include "../runtime/hand_off_graph.h"
#else
#include "../hand_off.h"
#include "../hand_off_graph.h"
#endif

typedef ANeuralNetworksModel Model;
typedef ANeuralNetworksDevice Device;
typedef ANeuralNetworksCompilation Compilation;
typedef ANeuralNetworksExecution Execution;
typedef ANeuralNetworksOperandType OperandType;

/* The header's own declarations are an error for an app that also runs on older systems. */
/* clang-format off */
#define FUNCTIONS(F) \
  F(int, _getDeviceCount, (uint32_t*)) \
  F(int, _getDevice, (uint32_t, Device**)) \
  F(int, Device_getType, (const Device*, int32_t*)) \
  F(int, Model_create, (Model**)) \
  F(int, Model_addOperand, (Model*, const OperandType*)) \
  F(int, Model_setOperandValue, (Model*, int32_t, const void*, size_t)) \
  F(int, Model_setOperandSymmPerChannelQuantParams, \
    (Model*, int32_t, const ANeuralNetworksSymmPerChannelQuantParams*)) \
  F(int, Model_addOperation, (Model*, int32_t, uint32_t, const uint32_t*, uint32_t, const uint32_t*)) \
  F(int, Model_identifyInputsAndOutputs, (Model*, uint32_t, const uint32_t*, uint32_t, const uint32_t*)) \
  F(int, Model_finish, (Model*)) \
  F(int, Model_getSupportedOperationsForDevices, (const Model*, const Device* const*, uint32_t, bool*)) \
  F(void, Model_free, (Model*)) \
  F(int, Compilation_createForDevices, (Model*, const Device* const*, uint32_t, Compilation**)) \
  F(int, Compilation_finish, (Compilation*)) \
  F(void, Compilation_free, (Compilation*)) \
  F(int, Execution_create, (Compilation*, Execution**)) \
  F(int, Execution_setInput, (Execution*, int32_t, const OperandType*, const void*, size_t)) \
  F(int, Execution_setOutput, (Execution*, int32_t, const OperandType*, void*, size_t)) \
  F(int, Execution_compute, (Execution*)) \
  F(void, Execution_free, (Execution*))
/* clang-format on */

enum { kMostDevices = 16, kMostInputs = 14, kMostOperationsOfNode = 3 };

/* NNAPI does not copy large constants, so what the adapter makes stays until tear-down. */
typedef struct Block {
  struct Block* next;
} Block;

typedef struct Graph {
  void* library;
#define DECLARE(Result, name, parameters) Result(*nn##name) parameters;
  FUNCTIONS(DECLARE)
  Model* model;
  Compilation* compilation;
  Block* blocks;
  int status; /* The first failure. The steps that build the model do nothing after one. */
  uint32_t operands, operations;
  int32_t* nodeOfOperation;
  int32_t inputCount, outputCount;
  size_t* bytes; /* Of the inputs, then the outputs. */
} Graph;

#define STEP(graph, name, ...) \
  ((graph)->status = (graph)->status ? (graph)->status : (graph)->nn##name(__VA_ARGS__))

static void* allocate(Graph* graph, size_t bytes) {
  Block* block = graph->status ? NULL : (Block*)calloc(1, sizeof(Block) + bytes);
  if (!block) {
    if (!graph->status) graph->status = ANEURALNETWORKS_OUT_OF_MEMORY;
    return NULL;
  }
  block->next = graph->blocks;
  graph->blocks = block;
  return block + 1;
}

static bool openLibrary(Graph* graph) {
  graph->library = dlopen("libneuralnetworks.so", RTLD_NOW | RTLD_LOCAL);
  if (!graph->library) return false;
  void* address;
#define FIND(Result, name, parameters)                                           \
  if (!(address = dlsym(graph->library, "ANeuralNetworks" #name))) return false; \
  memcpy(&graph->nn##name, &address, sizeof address);
  FUNCTIONS(FIND)
  return true;
}

static uint32_t findAccelerators(Graph* graph, const Device** found) {
  uint32_t all = 0, count = 0;
  STEP(graph, _getDeviceCount, &all);
  for (uint32_t i = 0; i < all && count < kMostDevices; ++i) {
    Device* device = NULL;
    int32_t type = ANEURALNETWORKS_DEVICE_CPU;
    STEP(graph, _getDevice, i, &device);
    STEP(graph, Device_getType, device, &type);
    if (type != ANEURALNETWORKS_DEVICE_CPU) found[count++] = device;
  }
  return count;
}

static uint32_t addOperand(Graph* graph, int32_t type, uint32_t rank, const int32_t* shape,
                           float scale, int32_t zero) {
  const OperandType described = {type, rank, (const uint32_t*)shape, scale, zero};
  STEP(graph, Model_addOperand, graph->model, &described);
  return graph->operands++;
}

static uint32_t holding(Graph* graph, uint32_t operand, const void* data, size_t bytes) {
  STEP(graph, Model_setOperandValue, graph->model, (int32_t)operand, data, bytes);
  return operand;
}

static uint32_t number(Graph* graph, int32_t value) {
  return holding(graph, addOperand(graph, ANEURALNETWORKS_INT32, 0, NULL, 0, 0), &value,
                 sizeof value);
}

static uint32_t tensorLike(Graph* graph, const ingot_graph* described, const ingot_value* value,
                           uint32_t rank, const int32_t* shape) {
  return described->is_int8 ? addOperand(graph, ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED, rank,
                                         shape, value->scale, value->zero)
                            : addOperand(graph, ANEURALNETWORKS_TENSOR_FLOAT32, rank, shape, 0, 0);
}

typedef struct Operation {
  int32_t kind;
  uint32_t count, inputs[kMostInputs];
} Operation;

static void give(Operation* operation, uint32_t operand) {
  operation->inputs[operation->count++] = operand;
}

static void addOperation(Graph* graph, const Operation* operation, uint32_t output, int32_t node) {
  STEP(graph, Model_addOperation, graph->model, operation->kind, operation->count,
       operation->inputs, 1, &output);
  if (!graph->status) graph->nodeOfOperation[graph->operations++] = node;
}

static size_t elementSize(const ingot_graph* graph) { return graph->is_int8 ? 1 : sizeof(float); }

static size_t elementsOf(const int32_t* shape) {
  return (size_t)shape[0] * (size_t)shape[1] * (size_t)shape[2] * (size_t)shape[3];
}

static bool isDepthwise(const ingot_layer* layer) {
  return layer->groups > 1 && layer->groups == layer->input_channels;
}

/* A depthwise filter has its channels last. */
static uint32_t addFilter(Graph* graph, const ingot_graph* described, const ingot_node* node) {
  const ingot_layer* layer = &node->layer;
  const bool channelsLast = isDepthwise(layer);
  const int32_t shape[] = {
      channelsLast ? 1 : layer->output_channels, layer->kernel_size[0], layer->kernel_size[1],
      channelsLast ? layer->output_channels : layer->input_channels / layer->groups};
  const size_t size = elementSize(described), count = elementsOf(shape),
               channels = (size_t)layer->output_channels;
  char* moved = channelsLast ? (char*)allocate(graph, count * size) : NULL;
  for (size_t i = 0; moved && i < count; ++i)
    memcpy(moved + i * size,
           (const char*)layer->weights + (i % channels * (count / channels) + i / channels) * size,
           size);
  const uint32_t filter =
      addOperand(graph,
                 described->is_int8 ? ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL
                                    : ANEURALNETWORKS_TENSOR_FLOAT32,
                 4, shape, 0, 0);
  float* scales = described->is_int8 ? (float*)allocate(graph, channels * sizeof(float)) : NULL;
  if (scales) {
    const float ratio =
        described->values[node->output].scale / described->values[node->inputs[0]].scale;
    memcpy(scales, layer->scales, channels * sizeof(float));
    for (size_t c = 0; c < channels; ++c)
      scales[c] = scales[c] * ratio + FLT_MIN; /* None may be 0. */
    const ANeuralNetworksSymmPerChannelQuantParams each = {channelsLast ? 3u : 0u,
                                                           (uint32_t)channels, scales};
    STEP(graph, Model_setOperandSymmPerChannelQuantParams, graph->model, (int32_t)filter, &each);
  }
  return holding(graph, filter, moved ? moved : layer->weights, count * size);
}

static void describeConvolution(Graph* graph, const ingot_graph* described, const ingot_node* node,
                                int32_t activation, Operation* operation) {
  const ingot_layer* layer = &node->layer;
  const bool isGrouped = layer->groups > 1 && !isDepthwise(layer), channelsFirst = false;
  operation->kind = isGrouped           ? ANEURALNETWORKS_GROUPED_CONV_2D
                    : layer->groups > 1 ? ANEURALNETWORKS_DEPTHWISE_CONV_2D
                                        : ANEURALNETWORKS_CONV_2D;
  give(operation, addFilter(graph, described, node));
  const uint32_t bias = addOperand(
      graph, described->is_int8 ? ANEURALNETWORKS_TENSOR_INT32 : ANEURALNETWORKS_TENSOR_FLOAT32, 1,
      &layer->output_channels, 0, 0);
  give(operation, holding(graph, bias, layer->bias, 4 * (size_t)layer->output_channels));
  const int32_t geometry[] = {layer->pads_before[1], layer->pads_after[1], layer->pads_before[0],
                              layer->pads_after[0],  layer->strides[1],    layer->strides[0]};
  for (int i = 0; i < 6; ++i) give(operation, number(graph, geometry[i]));
  if (layer->groups > 1)
    give(operation,
         number(graph, isGrouped ? layer->groups : layer->output_channels / layer->groups));
  give(operation, number(graph, activation));
  give(operation,
       holding(graph, addOperand(graph, ANEURALNETWORKS_BOOL, 0, NULL, 0, 0), &channelsFirst, 1));
  if (isGrouped) {
    if (!graph->status && layer->dilations[0] * layer->dilations[1] != 1)
      graph->status = INGOT_NNAPI_UNSUPPORTED;
    return;
  }
  give(operation, number(graph, layer->dilations[1]));
  give(operation, number(graph, layer->dilations[0]));
}

/* A bound that no fused activation has becomes a MAXIMUM or a MINIMUM. */
static void addNode(Graph* graph, const ingot_graph* described, int32_t index) {
  const ingot_node* node = &described->nodes[index];
  const ingot_value* result = &described->values[node->output];
  const bool isInt8 = described->is_int8;
  const float bounds[] = {node->layer.output_min, node->layer.output_max};
  const bool rectifies = bounds[0] == (float)result->zero && bounds[0] > INT8_MIN;
  const bool endsAtSix = rectifies && !isInt8 && bounds[1] == 6;
  const bool isLeft[] = {!rectifies && bounds[0] > (isInt8 ? INT8_MIN : -FLT_MAX),
                         !endsAtSix && bounds[1] < (isInt8 ? INT8_MAX : FLT_MAX)};
  const int32_t activation = endsAtSix   ? ANEURALNETWORKS_FUSED_RELU6
                             : rectifies ? ANEURALNETWORKS_FUSED_RELU
                                         : ANEURALNETWORKS_FUSED_NONE;
  Operation operation = {ANEURALNETWORKS_ADD, 1, {(uint32_t)node->inputs[0]}};
  if (node->is_sum) {
    give(&operation, (uint32_t)node->inputs[1]);
    give(&operation, number(graph, activation));
  } else {
    describeConvolution(graph, described, node, activation, &operation);
  }
  for (int side = 0; side < 2; ++side) {
    if (!isLeft[side]) continue;
    const int32_t one = 1;
    const int8_t step = isInt8 ? (int8_t)bounds[side] : 0;
    const uint32_t between = tensorLike(graph, described, result, 4, result->shape);
    addOperation(graph, &operation, between, index);
    operation.kind = side == 0 ? ANEURALNETWORKS_MAXIMUM : ANEURALNETWORKS_MINIMUM;
    operation.count = 0;
    give(&operation, between);
    give(&operation, holding(graph, tensorLike(graph, described, result, 1, &one),
                             isInt8 ? (const void*)&step : &bounds[side], elementSize(described)));
  }
  addOperation(graph, &operation, (uint32_t)node->output, index);
}

/* The graph's values are the first operands, under their own numbers. */
static void buildModel(Graph* graph, const ingot_graph* described, int32_t* refused) {
  graph->nodeOfOperation = (int32_t*)allocate(
      graph, kMostOperationsOfNode * sizeof(int32_t) * (size_t)described->node_count);
  STEP(graph, Model_create, &graph->model);
  for (int32_t i = 0; i < described->value_count; ++i)
    tensorLike(graph, described, &described->values[i], 4, described->values[i].shape);
  for (int32_t i = 0; i < described->node_count && !graph->status; ++i) {
    addNode(graph, described, i);
    if (graph->status) *refused = i;
  }
  STEP(graph, Model_identifyInputsAndOutputs, graph->model, (uint32_t)described->input_count,
       (const uint32_t*)described->inputs, (uint32_t)described->output_count,
       (const uint32_t*)described->outputs);
  STEP(graph, Model_finish, graph->model);
}

static int prepare(Graph* graph, const ingot_graph* described, int32_t* refused) {
  if (!openLibrary(graph)) return INGOT_NNAPI_MISSING;
  const Device* devices[kMostDevices];
  const uint32_t count = findAccelerators(graph, devices);
  if (count == 0) return INGOT_NNAPI_NO_ACCELERATOR;
  buildModel(graph, described, refused);
  bool* supported = (bool*)allocate(graph, graph->operations);
  STEP(graph, Model_getSupportedOperationsForDevices, graph->model, devices, count, supported);
  for (uint32_t i = 0; !graph->status && i < graph->operations; ++i) {
    if (supported[i]) continue;
    *refused = graph->nodeOfOperation[i];
    return INGOT_NNAPI_UNSUPPORTED;
  }
  STEP(graph, Compilation_createForDevices, graph->model, devices, count, &graph->compilation);
  STEP(graph, Compilation_finish, graph->compilation);
  const int32_t inputs = graph->inputCount = described->input_count,
                all = inputs + (graph->outputCount = described->output_count);
  graph->bytes = (size_t*)allocate(graph, (size_t)all * sizeof(size_t));
  for (int32_t i = 0; graph->bytes && i < all; ++i) {
    const int32_t value = i < inputs ? described->inputs[i] : described->outputs[i - inputs];
    graph->bytes[i] = elementsOf(described->values[value].shape) * elementSize(described);
  }
  return graph->status;
}

#ifdef __cplusplus
extern "C" {
#endif

void nnapi_graph_teardown(void* handle) {
  Graph* graph = (Graph*)handle;
  if (graph->compilation) graph->nnCompilation_free(graph->compilation);
  if (graph->model) graph->nnModel_free(graph->model);
  while (graph->blocks) {
    Block* first = graph->blocks;
    graph->blocks = first->next;
    free(first);
  }
  if (graph->library) dlclose(graph->library);
  free(graph);
}

int nnapi_graph_setup(const ingot_graph* described, void** handle, int32_t* refused_node) {
  *handle = calloc(1, sizeof(Graph));
  if (!*handle) return ANEURALNETWORKS_OUT_OF_MEMORY;
  const int status = prepare((Graph*)*handle, described, refused_node);
  if (status != 0) nnapi_graph_teardown(*handle);
  return status;
}

int nnapi_graph_run(void* handle, const void* const* inputs, void* const* outputs) {
  Graph* graph = (Graph*)handle;
  Execution* execution = NULL;
  graph->status = 0;
  STEP(graph, Execution_create, graph->compilation, &execution);
  for (int32_t i = 0; i < graph->inputCount; ++i)
    STEP(graph, Execution_setInput, execution, i, NULL, inputs[i], graph->bytes[i]);
  for (int32_t i = 0; i < graph->outputCount; ++i)
    STEP(graph, Execution_setOutput, execution, i, NULL, outputs[i],
         graph->bytes[graph->inputCount + i]);
  STEP(graph, Execution_compute, execution);
  if (execution) graph->nnExecution_free(execution);
  return graph->status;
}

#ifdef __cplusplus
}
#endif
