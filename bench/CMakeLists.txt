include_directories(.)

add_executable(weft_bench workloads/weft.cpp)
if(EMSCRIPTEN)
  target_link_libraries(weft_bench PRIVATE weft weft_headers)
  return()
endif()

find_package(nlohmann_json 3.11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenMP)
find_package(Eigen3 3.4 QUIET NO_MODULE)

# oneDNN's own CMake package would ask for OpenCL's headers, which its CPU engine doesn't need.
find_library(DNNL_LIBRARY dnnl)
if(DNNL_LIBRARY)
  add_library(onednn UNKNOWN IMPORTED)
  set_target_properties(onednn PROPERTIES IMPORTED_LOCATION ${DNNL_LIBRARY})
endif()

target_link_libraries(weft_bench PRIVATE weft nlohmann_json::nlohmann_json)

find_package(PkgConfig REQUIRED)
pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET epoxy)
add_executable(copy_bench peers/copy.cpp)
target_include_directories(copy_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(copy_bench PRIVATE weft nlohmann_json::nlohmann_json fmt::fmt PkgConfig::epoxy)
add_custom_target(benchmarks DEPENDS weft_bench copy_bench)

foreach(name calls dense models scaling training)
  add_executable(${name}_bench workloads/${name}.cpp)
  target_link_libraries(${name}_bench PRIVATE weft nlohmann_json::nlohmann_json fmt::fmt)
  add_dependencies(benchmarks ${name}_bench)
endforeach()
target_link_libraries(models_bench PRIVATE weft::model)
# It counts the calls of malloc and of operator new.
target_link_options(models_bench PRIVATE LINKER:--wrap=malloc LINKER:--wrap=_Znwm)

# These choose their instructions as Weft does, through Highway.
find_package(hwy 1.0 REQUIRED)
add_executable(peak_bench peers/peak.cpp)
target_compile_options(peak_bench PRIVATE -O2)
target_compile_definitions(peak_bench PRIVATE $<TARGET_PROPERTY:weft,COMPILE_DEFINITIONS>)
target_link_libraries(peak_bench PRIVATE hwy::hwy nlohmann_json::nlohmann_json)
set_target_properties(peak_bench PROPERTIES UNITY_BUILD OFF)
add_library(hold_simd MODULE harness/hold_simd.cpp)
target_link_libraries(hold_simd PRIVATE hwy::hwy)
add_dependencies(benchmarks peak_bench hold_simd)

# Peers get every advantage: this machine's instructions, and fused multiply-adds.
function(add_peer name library)
  if(TARGET ${library})
    add_executable(${name}_bench peers/${name}.cpp)
    target_compile_options(${name}_bench PRIVATE -march=native -ffp-contract=fast)
    target_link_libraries(${name}_bench PRIVATE ${library} nlohmann_json::nlohmann_json)
    add_dependencies(benchmarks ${name}_bench)
  endif()
endfunction()

add_peer(floor OpenMP::OpenMP_CXX)
add_peer(eigen Eigen3::Eigen)
add_peer(plain Eigen3::Eigen)
add_peer(onednn onednn)
