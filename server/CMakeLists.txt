assay_library(assay_runtime runtime assay_base)
assay_library(assay_cli cli assay_base)
assay_library(assay_outbound outbound assay_runtime PkgConfig::libcurl PkgConfig::expat
              PkgConfig::libarchive)
assay_library(assay_inference inference assay_outbound assay_job)
assay_library(assay_reports reports assay_job)
include(web/web.cmake)

add_library(assay_settings STATIC settings.c)
target_link_libraries(assay_settings PUBLIC assay_cli assay_runtime)

assay_library(assay_store store assay_outbound assay_input PkgConfig::sqlite3 PkgConfig::libpq
              PkgConfig::uuid)
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/*.sql)
assay_embed(assay_store migration_files ${migrations})

assay_library(assay_jobs jobs assay_store assay_inference assay_settings)
assay_library(assay_workers workers assay_jobs)

assay_library(assay_api ${PROJECT_SOURCE_DIR}/api assay_workers assay_reports)
assay_embed(assay_api schema_files ${PROJECT_SOURCE_DIR}/openapi.yaml)

assay_library(assay_http http assay_api PkgConfig::libmicrohttpd)

file(GLOB_RECURSE commands CONFIGURE_DEPENDS commands/*.c)
add_executable(assay main.c ${commands})
target_link_libraries(assay assay_http)
install(TARGETS assay)
