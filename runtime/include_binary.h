// INGOT_INCLUDE_BINARY(section, name, alignment, incbin) makes the bytes of a file an array. All
// four are strings for the assembler. `section` is INGOT_CONSTANTS(name), or one of the user's.
#pragma once

#define INGOT_QUOTE(text) #text
#define INGOT_QUOTED(macro) INGOT_QUOTE(macro)
#define INGOT_SYMBOL(name) INGOT_QUOTED(__USER_LABEL_PREFIX__) name

// The file is found by the source's own name, so that the build needs no flag and the source no
// path. Quoting __FILE__ once more keeps its escapes for the assembler, whose .irp adds the suffix.
#define INGOT_BINARY_BESIDE_SOURCE \
  ".irp source, " INGOT_QUOTED(__FILE__) "\n.incbin \"\\source\\().bin\"\n.endr\n"
#define INGOT_BINARY_AT(path) ".incbin \"" path "\"\n"

#if !defined(__GNUC__)
#error "--weights incbin needs GCC or Clang: compile with --weights source or blob"
#elif defined(__APPLE__)
#define INGOT_CONSTANTS(name) "__TEXT,__const"
#define INGOT_ENTER(section, name) ".pushsection " section "\n.private_extern " name "\n"
#define INGOT_LEAVE(name) ".popsection"
#elif defined(_WIN32) || defined(__CYGWIN__)
#define INGOT_CONSTANTS(name) ".rdata$" name
#define INGOT_ENTER(where, name) ".section " where ", \"dr\"\n"
#define INGOT_LEAVE(name) ".text"
#elif defined(__wasm__)
#define INGOT_CONSTANTS(name) ".rodata." name
#define INGOT_ENTER(where, name) ".section " where ", \"\", @\n.hidden " name "\n"
#define INGOT_LEAVE(name) ".size " name ", . - " name
#else
#define INGOT_CONSTANTS(name) ".rodata." name
#define INGOT_ENTER(section, name) ".pushsection " section ", \"a\"\n.hidden " name "\n"
#define INGOT_LEAVE(name) ".popsection"
#endif

#define INGOT_INCLUDE_BINARY(section, name, alignment, incbin)                                    \
  __asm__(INGOT_ENTER(section, INGOT_SYMBOL(name)) ".balign " alignment "\n.globl " INGOT_SYMBOL( \
      name) "\n" INGOT_SYMBOL(name) ":\n" incbin INGOT_LEAVE(INGOT_SYMBOL(name)))
