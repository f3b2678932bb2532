daisyflow_library(worker
    SOURCES build.cpp case_scripts.cpp case_workspace.cpp command_case.cpp command_gpus.cpp
            command_line.cpp container.cpp execution.cpp figure_file.cpp figure_notes.cpp
            filters.cpp folder_changes.cpp full_disk.cpp judgement.cpp kept_files.cpp
            kernel_case.cpp kernel_devices.cpp launcher.cpp launches.cpp leftovers.cpp log.cpp
            memory_kills.cpp modules.cpp output_reader.cpp outside_links.cpp passes.cpp peaks.cpp
            rank_command.cpp rank_launchers.cpp repetition.cpp reused_work.cpp secrets.cpp
            shell_environment.cpp stage.cpp supervisor.cpp task.cpp task_context.cpp work.cpp
            working_copy.cpp written_files.cpp
            lost_gpus.cpp rank_copies.cpp write_watch.cpp
    USES cpu_topology metrics store workflow)

daisyflow_helper(worker SOURCES worker_main.cpp USES worker)

daisyflow_library(kernel_program SOURCES burning.cpp kernel_program.cpp USES hardware metrics)
daisyflow_helper(cpu SOURCES cpu_main.cpp cpu_parts.cpp USES cpu_kernels kernel_program)
add_subdirectory(burn_in)
add_subdirectory(gpu)
add_subdirectory(inventory)
add_subdirectory(numerics)

daisyflow_helper(launcher SOURCES launcher_main.cpp)
daisyflow_helper(ranks SOURCES rank_command.cpp ranks_main.cpp other_work.cpp)
target_include_directories(daisyflow-ranks PRIVATE ${PROJECT_SOURCE_DIR}/engine)
include(CheckLinkerFlag)
check_linker_flag(CXX "-static;-fno-sanitize=all" DAISYFLOW_CAN_LINK_STATICALLY)
if(NOT DAISYFLOW_CAN_LINK_STATICALLY)
    message(WARNING "No static C library: a container will need this host's glibc or a newer one")
endif()
foreach(program daisyflow-launcher daisyflow-ranks)
    target_compile_options(${program} PRIVATE -fno-sanitize=all)
    target_link_options(${program} PRIVATE -fno-sanitize=all
                        $<$<BOOL:${DAISYFLOW_CAN_LINK_STATICALLY}>:-static>)
endforeach()

daisyflow_helper(midwife SOURCES midwife_main.cpp)
target_include_directories(daisyflow-midwife PRIVATE ${PROJECT_SOURCE_DIR}/engine)
target_compile_options(daisyflow-midwife PRIVATE -O2 -fno-sanitize=all -fno-stack-protector
                       -fno-exceptions)
target_link_options(daisyflow-midwife PRIVATE -fno-sanitize=all -static -nostdlib)
