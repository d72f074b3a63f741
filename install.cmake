# `cmake --install`, and the two Debian packages: the programs, and the libraries.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/quotasim)
install(TARGETS recovery recovery_io quotasim_sim EXPORT quotasim-targets
        ARCHIVE COMPONENT libraries INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/quotasim)
install(DIRECTORY recovery sim DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/quotasim COMPONENT libraries
        FILES_MATCHING PATTERN *.hpp)
install(EXPORT quotasim-targets NAMESPACE quotasim:: DESTINATION ${package_folder} COMPONENT libraries)
write_basic_package_version_file(quotasim-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES quotasim-config.cmake ${PROJECT_BINARY_DIR}/quotasim-config-version.cmake
        DESTINATION ${package_folder} COMPONENT libraries)

if(NOT QUOTASIM_PROGRAMS)
  return()
endif()
# A system's own C++ library may be older than the compiler's. The sanitizers need the shared one.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  foreach(program quotasim recoveryd)
    target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc)
  endforeach()
endif()
install(TARGETS quotasim recoveryd RUNTIME DESTINATION bin COMPONENT programs)
install(TARGETS quotasim_waker LIBRARY DESTINATION lib/quotasim COMPONENT programs)
install(FILES scenarios/scenario.schema.json conformance/subjects/subject.schema.json reports/result.schema.json
              recovery/daemon/relay.schema.json recovery/daemon/worker.schema.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/quotasim/schemas COMPONENT programs)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The quotasim project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME quotasim)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The quotasim harness, and recoveryd, which runs the recovery library.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS libfaketime)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_RECOMMENDS "ca-certificates, git, python3")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libquotasim-dev)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "The recovery library and the simulator, with their headers.")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS
    "libboost-json1.81-dev, libboost-url1.81-dev, libfmt-dev, libsqlite3-dev, libssl-dev, nlohmann-json3-dev, zlib1g-dev")
include(CPack)
