#pragma once

#include <memory>

#include "deps/random_program.hpp"

namespace test {

/// Spreads a program's tasks over the CPUs, and whatever devices and nodes there are.
std::unique_ptr<Interpreter> make_device_interpreter();

}  // namespace test
