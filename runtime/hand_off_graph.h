/* What generated code tells an accelerator that takes neighbouring layers as one graph. It follows
   hand_off.h. C99 and C++. */
#ifndef INGOT_HAND_OFF_GRAPH_VERSION
#define INGOT_HAND_OFF_GRAPH_VERSION 1

/* A dense tensor. In int8, an element q stands for (q - zero) * scale. The scales are not the
   model's own, but have the ratios that the additions need. */
typedef struct ingot_value {
  int32_t shape[4]; /* Batch, height, width and channels. */
  float scale;
  int32_t zero;
} ingot_value;

/* A convolution of inputs[0], or the sum of two values of one shape. A sum's layer has only its
   name, output_min and output_max. */
typedef struct ingot_node {
  int32_t is_sum;
  int32_t inputs[2], output; /* Places among the graph's values. */
  ingot_layer layer;
} ingot_node;

/* It exists only during set-up. The weights that it points at stay until tear-down. */
typedef struct ingot_graph {
  int32_t is_int8; /* Otherwise all is float. */
  int32_t value_count, node_count, input_count, output_count;
  const ingot_value* values;
  const ingot_node* nodes; /* In an order in which they can run. */
  const int32_t *inputs, *outputs;
} ingot_graph;

#endif
