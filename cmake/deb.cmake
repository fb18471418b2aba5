# `cpack` puts all that is installed into one Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Weft project")
set(CPACK_PACKAGE_DESCRIPTION
    "Tensors, gradients, and ONNX and tfjs models: the library, its headers and the weft command.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded only when the webgl backend starts, so no binary names them.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libegl1, libgles2")
if(BUILD_SHARED_LIBS)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
else()
  # A program that links the static libraries links theirs too.
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS pkg-config libhwy-dev libfmt-dev libepoxy-dev
         libkissfft-dev libre2-dev libfarmhash-dev libpng-dev libjpeg-dev libgif-dev libwebp-dev
         libzip-dev)
endif()
include(CPack)
