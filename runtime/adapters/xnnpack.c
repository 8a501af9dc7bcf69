/* Graphs and single layers on XNNPACK, as Debian 12 ships it. C99 and C++. Every layer but a
   sum becomes a convolution: XNNPACK picks its depthwise and matrix kernels by shape. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <xnnpack.h>

/* In the source tree this folder is inside the runtime, and once installed it is beside it. */
#if __has_include("../runtime/hand_off.h")
#include "../runtime/hand_off.h"
#include "../runtime/hand_off_graph.h"
#else
#include "../hand_off.h"
#include "../hand_off_graph.h"
#endif

typedef struct Operation {
  xnn_operator_t op;
  /* XNNPACK reads past the end of its input, so it gets a copy that has room for that. */
  void* input;
  size_t inputBytes;
  size_t copies; /* Of each group's channels in it: 2 where the weights are split. */
} Operation;

static size_t groupInputs(const ingot_layer* layer) {
  return (size_t)(layer->input_channels / layer->groups);
}

static size_t filterSize(const ingot_layer* layer) {
  return (size_t)layer->kernel_size[0] * (size_t)layer->kernel_size[1] * groupInputs(layer);
}

/* On Arm, XNNPACK adds pairs of int8 products in 16 bits, which two of -128 * -128 overflow. */
static bool mayOverflow(const ingot_layer* layer) {
  const int8_t* weight = (const int8_t*)layer->weights;
  for (int32_t channel = 0; layer->scales && channel < layer->output_channels; ++channel) {
    size_t lowest = 0;
    for (size_t i = 0; i < filterSize(layer); ++i) lowest += *weight++ == INT8_MIN;
    if (lowest > 1) return true;
  }
  return false;
}

/* Weights for a group whose input comes twice: -128 becomes -127 and -1. Null without memory. */
static int8_t* splitWeights(const ingot_layer* layer) {
  const size_t run = groupInputs(layer), count = filterSize(layer) * (size_t)layer->output_channels;
  int8_t* split = (int8_t*)malloc(2 * count);
  for (size_t i = 0; split && i < count; ++i) {
    const int8_t weight = ((const int8_t*)layer->weights)[i];
    int8_t* first = split + i / run * run + i;
    first[run] = weight == INT8_MIN ? -1 : 0;
    *first = (int8_t)(weight - first[run]);
  }
  return split;
}

#define GEOMETRY(layer, copies)                                                                    \
  (uint32_t)(layer)->pads_before[0], (uint32_t)(layer)->pads_after[1],                             \
      (uint32_t)(layer)->pads_after[0], (uint32_t)(layer)->pads_before[1],                         \
      (uint32_t)(layer)->kernel_size[0], (uint32_t)(layer)->kernel_size[1],                        \
      (uint32_t)(layer)->strides[0], (uint32_t)(layer)->strides[1],                                \
      (uint32_t)(layer)->dilations[0], (uint32_t)(layer)->dilations[1], (uint32_t)(layer)->groups, \
      groupInputs(layer) * (copies), (size_t)((layer)->output_channels / (layer)->groups),         \
      (size_t)(layer)->input_channels*(copies), (size_t)(layer)->output_channels

static enum xnn_status create(const ingot_layer* layer, size_t copies, xnn_operator_t* op) {
  if (!layer->scales) {
    return xnn_create_convolution2d_nhwc_f32(GEOMETRY(layer, copies), (const float*)layer->weights,
                                             (const float*)layer->bias, layer->output_min,
                                             layer->output_max, 0, op);
  }
  int8_t* split = copies == 2 ? splitWeights(layer) : NULL;
  if (copies == 2 && !split) return xnn_status_out_of_memory;
  const enum xnn_status status = xnn_create_convolution2d_nhwc_qc8(
      GEOMETRY(layer, copies), (int8_t)layer->input_zero, 1.0f, (const float*)layer->scales,
      split ? split : (const int8_t*)layer->weights, (const int32_t*)layer->bias,
      (int8_t)layer->output_zero, 1.0f, (int8_t)layer->output_min, (int8_t)layer->output_max, 0,
      op);
  free(split); /* XNNPACK has packed its own copy. */
  return status;
}

static void release(Operation* operation) {
  if (operation->op) xnn_delete_operator(operation->op);
  free(operation->input);
  free(operation);
}

