/* The native methods of Classifier.java. */
#include <jni.h>

#include "classifier.h"

#define METHOD(name) Java_com_example_ingot_Classifier_##name

static void throwNew(JNIEnv* env, const char* kind, const char* message) {
  (*env)->ThrowNew(env, (*env)->FindClass(env, kind), message);
}

JNIEXPORT jlong JNICALL METHOD(open)(JNIEnv* env, jclass type, jint file, jlong offset,
                                     jlong bytes) {
  (void)type;
  const char* why;
  Classifier* classifier = classifier_open(file, offset, (size_t)bytes, &why);
  if (!classifier) throwNew(env, "java/io/IOException", why);
  return (jlong)(intptr_t)classifier;
}

JNIEXPORT jfloatArray JNICALL METHOD(run)(JNIEnv* env, jclass type, jlong handle,
                                          jfloatArray image) {
  (void)type;
  if ((size_t)(*env)->GetArrayLength(env, image) != classifier_image_size()) {
    throwNew(env, "java/lang/IllegalArgumentException", "the image has the wrong size");
    return NULL;
  }
  const jfloatArray scores = (*env)->NewFloatArray(env, (jsize)classifier_class_count());
  jfloat* from = scores ? (*env)->GetFloatArrayElements(env, image, NULL) : NULL;
  if (!from) return NULL;
  jfloat* to = (*env)->GetFloatArrayElements(env, scores, NULL);
  const int status = to ? classifier_run((Classifier*)(intptr_t)handle, from, to) : 0;
  (*env)->ReleaseFloatArrayElements(env, image, from, JNI_ABORT);
  if (to) (*env)->ReleaseFloatArrayElements(env, scores, to, 0);
  if (status != 0) throwNew(env, "java/lang/IllegalStateException", "the model failed");
  return scores;
}

JNIEXPORT void JNICALL METHOD(release)(JNIEnv* env, jclass type, jlong handle) {
  (void)env, (void)type;
  classifier_close((Classifier*)(intptr_t)handle);
}
