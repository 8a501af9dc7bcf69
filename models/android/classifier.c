#include "classifier.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "net.h"

struct Classifier {
  net_context context;
  void *arena, *mapping, *copy;
  size_t mappedBytes;
};

static void* aligned(size_t alignment, size_t bytes) {
  void* memory;
  return posix_memalign(&memory, alignment, bytes + 1) == 0 ? memory : NULL;
}

static const char* prepare(Classifier* classifier, int file, int64_t offset, size_t bytes) {
  if (!net_supported()) return "this processor lacks instructions that the model needs";
  const size_t before = (size_t)(offset % sysconf(_SC_PAGESIZE));
  void* mapping =
      mmap(NULL, before + bytes, PROT_READ, MAP_PRIVATE, file, (off_t)(offset - (int64_t)before));
  if (mapping == MAP_FAILED) return "cannot map the weights";
  classifier->mapping = mapping;
  classifier->mappedBytes = before + bytes;
  classifier->context.weights = (const char*)mapping + before;
  /* An APK aligns its assets to 4 bytes, unless zipalign is asked for more. */
  if (before % NET_WEIGHTS_ALIGN != 0) {
    if (!(classifier->copy = aligned(NET_WEIGHTS_ALIGN, bytes))) return "out of memory";
    classifier->context.weights = memcpy(classifier->copy, classifier->context.weights, bytes);
  }
  if (net_check_weights(classifier->context.weights, bytes) != 0)
    return "these weights are damaged, or for another model or ABI";
  classifier->arena = aligned(NET_ARENA_ALIGN, NET_ARENA_BYTES);
  return classifier->arena ? NULL : "out of memory";
}

Classifier* classifier_open(int file, int64_t offset, size_t bytes, const char** why) {
  Classifier* classifier = calloc(1, sizeof(Classifier));
  *why = classifier ? prepare(classifier, file, offset, bytes) : "out of memory";
  if (!*why) return classifier;
  classifier_close(classifier);
  return NULL;
}

void classifier_close(Classifier* classifier) {
  if (!classifier) return;
  if (classifier->mapping) munmap(classifier->mapping, classifier->mappedBytes);
  free(classifier->copy);
  free(classifier->arena);
  free(classifier);
}

size_t classifier_image_size(void) { return NET_INPUT_0_ELEMENTS; }
size_t classifier_class_count(void) { return NET_OUTPUT_0_ELEMENTS; }

int classifier_run(Classifier* classifier, const float* image, float* scores) {
  return net_run(classifier->arena, &classifier->context, image, scores);
}
