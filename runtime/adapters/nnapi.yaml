# Hands convolutions, fully connected layers and sums to Android's NNAPI. Link nnapi.c and -ldl.
version: 1
base: aarch64-any
accelerator:
  name: nnapi
  takes: graphs
  ops:
    - op: conv
      types: [f32, i8]
      max_groups: 1
    - op: conv
      types: [f32, i8]
      max_dilation: 1
    - op: depthwise
      types: [f32, i8]
    - op: fully_connected
      types: [f32, i8]
    - op: add
      types: [f32, i8]
