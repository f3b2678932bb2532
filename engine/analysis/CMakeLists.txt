daisyflow_library(analysis
    SOURCES accelerator_counts.cpp assessment.cpp change_points.cpp comparisons.cpp dossiers.cpp
            expectations.cpp holdings.cpp inventory_checks.cpp node_figures.cpp node_limits.cpp
            node_verdicts.cpp passes.cpp peer_evidence.cpp peers.cpp second_looks.cpp
            series_index.cpp series_key.cpp series_noise.cpp statistics.cpp student_t.cpp
            case_identity.cpp history_gaps.cpp plain_script.cpp
            trials.cpp unit_conversion.cpp verdict.cpp
            ecc_checks.cpp link_checks.cpp other_inventories.cpp
    USES hardware model
    PRIVATE Boost::headers)
