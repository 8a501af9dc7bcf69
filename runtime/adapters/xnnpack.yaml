# Hands convolutions, fully connected layers and sums to XNNPACK. Link xnnpack.c and -lXNNPACK.
version: 1
base: host
accelerator:
  name: xnnpack
  takes: graphs
  ops:
    - op: conv
      types: [f32, i8]
    - op: depthwise
      types: [f32, i8]
    - op: fully_connected
      types: [f32, i8]
    - op: add
      types: [f32, i8]
