// Running a program over columns.
#pragma once

#include "termwise/program.hpp"

namespace termwise {

std::ptrdiff_t run_program(const Program& program, const ProgramRun& run);

}  // namespace termwise
