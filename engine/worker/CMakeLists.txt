daisyflow_library(worker
    SOURCES build.cpp case_scripts.cpp case_workspace.cpp command_case.cpp command_gpus.cpp
            command_line.cpp container.cpp execution.cpp figure_file.cpp folder_changes.cpp
            full_disk.cpp judgement.cpp kept_files.cpp kernel_case.cpp kernel_devices.cpp
            launcher.cpp leftovers.cpp log.cpp memory_kills.cpp modules.cpp output_reader.cpp
            outside_links.cpp passes.cpp peaks.cpp repetition.cpp secrets.cpp shell_environment.cpp
            stage.cpp supervisor.cpp task.cpp task_context.cpp work.cpp working_copy.cpp
    USES cpu_topology metrics store workflow)

daisyflow_helper(worker SOURCES worker_main.cpp USES worker)

daisyflow_library(kernel_program SOURCES burning.cpp kernel_program.cpp USES hardware metrics)
daisyflow_helper(cpu SOURCES cpu_main.cpp cpu_parts.cpp USES cpu_kernels kernel_program)
add_subdirectory(burn_in)
add_subdirectory(gpu)
add_subdirectory(inventory)
add_subdirectory(numerics)

daisyflow_helper(launcher SOURCES launcher_main.cpp)
target_compile_options(daisyflow-launcher PRIVATE -fno-sanitize=all)
target_link_options(daisyflow-launcher PRIVATE -fno-sanitize=all)
include(CheckLinkerFlag)
check_linker_flag(CXX "-static;-fno-sanitize=all" DAISYFLOW_CAN_LINK_STATICALLY)
if(DAISYFLOW_CAN_LINK_STATICALLY)
    target_link_options(daisyflow-launcher PRIVATE -static)
else()
    message(WARNING "No static C library: a container will need this host's glibc or a newer one")
endif()

daisyflow_helper(midwife SOURCES midwife_main.cpp)
target_include_directories(daisyflow-midwife PRIVATE ${PROJECT_SOURCE_DIR}/engine)
target_compile_options(daisyflow-midwife PRIVATE -O2 -fno-sanitize=all -fno-stack-protector
                       -fno-exceptions)
target_link_options(daisyflow-midwife PRIVATE -fno-sanitize=all -static -nostdlib)
