// For tiles in assembly.
#pragma once

// Repeats TEXT %[steps] times, at most 12. Compilers size a statement by its lines, to place
// branches and constants, so those of the most repeats are there and skipped. A statement for each
// step would cost moves between registers.
#define INGOT_STEPS(TEXT) INGOT_REPEAT("%c[steps]", TEXT)
#define INGOT_REPEAT(COUNT, TEXT)                                                                  \
  ".rept " COUNT "\n" TEXT ".endr\n.if 0\n" TEXT TEXT TEXT TEXT TEXT TEXT TEXT TEXT TEXT TEXT TEXT \
  ".endif\n"

// With no register to spare, Clang may fail to find the one way to share them out.
// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations.
#if defined(__clang__)
#define INGOT_IN(REGISTER, VARIABLE) register VARIABLE __asm__(REGISTER)
#else
#define INGOT_IN(REGISTER, VARIABLE) VARIABLE
#endif
// NOLINTEND(bugprone-macro-parentheses)
