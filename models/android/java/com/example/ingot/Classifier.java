package com.example.ingot;

import java.io.IOException;

/** An image classifier that ingot has compiled. */
public final class Classifier implements AutoCloseable {
  static {
    System.loadLibrary("classifier");
  }

  private long handle;

  /** Maps the weights from a part of an open file, which may be closed afterwards. */
  public Classifier(int fileDescriptor, long offset, long length) throws IOException {
    handle = open(fileDescriptor, offset, length);
  }

  /** Gives a score for each class. The image is in the model's own layout and scale. */
  public synchronized float[] classify(float[] image) {
    if (handle == 0) throw new IllegalStateException("the classifier is closed");
    return run(handle, java.util.Objects.requireNonNull(image));
  }

  @Override
  public synchronized void close() {
    release(handle);
    handle = 0;
  }

  private static native long open(int file, long offset, long length) throws IOException;

  private static native float[] run(long handle, float[] image);

  private static native void release(long handle);
}
