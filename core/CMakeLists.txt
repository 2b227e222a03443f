assay_library(assay_base base PkgConfig::jansson PkgConfig::gnutls PkgConfig::libxxhash
              Threads::Threads m cctz)
target_compile_options(assay_base PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
assay_library(assay_data data assay_base unistring)
assay_library(assay_input input assay_base PkgConfig::libarchive PkgConfig::libisal
              PkgConfig::libzstd)
assay_library(assay_formats formats assay_input assay_data PkgConfig::expat ${CMAKE_DL_LIBS})
assay_library(assay_loaders loaders assay_formats assay_images)
assay_library(assay_metrics metrics assay_data)
assay_library(assay_images images assay_base PkgConfig::libturbojpeg PkgConfig::libpng
              PkgConfig::libexif PkgConfig::libisal)
assay_library(assay_job job assay_loaders assay_metrics assay_images)
