# SPDX-License-Identifier: MIT
# include() this file after project(), then: target_link_libraries(firmware PRIVATE nios_gprof)
# The sources become the firmware's own, so that they get its flags. Each port is empty on the
# other processors, and --gc-sections drops what is not used.
include_guard(GLOBAL)
enable_language(C ASM)

set(nios_gprof_ports
    ${CMAKE_CURRENT_LIST_DIR}/nios_gprof_cortex_m.S
    ${CMAKE_CURRENT_LIST_DIR}/nios_gprof_nios2.S
    ${CMAKE_CURRENT_LIST_DIR}/nios_gprof_rv32.S)
# A toolchain file may name the processor for C alone.
if(NOT CMAKE_ASM_FLAGS)
    set(CMAKE_ASM_FLAGS "${CMAKE_C_FLAGS}")
endif()
if(NOT CMAKE_ASM_COMPILER_TARGET)
    set(CMAKE_ASM_COMPILER_TARGET "${CMAKE_C_COMPILER_TARGET}")
endif()

add_library(nios_gprof INTERFACE)
target_include_directories(nios_gprof INTERFACE ${CMAKE_CURRENT_LIST_DIR})
target_sources(nios_gprof INTERFACE
    ${CMAKE_CURRENT_LIST_DIR}/nios_gprof.c
    ${CMAKE_CURRENT_LIST_DIR}/nios_gprof_stacks.c
    ${nios_gprof_ports})
