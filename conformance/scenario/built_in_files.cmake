# Builds the catalogue into the program, so that it runs from any folder.
set(folder ${PROJECT_SOURCE_DIR}/scenarios)
file(GLOB_RECURSE files RELATIVE ${folder} CONFIGURE_DEPENDS ${folder}/relay/*.json ${folder}/worker/*.json)
list(TRANSFORM files REPLACE "\\.json$" "" OUTPUT_VARIABLE names)
list(SORT names)

set(entries "")
foreach(name IN LISTS names)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name}.json)
  file(READ ${folder}/${name}.json text)
  string(APPEND entries "    {\"${name}\", R\"scenario(${text})scenario\"},\n")
endforeach()

set(built_in_files_source ${CMAKE_CURRENT_BINARY_DIR}/built_in_files.cpp)
file(CONFIGURE OUTPUT ${built_in_files_source} @ONLY CONTENT [[
#include "conformance/scenario/built_in_files.hpp"

std::span<const quotasim::scenario::BuiltInFile> quotasim::scenario::built_in_files() {
  static constexpr BuiltInFile files[] = {
@entries@  };
  return files;
}
]])
