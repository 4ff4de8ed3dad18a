#include "support/picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace demo {
namespace {

using Colour = std::array<unsigned char, 3>;

constexpr int least_side = 512;
constexpr Colour land{120, 115, 100};
constexpr Colour blue{33, 102, 172};
constexpr Colour red{178, 24, 43};

/// From -1, through white, to 1.
Colour colour_of(double level) {
  Colour colour = level < 0 ? blue : red;
  for (unsigned char& channel : colour) {
    channel = static_cast<unsigned char>(std::lerp(250, channel, std::fmin(std::abs(level), 1)));
  }
  return colour;
}

}  // namespace

void write_picture(const std::string& path, int width, int height,
                   const std::function<double(int, int)>& value) {
  const int zoom = std::max(least_side / std::max(width, height), 1);
  std::vector<double> values;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (int row = height * zoom; row-- > 0;) {
    for (int column = 0; column < width * zoom; ++column) {
      values.push_back(value(column / zoom, row / zoom));
      least = std::fmin(least, values.back());
      most = std::fmax(most, values.back());
    }
  }
  std::vector<Colour> pixels(values.size());
  std::ranges::transform(values, pixels.begin(), [&](double each) {
    const double level = most > least ? (2 * (each - least) / (most - least)) - 1 : 0;
    return std::isnan(each) ? land : colour_of(level);
  });
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width * zoom);
  image.height = static_cast<png_uint_32>(height * zoom);
  image.format = PNG_FORMAT_RGB;
  if (png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error("cannot write " + path + ": " + static_cast<char*>(image.message));
  }
}

}  // namespace demo
