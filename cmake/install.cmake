include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
install(DIRECTORY include/weft DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(FILES scripts/gdb_printers.py DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)
if(BUILD_SHARED_LIBS)
  # gdb loads it with the library, if that stays where it was configured to go.
  install(FILES scripts/gdb_printers.py RENAME $<TARGET_FILE_NAME:weft>-gdb.py
          DESTINATION ${CMAKE_INSTALL_DATADIR}/gdb/auto-load${CMAKE_INSTALL_FULL_LIBDIR})
endif()

install(TARGETS weft EXPORT weft)
install(EXPORT weft NAMESPACE weft:: FILE weft-targets.cmake DESTINATION ${package_dir})
foreach(part image model npz)
  if(TARGET weft_${part})
    install(TARGETS weft_${part} EXPORT weft-${part})
    install(EXPORT weft-${part} NAMESPACE weft:: FILE weft-${part}-targets.cmake DESTINATION ${package_dir})
  endif()
endforeach()
if(TARGET weft_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(weft_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS weft_cli)
endif()

configure_package_config_file(cmake/weft-config.cmake.in weft-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
        DESTINATION ${package_dir})
