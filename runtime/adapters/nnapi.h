/* Why the adapter for NNAPI refused a graph: the context's `refusal` after set-up. A positive
   number is a result code of NNAPI's own. */
#ifndef INGOT_NNAPI_H
#define INGOT_NNAPI_H

#define INGOT_NNAPI_MISSING (-1) /* The device has no NNAPI of Android 10 or later. */
#define INGOT_NNAPI_NO_ACCELERATOR \
  (-2)                               /* It has only CPUs, on which ingot's kernels are quicker. */
#define INGOT_NNAPI_UNSUPPORTED (-3) /* No accelerator takes the layer. */

#endif
