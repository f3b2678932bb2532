daisyflow_library(analysis
    SOURCES accelerator_counts.cpp assessment.cpp baseline.cpp case_identity.cpp change_points.cpp
            common_causes.cpp comparisons.cpp dossiers.cpp earlier_passes.cpp ecc_checks.cpp
            expectations.cpp history_gaps.cpp holdings.cpp inventory_checks.cpp link_checks.cpp
            node_figures.cpp node_limits.cpp node_verdicts.cpp normal_level.cpp
            other_inventories.cpp passes.cpp peer_evidence.cpp peer_groups.cpp peers.cpp
            plain_script.cpp required_evidence.cpp second_looks.cpp series_index.cpp series_key.cpp
            series_noise.cpp statistics.cpp step_search.cpp student_t.cpp trait_evidence.cpp
            trials.cpp verdict.cpp
    USES hardware model
    PRIVATE Boost::headers)
