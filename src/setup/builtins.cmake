# Writes builtins.cpp, which calls every `void registerSomething() {` that starts a line in SOURCES.
# So no list is kept by hand. Static initialisers would not do: a static library's are dropped
# unless something refers to them, and a program's own may run ops before them.
foreach(source ${SOURCES})
  set(scope weft)
  if(source MATCHES "/src/backends/(cpu|webgl)/")
    set(scope weft::${CMAKE_MATCH_1})
  endif()
  file(READ ${source} text)
  string(REGEX MATCHALL "\nvoid register[A-Za-z0-9]+\\(\\) {" definitions "${text}")
  foreach(definition ${definitions})
    string(REGEX MATCH "register[A-Za-z0-9]+" name "${definition}")
    string(APPEND declarations "namespace ${scope} { void ${name}(); }\n")
    string(APPEND calls "  ${scope}::${name}();\n")
  endforeach()
endforeach()

file(WRITE builtins.cpp "${declarations}\nnamespace weft {\nvoid registerBuiltins() {\n${calls}}\n}\n")
