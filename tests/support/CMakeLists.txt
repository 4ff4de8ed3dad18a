# For a cross build: GoogleTest from the sources that Debian's googletest package installs.
set(GOOGLETEST_SOURCES /usr/src/googletest CACHE PATH "GoogleTest's sources")
if(EXISTS ${GOOGLETEST_SOURCES})
  set_directory_properties(PROPERTIES COMPILE_OPTIONS -O0)  # Without Heddle's warnings.
  set(INSTALL_GTEST OFF)
  add_subdirectory(${GOOGLETEST_SOURCES} googletest EXCLUDE_FROM_ALL SYSTEM)
endif()
