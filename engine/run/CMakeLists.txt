daisyflow_library(run
    SOURCES absence.cpp advice.cpp doctor.cpp drafts.cpp drain_limit.cpp file_sharing.cpp filing.cpp
            firing.cpp fitting.cpp fixed_paths.cpp follow.cpp gap_check.cpp judging.cpp
            keeper_size.cpp keeping.cpp loading.cpp logs.cpp notification.cpp packing.cpp
            past_runs.cpp preflight.cpp pruning.cpp reconcile.cpp reporting.cpp requests.cpp
            resumption.cpp run.cpp schedule_jobs.cpp schedules.cpp submission.cpp survey.cpp
            validation.cpp validation_draft.cpp
    USES dispatch report workflow)

daisyflow_helper(keeper SOURCES keeper_main.cpp USES run)
