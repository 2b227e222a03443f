cmake_minimum_required(VERSION 3.18)
project(assay VERSION 0.2.0 DESCRIPTION "An evaluation gate for machine-learning models"
        LANGUAGES C CXX)

option(ASSAY_TESTS "Build the unit tests (needs Criterion)" OFF)
option(ASSAY_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(ASSAY_WERROR "Treat warnings as errors" OFF)
set(ASSAY_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions guard our own mistakes and stay on in releases.
set(CMAKE_C_FLAGS_RELEASE "-O2 -ftree-vectorize")
set(CMAKE_C_FLAGS_DEBUG "-O1 -g")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE ASSAY_VERSION="${PROJECT_VERSION}")
# No fused multiply-add: a result must not depend on the CPU.
add_compile_options(-ffp-contract=off -fno-math-errno -fstack-protector-strong
                    -ffunction-sections -fdata-sections
                    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wvla -Wundef
                    -Wno-overlength-strings
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_link_options(-Wl,--gc-sections,--as-needed,-z,relro,-z,now)
if(ASSAY_WERROR)
    add_compile_options(-Werror)
endif()
if(ASSAY_SANITIZE)
    add_compile_options(-fsanitize=${ASSAY_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${ASSAY_SANITIZE})
endif()
if(ASSAY_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
# Debian 12 meets every minimum version. Ubuntu 22.04 does not: its libcurl is too old.
foreach(requirement jansson>=2.14 gnutls>=3.7 libarchive>=3.6 libisal>=2.30 libzstd>=1.4 zlib>=1.2.11
                    libxxhash>=0.8 expat>=2.4 libturbojpeg>=2.1 libpng>=1.6 libexif>=0.6.24
                    libmicrohttpd>=0.9.75 sqlite3>=3.40 libpq>=14 uuid>=2.37 libcurl>=7.88)
    string(REGEX REPLACE ">=.*" "" package ${requirement})
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${requirement})
endforeach()

# A static library of every source file in a folder, which may link only what is listed.
function(assay_library name folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cc)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Adds `const struct embedded_file SYMBOL[]` to a target: the files in order, then a zeroed row.
function(assay_embed target symbol)
    set(code "#include \"core/base/embedded.h\"\n")
    set(index 0)
    foreach(path ${ARGN})
        get_filename_component(name ${path} NAME)
        set(label ${symbol}_${index})
        string(APPEND code
               "__asm__(\".pushsection .rodata\\n${label}: .incbin \\\"${path}\\\"\\n\"\n"
               "        \"${label}_end: .byte 0\\n.popsection\");\n"
               "extern const char ${label}[], ${label}_end[];\n")
        string(APPEND rows "    {\"${name}\", ${label}, ${label}_end},\n")
        math(EXPR index "${index} + 1")
    endforeach()
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    file(GENERATE OUTPUT ${source}
         CONTENT "${code}const struct embedded_file ${symbol}[] = {\n${rows}    {0, 0, 0}};\n")
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}")
    target_sources(${target} PRIVATE ${source})
endfunction()

add_subdirectory(core)
add_subdirectory(server)
if(ASSAY_TESTS OR ASSAY_FUZZ)
    add_subdirectory(tests)
endif()
add_subdirectory(bench)
include(deploy/package.cmake)
