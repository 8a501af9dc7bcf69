/* Takes 60 ms of sound at a time, and says which keyword the latest second holds. */
#include <stdalign.h>

#include "keywords.h"

void print(const char* text);
bool listen(float* samples, int count);

static alignas(KEYWORDS_ARENA_ALIGN) unsigned char arena[KEYWORDS_ARENA_BYTES];
static alignas(KEYWORDS_STATE_ALIGN) unsigned char state[KEYWORDS_STATE_BYTES];
static float samples[KEYWORDS_STREAM_STEP];

static const char* const words[] = {"yes", "no", "up", "down", "left", "right", "stop", "go"};
enum { kOther = 8, kSureAfter = 3 }; /* A word must last for a few calls. */

int main(void) {
  keywords_context context = {.state = state};
  keywords_reset(&context);
  int64_t label, last = kOther;
  for (int call = 0, lasted = 0; listen(samples, KEYWORDS_STREAM_STEP); ++call) {
    float scores[KEYWORDS_SCORES_ELEMENTS];
    if (keywords_run(arena, &context, samples, scores, &label) != 0) return 1;
    if (call < KEYWORDS_STREAM_WARM_UP) continue;
    lasted = label == last && scores[label] > 0.9f ? lasted + 1 : 0;
    last = label;
    if (lasted + 1 != kSureAfter || label == kOther) continue;
    print("Heard: ");
    print(words[label]);
    print("\n");
  }
  return 0;
}
