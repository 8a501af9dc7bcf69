// What the example sketch uses of Arduino. It prints numbers of one digit, and has no clock.
#pragma once

extern "C" void print(const char* text);

struct Printer {
  static void begin(long /*baud*/) {}
  static void print(const char* text) { ::print(text); }
  static void print(long number) {
    const char text[] = {number >= 0 && number < 10 ? static_cast<char>('0' + number) : '?', '\0'};
    print(text);
  }
  template <class T>
  static void println(T value) {
    print(value);
    print("\n");
  }
};

inline Printer Serial;
inline unsigned long micros() { return 0; }
inline void delay(long /*milliseconds*/) {}

void setup();
void loop();

int main() {
  setup();
  loop();
}
