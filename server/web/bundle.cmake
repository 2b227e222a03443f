# Joins a script or a style sheet with all that it imports, each file once and after its own imports:
#     cmake -DENTRY=src/page.js -DOUTPUT=page.js -P bundle.cmake
# The scripts end up in one scope, so top-level names must be unique and imports cannot be renamed.
cmake_minimum_required(VERSION 3.18)

set(import_pattern "@?import ({[^}]*} from )?\"(\\.[^\"]*)\"")

function(append_with_imports path)
    get_property(seen GLOBAL PROPERTY seen)
    if(path IN_LIST seen)
        return()
    endif()
    set_property(GLOBAL APPEND PROPERTY seen ${path})

    file(READ ${path} source)
    get_filename_component(folder ${path} DIRECTORY)
    string(REGEX MATCHALL "\n${import_pattern}" imports "\n${source}")
    foreach(import IN LISTS imports)
        string(REGEX REPLACE "\n${import_pattern}" "\\2" imported "${import}")
        get_filename_component(imported ${imported} ABSOLUTE BASE_DIR ${folder})
        append_with_imports(${imported})
    endforeach()
    string(REGEX REPLACE "\n${import_pattern};" "" source "\n${source}")
    file(APPEND ${OUTPUT} "${source}")
endfunction()

file(WRITE ${OUTPUT} "")
append_with_imports(${ENTRY})
