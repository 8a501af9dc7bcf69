/* What generated code tells an accelerator, or an operator of the user's. C99 and C++. */
#ifndef INGOT_HAND_OFF_VERSION
#define INGOT_HAND_OFF_VERSION 1

#include <stdint.h>

/* A convolution of dense [batch, height, width, channels] tensors. Pairs are height, then width.
   A fully connected layer is one of 1 by 1 pixels, with its rows as the batch. */
typedef struct ingot_layer {
  const char* name;
  int32_t batch, input_channels, output_channels, groups;
  int32_t input_size[2], output_size[2], kernel_size[2], strides[2], dilations[2];
  int32_t pads_before[2], pads_after[2];
  /* float or int8_t [output_channels, kernel height, kernel width, input_channels / groups] */
  const void* weights;
  const void* bias; /* float or int32_t [output_channels] */
  float output_min, output_max;
  /* For int8, with padding that reads as input_zero:
     output = output_zero + round(scales[channel] * (bias + sum of (input - input_zero) * weight))
   */
  const void* scales; /* float [output_channels] */
  int32_t input_zero, output_zero;
} ingot_layer;

/* A dense, row-major tensor. */
typedef struct ingot_tensor {
  const char* name; /* Of an attribute. */
  const char* type; /* Such as "f32" or "i64"; null for an input that is left out. */
  int32_t rank;
  const int32_t* shape;
  const void*
      data; /* Of a constant or an attribute. Text is "u8", with a zero after each string. */
} ingot_tensor;

typedef struct ingot_operator {
  const char* name;
  int32_t input_count, output_count, attribute_count;
  const ingot_tensor *inputs, *outputs, *attributes;
} ingot_operator;

#endif
