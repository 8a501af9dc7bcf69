/* Takes a few samples at a time, and says when a knock begins. */
#include <math.h>
#include <stdalign.h>

#include "knocks.h"

void print(const char* text);

static alignas(KNOCKS_ARENA_ALIGN) unsigned char arena[KNOCKS_ARENA_BYTES];
static alignas(KNOCKS_STATE_ALIGN) unsigned char state[KNOCKS_STATE_BYTES];

/* In the place of a sensor: a hum, with a knock every 400 samples. */
static float sense(void) {
  static int time;
  const float since = (float)((++time + 200) % 400);
  return 0.5f * sinf(0.1f * (float)time) + expf(-since / 12) * sinf(1.257f * since);
}

int main(void) {
  knocks_context context = {.state = state};
  knocks_reset(&context);
  bool wasRinging = false;
  for (int call = 0; call < 800 / KNOCKS_STREAM_STEP; ++call) {
    float signal[KNOCKS_STREAM_STEP], knock[KNOCKS_STREAM_STEP];
    for (int i = 0; i < KNOCKS_STREAM_STEP; ++i) signal[i] = sense();
    if (knocks_run(arena, &context, signal, knock) != KNOCKS_OK) return 1;
    const bool isRinging = knock[KNOCKS_STREAM_STEP - 1] > 0.5f;
    if (isRinging && !wasRinging) print("Knock\n");
    wasRinging = isRinging;
  }
  return 0;
}
