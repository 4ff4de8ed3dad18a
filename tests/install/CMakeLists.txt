function(heddle_install_test name script)
  heddle_test(${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN}
              ENVIRONMENT ${on_pocl} ${on_loopback} PROPERTIES COST 100 TIMEOUT 600)  # Long, so they go first.
endfunction()

heddle_install_test(install install_test.py ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
heddle_install_test(manual manual_test.py ${PROJECT_BINARY_DIR})
heddle_command_test(install.help help_test.py ${PROJECT_BINARY_DIR}/tools/heddle.1)
heddle_install_test(install.subproject subproject_test.py ${CMAKE_CXX_COMPILER})

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
heddle_part("package tests" DPKG_SHLIBDEPS "dpkg-dev file")
if(DPKG_SHLIBDEPS)
  heddle_install_test(install.packages package_test.py ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
endif()
