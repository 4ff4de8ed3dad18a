# Where things are installed.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME heddle)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
  include(GNUInstallDirs)
  return()
endif()

# A subproject follows its parent's choices. GNUInstallDirs would make them for it, in the cache.
set(kinds BINDIR DATADIR INCLUDEDIR LIBDIR LIBEXECDIR MANDIR)
set(usual_folders bin share include lib libexec share/man)
foreach(kind usual IN ZIP_LISTS kinds usual_folders)
  if(NOT CMAKE_INSTALL_${kind})
    set(CMAKE_INSTALL_${kind} ${usual})
  endif()
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_${kind} BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
             OUTPUT_VARIABLE CMAKE_INSTALL_FULL_${kind})
endforeach()
