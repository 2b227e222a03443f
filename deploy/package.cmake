# What `cmake --install` adds to the program, and the Debian package: `cpack` in the build folder.
install(DIRECTORY examples/helmet DESTINATION share/assay/examples PATTERN __pycache__ EXCLUDE)
install(PROGRAMS deploy/install-duckdb.sh DESTINATION share/assay)
# DuckDB's library, if the build folder has it. The package always does: see CPACK_INSTALL_COMMANDS.
install(FILES ${PROJECT_BINARY_DIR}/lib/assay/libduckdb.so
              ${PROJECT_BINARY_DIR}/lib/assay/libduckdb.LICENSE
              ${PROJECT_BINARY_DIR}/lib/assay/libduckdb.version DESTINATION lib/assay OPTIONAL)
install(DIRECTORY docs/ DESTINATION share/doc/assay
        PATTERN *.py EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES deploy/assay.service DESTINATION lib/systemd/system)

set(ASSAY_MAINTAINER "Assay" CACHE STRING "The Debian package's Maintainer field")

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_COMMANDS "${CMAKE_CURRENT_LIST_DIR}/install-duckdb.sh ${PROJECT_BINARY_DIR}")
set(CPACK_PACKAGE_CONTACT ${ASSAY_MAINTAINER})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Assay scores a model's predictions, judges them against limits and keeps the
history, as an HTTP service or as one command in a CI job.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd, tzdata")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/postinst
                                       ${CMAKE_CURRENT_LIST_DIR}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
