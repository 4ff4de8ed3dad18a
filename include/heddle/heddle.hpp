// Heddle's C++ API. Write the sequential program and say what each step reads and writes.
#pragma once

#include <heddle/version.h>

#include <heddle/access.hpp>
#include <heddle/adaptive.hpp>
#include <heddle/cluster.hpp>
#include <heddle/devices.hpp>
#include <heddle/error.hpp>
#include <heddle/loops.hpp>
#include <heddle/policy.hpp>
#include <heddle/scope.hpp>
#include <heddle/settings.hpp>
#include <heddle/spread.hpp>
#include <heddle/task.hpp>
#include <heddle/views.hpp>
