#include "platform/settings.hpp"

#include "support/helpers.hpp"

namespace heddle::platform {
namespace {

TEST(Settings, SizesAreReadAsPeopleWriteThem) {
  for (const char* text : {"512M", "512m", "512MB", "512 MiB", "0.5G", "524288K", "536870912"}) {
    EXPECT_EQ(parse_size(text), 512U << 20U) << text;
  }
  for (const char* text : {"", "M", "0", "-1G", "8X", "1,5G", "8GG", "nan", "1e30", "8iB"}) {
    EXPECT_FALSE(parse_size(text)) << text;
  }
}

TEST(Settings, DevicesAreListedWithOptionalIndices) {
  const Setting& setting =
      *std::ranges::find(setting_table(), std::string_view("HEDDLE_DEVICES"), &Setting::name);
  const auto read = [&](const char* text) {
    Settings settings;
    std::string list = setting.parse(text, settings) ? "" : "bad";
    for (const auto& [kind, index] :
         list.empty() ? settings.devices.value() : std::vector<WantedDevice>{}) {
      list += name_of(kind) + (index ? std::to_string(*index) : "") + " ";
    }
    return list;
  };
  EXPECT_EQ(read("none"), "");
  EXPECT_EQ(read("CUDA:0,2, OpenCL"), "cuda0 cuda2 opencl ");
  for (const char* text :
       {"", "gpu", "0", "cuda:", "cuda:-1", "cuda,1", "cuda,,opencl", "none,cuda", "cuda opencl"}) {
    EXPECT_EQ(read(text), "bad") << text;
  }
}

}  // namespace
}  // namespace heddle::platform
