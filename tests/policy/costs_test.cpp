#include <unistd.h>

#include <fstream>

#include "policy/cost_file.hpp"
#include "support/helpers.hpp"

namespace heddle::policy {
namespace {

TEST(Timings, IgnoreOutliersAndScaleToNearbySizes) {
  Timings timings;
  timings.record(1000, 500);
  timings.record(1000, 2);
  EXPECT_FALSE(timings.predict(1000));
  for (const double seconds : {2.0, 0.001, 2.0, 90.0, 2.0}) {
    timings.record(1000, seconds);
    EXPECT_NEAR(timings.predict(1000).value(), 2, 1e-9);
  }
  EXPECT_NEAR(timings.predict(2000).value(), 4, 0.01);
  EXPECT_FALSE(timings.predict(100000));
  for (int sample = 0; sample < 6; ++sample) {
    timings.record(1000, 7);
  }
  EXPECT_NEAR(timings.predict(1000).value(), 7, 1e-9);
}

class CostFile : public testing::Test {
 protected:
  void TearDown() override { remove_all(folder); }

  static Costs learned(const std::string& task) {
    Costs costs;
    for (int sample = 0; sample < 3; ++sample) {
      costs[{task, "cpu 0", "a \"model\""}].record(1000, 0.25);
    }
    return costs;
  }

  void write(const std::string& text) const {
    create_directories(folder);
    std::ofstream(file) << text;
  }

  [[nodiscard]] std::string read() const {
    std::ifstream in(file);
    return {std::istreambuf_iterator(in), {}};
  }

  const std::filesystem::path folder =
      testing::TempDir() + "heddle-costs-" + std::to_string(getpid());
  const std::filesystem::path file = folder / "costs";
};

TEST_F(CostFile, KeepsWhatWasLearned) {
  EXPECT_TRUE(load_costs(file).empty());
  save_costs(learned("a \\ \"task\""), file);
  EXPECT_NEAR(load_costs(file).at({"a \\ \"task\"", "cpu 0", "a \"model\""}).predict(1000).value(),
              0.25, 1e-5);
}

TEST_F(CostFile, Version1Opens) {
  std::ifstream sample(HEDDLE_SAMPLES "/learned.costs");
  std::vector<std::string> lines;
  for (std::string line; std::getline(sample, line);) {
    lines.push_back(line);
  }
  for (const char* line_end : {"\n", "\r\n"}) {
    std::string text;
    for (const std::string& line : lines) {
      text += line + line_end;
    }
    write(text);
    const Costs costs = load_costs(file);
    EXPECT_EQ(costs.size(), 3);
    EXPECT_EQ(costs.at({"gemm", "cuda 0", "A GPU"}).predict(1023), 0.25);
  }
}

TEST_F(CostFile, ADamagedOneIsNamedAndLeftAlone) {
  const std::string start = "heddle-costs 1\n\"a\" \"b\" \"c\" ";
  for (const auto& [text, message] :
       std::map<std::string, std::string>{{"my notes\n", "not a cost file"},
                                          {"heddle-costs 2\nend\n", "has version 2"},
                                          {start + "40 0.5\n", "cut short"},
                                          {start + "40 0,5\nend\n", "line 2"},
                                          {start + "40 -1\nend\n", "line 2"},
                                          {start + "40 1e308\nend\n", "line 2"},
                                          {start + "40\nend\n", "line 2"},
                                          {start + "40 1\nend\nmore\n", "line 3"}}) {
    write(text);
    EXPECT_THAT([&] { load_costs(file); }, test::throws(message));
    EXPECT_THAT([&] { save_costs(learned("task"), file); }, test::throws(file.string()));
    EXPECT_EQ(read(), text);
  }
}

// Locks belong to open files, so threads contend for them as processes do.
TEST_F(CostFile, SaversAtTheSameTimeAllCount) {
  const auto save_many = [&](const std::string& name) {
    for (int number = 0; number < 20; ++number) {
      save_costs(learned(name + std::to_string(number)), file);
    }
  };
  std::thread other(save_many, "other");
  save_many("own");
  other.join();
  EXPECT_EQ(load_costs(file).size(), 40);
}

}  // namespace
}  // namespace heddle::policy