static int prepare(const ingot_layer* layer, size_t elementBytes, void** handle) {
  if (xnn_initialize(NULL) != xnn_status_success) return 1;
  Operation* operation = (Operation*)calloc(1, sizeof(Operation));
  if (!operation) return 1;
  operation->inputBytes = elementBytes * (size_t)layer->batch * (size_t)layer->input_size[0] *
                          (size_t)layer->input_size[1] * (size_t)layer->input_channels;
  operation->copies = mayOverflow(layer) ? 2 : 1;
  operation->input = calloc(1, operation->copies * operation->inputBytes + XNN_EXTRA_BYTES);
  if (!operation->input || create(layer, operation->copies, &operation->op) != xnn_status_success) {
    release(operation);
    return 1;
  }
  *handle = operation;
  return 0;
}

static int compute(const ingot_layer* layer, Operation* operation, const void* input,
                   bool inputHasRoom, void* output) {
  const size_t batch = (size_t)layer->batch;
  const size_t height = (size_t)layer->input_size[0], width = (size_t)layer->input_size[1];
  const size_t run = operation->copies == 1 ? operation->inputBytes : groupInputs(layer);
  if (operation->copies == 2 || !inputHasRoom) {
    for (size_t i = 0; i < operation->copies * operation->inputBytes / run; ++i)
      memcpy((char*)operation->input + i * run, (const char*)input + i / operation->copies * run,
             run);
    input = operation->input;
  }
  const enum xnn_status status =
      layer->scales ? xnn_setup_convolution2d_nhwc_qc8(operation->op, batch, height, width,
                                                       (const int8_t*)input, (int8_t*)output, NULL)
                    : xnn_setup_convolution2d_nhwc_f32(operation->op, batch, height, width,
                                                       (const float*)input, (float*)output, NULL);
  return status != xnn_status_success ||
         xnn_run_operator(operation->op, NULL) != xnn_status_success;
}

/* Each value has a buffer with room after it, so that only the graph's ends are copied. */
typedef struct Value {
  void* data;
  size_t elements;
} Value;

typedef struct Node {
  ingot_node described;
  Operation* operation;
} Node;

typedef struct Graph {
  ingot_graph counts;
  Value* values;
  Node* nodes;
  int32_t* ends; /* The inputs, then the outputs. */
} Graph;

static size_t elementSize(const ingot_graph* graph) { return graph->is_int8 ? 1 : sizeof(float); }

static int prepareSum(const ingot_graph* graph, const ingot_node* node, Operation** made) {
  const ingot_value *a = &graph->values[node->inputs[0]], *b = &graph->values[node->inputs[1]],
                    *sum = &graph->values[node->output];
  const float low = node->layer.output_min, high = node->layer.output_max;
  *made = (Operation*)calloc(1, sizeof(Operation));
  if (!*made) return 1;
  return xnn_status_success !=
         (graph->is_int8 ? xnn_create_add_nd_qs8((int8_t)a->zero, a->scale, (int8_t)b->zero,
                                                 b->scale, (int8_t)sum->zero, sum->scale,
                                                 (int8_t)low, (int8_t)high, 0, &(*made)->op)
                         : xnn_create_add_nd_f32(low, high, 0, &(*made)->op));
}

static int computeSum(const Graph* graph, const Node* node) {
  const Value* sum = &graph->values[node->described.output];
  const void *a = graph->values[node->described.inputs[0]].data,
             *b = graph->values[node->described.inputs[1]].data;
  xnn_operator_t op = node->operation->op;
  const enum xnn_status status =
      graph->counts.is_int8
          ? xnn_setup_add_nd_qs8(op, 1, &sum->elements, 1, &sum->elements, (const int8_t*)a,
                                 (const int8_t*)b, (int8_t*)sum->data, NULL)
          : xnn_setup_add_nd_f32(op, 1, &sum->elements, 1, &sum->elements, (const float*)a,
                                 (const float*)b, (float*)sum->data, NULL);
  return status != xnn_status_success || xnn_run_operator(op, NULL) != xnn_status_success;
}

