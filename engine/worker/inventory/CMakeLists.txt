daisyflow_helper(inventory SOURCES accelerators.cpp links.cpp main.cpp USES kernel_program)
