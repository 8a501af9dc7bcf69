version: 1
description: Uses every key
base: cortex-m55
limits: {max_rank: 4, types: [f32, i8], ram: 256K, flash: 1M}
memories:
  - {name: dtcm, holds: [tensors, weights], size: 96K, speed: 8, section: .dtcm_data}
  - {name: flash, holds: weights, size: 2M}
accelerator:
  name: npu
  takes: graphs
  ops:
    - {op: conv, types: [i8], max_kernel: 3, max_stride: 2, max_dilation: 1, max_groups: 1}
    - {op: depthwise, types: [f32, i8], max_channels: 512, min_macs: 1000}
    - {op: fully_connected, types: [i8], channel_multiple: 8}
