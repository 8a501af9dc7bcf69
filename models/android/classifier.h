/* An image classifier whose weights lie in a part of a file, as an asset does in an APK. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Classifier Classifier;

/* Null on failure, and `why` then says what is wrong. The file may be closed afterwards. */
Classifier* classifier_open(int file, int64_t offset, size_t bytes, const char** why);
void classifier_close(Classifier* classifier);

/* In floats. */
size_t classifier_image_size(void);
size_t classifier_class_count(void);

/* Gives 0 on success. One classifier serves one thread at a time. */
int classifier_run(Classifier* classifier, const float* image, float* scores);
