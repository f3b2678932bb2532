daisyflow_library(store
    SOURCES batch_check.cpp branch_clone.cpp build_products.cpp encoding.cpp file_tree.cpp git.cpp
            history.cpp home.cpp local_turn.cpp path_mentions.cpp records.cpp run_directory.cpp
            schedule_directory.cpp series.cpp sources.cpp terms.cpp tree_copy.cpp
            ancestry.cpp branch.cpp checkout_outputs.cpp ci_job.cpp
    USES analysis model
    PRIVATE nlohmann_json::nlohmann_json)
