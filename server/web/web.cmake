# Embeds the page's and the report's scripts and styles in assay_reports. It needs no Node.
file(GLOB web_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/src/*.* ${CMAKE_CURRENT_LIST_DIR}/src/*/*)

set(web_bundles "")
foreach(entry page.js page.css report.js report.css)
    set(bundle ${CMAKE_CURRENT_BINARY_DIR}/web/${entry})
    add_custom_command(OUTPUT ${bundle}
                       COMMAND ${CMAKE_COMMAND} -DENTRY=${CMAKE_CURRENT_LIST_DIR}/src/${entry}
                               -DOUTPUT=${bundle} -P ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
                       DEPENDS ${web_sources} ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
                       VERBATIM)
    list(APPEND web_bundles ${bundle})
endforeach()

assay_embed(assay_reports web_files ${web_bundles} ${CMAKE_CURRENT_LIST_DIR}/src/icon.svg)

set(example_files job.json truth.json clean.json blur-2.json fog-3.json)
list(TRANSFORM example_files PREPEND ${PROJECT_SOURCE_DIR}/examples/helmet/)
assay_embed(assay_reports example_files ${example_files})