static int prepareGraph(const ingot_graph* described, Graph* graph, int32_t* refused) {
  const size_t inputs = (size_t)described->input_count, outputs = (size_t)described->output_count;
  graph->counts = *described;
  graph->values = (Value*)calloc((size_t)described->value_count, sizeof(Value));
  graph->nodes = (Node*)calloc((size_t)described->node_count, sizeof(Node));
  graph->ends = (int32_t*)calloc(inputs + outputs, sizeof(int32_t));
  if (!graph->values || !graph->nodes || !graph->ends || xnn_initialize(NULL) != xnn_status_success)
    return 1;
  memcpy(graph->ends, described->inputs, inputs * sizeof(int32_t));
  memcpy(graph->ends + inputs, described->outputs, outputs * sizeof(int32_t));
  for (int32_t i = 0; i < described->value_count; ++i) {
    const int32_t* shape = described->values[i].shape;
    Value* value = &graph->values[i];
    value->elements = (size_t)shape[0] * (size_t)shape[1] * (size_t)shape[2] * (size_t)shape[3];
    value->data = calloc(1, value->elements * elementSize(described) + XNN_EXTRA_BYTES);
    if (!value->data) return 1;
  }
  for (*refused = 0; *refused < described->node_count; ++*refused) {
    Node* node = &graph->nodes[*refused];
    node->described = described->nodes[*refused];
    void* operation = NULL;
    if (node->described.is_sum
            ? prepareSum(described, &node->described, &node->operation)
            : prepare(&node->described.layer, elementSize(described), &operation))
      return 1;
    if (operation) node->operation = (Operation*)operation;
  }
  return 0;
}

#define DEFINE_LAYER(name, Element)                                                               \
  int name##_setup(const ingot_layer* layer, void** handle) {                                     \
    return prepare(layer, sizeof(Element), handle);                                               \
  }                                                                                               \
  int name##_run(const ingot_layer* layer, void* handle, const Element* input, Element* output) { \
    return compute(layer, (Operation*)handle, input, false, output);                              \
  }                                                                                               \
  void name##_teardown(const ingot_layer* layer, void* handle) {                                  \
    (void)layer;                                                                                  \
    release((Operation*)handle);                                                                  \
  }

#ifdef __cplusplus
extern "C" {
#endif

void xnnpack_graph_teardown(void* handle) {
  Graph* graph = (Graph*)handle;
  for (int32_t i = 0; graph->nodes && i < graph->counts.node_count; ++i) {
    if (graph->nodes[i].operation) release(graph->nodes[i].operation);
  }
  for (int32_t i = 0; graph->values && i < graph->counts.value_count; ++i)
    free(graph->values[i].data);
  free(graph->values);
  free(graph->nodes);
  free(graph->ends);
  free(graph);
}

int xnnpack_graph_setup(const ingot_graph* described, void** handle, int32_t* refused_node) {
  *handle = calloc(1, sizeof(Graph));
  if (!*handle) return 1;
  if (prepareGraph(described, (Graph*)*handle, refused_node) == 0) return 0;
  xnnpack_graph_teardown(*handle);
  return 1;
}

int xnnpack_graph_run(void* handle, const void* const* inputs, void* const* outputs) {
  const Graph* graph = (const Graph*)handle;
  const size_t size = elementSize(&graph->counts);
  for (int32_t i = 0; i < graph->counts.input_count; ++i) {
    const Value* value = &graph->values[graph->ends[i]];
    memcpy(value->data, inputs[i], value->elements * size);
  }
  for (const Node* node = graph->nodes; node < graph->nodes + graph->counts.node_count; ++node) {
    const ingot_node* described = &node->described;
    if (described->is_sum
            ? computeSum(graph, node)
            : compute(&described->layer, node->operation, graph->values[described->inputs[0]].data,
                      true, graph->values[described->output].data))
      return 1;
  }
  for (int32_t i = 0; i < graph->counts.output_count; ++i) {
    const Value* value = &graph->values[graph->ends[graph->counts.input_count + i]];
    memcpy(outputs[i], value->data, value->elements * size);
  }
  return 0;
}

DEFINE_LAYER(xnnpack_conv_f32, float)
DEFINE_LAYER(xnnpack_conv_i8, int8_t)
DEFINE_LAYER(xnnpack_depthwise_f32, float)
DEFINE_LAYER(xnnpack_depthwise_i8, int8_t)
DEFINE_LAYER(xnnpack_fully_connected_f32, float)
DEFINE_LAYER(xnnpack_fully_connected_i8, int8_t)

#ifdef __cplusplus
}
#endif
