file(GLOB run_sources CONFIGURE_DEPENDS server/commands/run/*.c server/runtime/*.c)
target_sources(assay PRIVATE ${run_sources})
target_link_libraries(assay PkgConfig::uuid)
