assay_library(assay_test_lib lib assay_job assay_runtime)

if(ASSAY_TESTS)
    pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)
    file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.c)
    add_executable(unit_tests ${unit_sources})
    target_link_libraries(unit_tests assay_test_lib assay_inference assay_reports assay_cli
                          PkgConfig::criterion PkgConfig::zlib)
    # One timeout for every suite: Criterion's runner leaks when running tests' timeouts differ.
    target_compile_definitions(unit_tests PRIVATE TEST_SECONDS=120)
    # Criterion finds its tests in sections that nothing refers to.
    target_link_options(unit_tests PRIVATE -Wl,--no-gc-sections)
    # Criterion's macros do not pass the warnings that the product is held to.
    target_compile_options(unit_tests PRIVATE -Wno-pedantic -Wno-conversion -Wno-missing-prototypes)
endif()

if(ASSAY_FUZZ)
    file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
    foreach(source ${fuzz_sources})
        get_filename_component(name ${source} NAME_WE)
        add_executable(fuzz_${name} ${source})
        target_link_libraries(fuzz_${name} assay_test_lib assay_inference)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    endforeach()
endif()
