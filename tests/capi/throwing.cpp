#include <heddle/heddle.h>

extern "C" int throw_from_cpp(const void* /*arguments*/, const heddle_data* /*data*/) { throw 1; }
