#include <array>

#include "bindings.hpp"

namespace termwise::bindings {
namespace {

Program make_program(int inputs, std::vector<double> constants, int scratch, int outputs,
                     const std::vector<std::array<int, 4>>& steps) {
  Program program{inputs, scratch, outputs, std::move(constants), {}};
  for (const auto& [operation, left, right, result] : steps) {
    program.steps.push_back({static_cast<Program::Operation>(operation), left, right, result});
  }
  return program;
}

// `external` is called with a step's position and the array that it must change in place.
py::tuple run_program(const Program& program, std::vector<Array> columns, py::ssize_t rows, py::ssize_t block,
                      const py::function& external) {
  py::array_t<double> slots(
      {static_cast<py::ssize_t>(program.inputs + program.constants.size() + program.scratch), block});
  py::array_t<double, py::array::f_style> out({rows, static_cast<py::ssize_t>(program.outputs)});
  ProgramRun run{rows, block, {}, slots.mutable_data(), out.mutable_data(), {}};
  for (Array& column : columns) run.inputs.push_back(view(column, 1));
  run.external = [&](int step, std::ptrdiff_t size) {
    const py::gil_scoped_acquire lock;
    external(step, py::array_t<double>(size, run.slots + program.steps[step].result * block, slots));
  };
  const std::ptrdiff_t undefined = unlocked([&] { return engine().run(program, run); });
  return py::make_tuple(out, undefined);
}

}  // namespace

void bind_program(py::module_& module) {
  py::class_<Program>(module, "Program").def(py::init(&make_program)).def("run", &run_program);
}

}  // namespace termwise::bindings
