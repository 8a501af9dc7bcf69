# Writes OUTPUT, a source file that holds the text of every header under RUNTIME.
file(GLOB_RECURSE headers RELATIVE "${RUNTIME}" "${RUNTIME}/*.h")
list(SORT headers)
set(entries "")
foreach(header IN LISTS headers)
  file(READ "${RUNTIME}/${header}" text)
  string(APPEND entries "{\"${header}\", R\"ingot(${text})ingot\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"codegen/write/runtime.h\"
llvm::ArrayRef<ingot::RuntimeFile> ingot::runtimeFiles() {
static const RuntimeFile files[] = {\n${entries}};
return files;
}
")
