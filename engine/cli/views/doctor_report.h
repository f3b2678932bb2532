// Formats the result of `doctor` as text or JSON.
#pragma once

#include <string>

#include "submit/doctor.h"

namespace daisyflow {

[[nodiscard]] std::string text_doctor_report(const DoctorReport& doctor_report);
[[nodiscard]] std::string json_doctor_report(const DoctorReport& doctor_report);

}  // namespace daisyflow
