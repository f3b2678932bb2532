// `daisyflow doctor` says which sources of metrics work.
#include "submit/doctor.h"

#include "base/error.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/doctor_report.h"

namespace daisyflow::cli {

int doctor(const DoctorOptions& options) {
    const DoctorReport doctor_report = make_doctor_report(
        options.partitions, [](const std::string& notice) { print_message(notice); });
    print(options.json ? json_doctor_report(doctor_report) : text_doctor_report(doctor_report));
    return doctor_report.has_fault() ? exit_system : exit_ok;
}

}  // namespace daisyflow::cli
