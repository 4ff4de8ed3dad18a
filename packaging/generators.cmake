# cpack reads this once for each kind of package.
if(CPACK_GENERATOR STREQUAL DEB)
  # So the install knows its true prefix, which decides what pkg-config says.
  set(CPACK_SET_DESTDIR ON)
  set(CPACK_INSTALL_PREFIX /usr)
  # Each package has its own.
  unset(CPACK_PACKAGE_DESCRIPTION_SUMMARY)
endif()
