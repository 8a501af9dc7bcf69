/* classify WEIGHTS < IMAGE: reads an image of raw floats, and prints each class's score. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "classifier.h"

static int fail(const char* why) {
  fprintf(stderr, "classify: %s\n", why);
  return 1;
}

int main(int count, char** arguments) {
  const int file = count == 2 ? open(arguments[1], O_RDONLY) : -1;
  if (file < 0) return fail("give the file of weights");
  const char* why;
  Classifier* classifier = classifier_open(file, 0, (size_t)lseek(file, 0, SEEK_END), &why);
  if (!classifier) return fail(why);
  const size_t size = classifier_image_size(), classes = classifier_class_count();
  float* image = malloc((size + classes) * sizeof(float));
  if (!image || fread(image, sizeof(float), size, stdin) != size)
    return fail("cannot read the image");
  if (classifier_run(classifier, image, image + size) != 0) return fail("the model failed");
  for (size_t i = 0; i < classes; ++i) printf("%.9g\n", image[size + i]);
  free(image);
  classifier_close(classifier);
  return 0;
}
