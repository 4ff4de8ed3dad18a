#pragma once

#include <functional>
#include <string>

namespace demo {

/// Writes a PNG with north at the top. The least value is blue, the greatest red, and NaN is land.
void write_picture(const std::string& path, int width, int height,
                   const std::function<double(int, int)>& value);

}  // namespace demo
