# Writes OUTPUT, a source file that holds the text of every header under RUNTIME, and
# VERSION_HEADER, by which linked models recognize the runtime that they were made for.
file(GLOB_RECURSE headers RELATIVE "${RUNTIME}" "${RUNTIME}/*.h")
list(SORT headers)
set(entries "")
foreach(header IN LISTS headers)
  file(READ "${RUNTIME}/${header}" text)
  string(APPEND entries "{\"${header}\", R\"ingot(${text})ingot\"},\n")
endforeach()
string(SHA256 digest "${entries}")
string(SUBSTRING "${digest}" 0 8 digest)
file(WRITE "${OUTPUT}" "#include \"codegen/write/runtime.h\"
llvm::ArrayRef<ingot::RuntimeFile> ingot::runtimeFiles() {
static const RuntimeFile files[] = {\n${entries}};
return files;
}
const char* ingot::runtimeVersion() { return \"0x${digest}\"; }
")
file(WRITE "${VERSION_HEADER}" "// A digest of the runtime's headers.
#pragma once
#define INGOT_RUNTIME_VERSION 0x${digest}
")
