// Changes real traces at random, with checksums to match, so that the changes reach the replay.
#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <sstream>

#include "report/report.hpp"
#include "support/helpers.hpp"

namespace {

namespace report = heddle::report;
namespace trace = heddle::platform::trace;
using Bytes = std::vector<std::byte>;

struct Block {
  trace::BlockHeader header;
  Bytes events;
};

std::vector<Block> blocks_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.ignore(sizeof(trace::FileHeader));
  std::vector<Block> blocks;
  for (Block block; file.read(reinterpret_cast<char*>(&block.header), sizeof block.header);) {
    block.events.resize(block.header.length);
    file.read(reinterpret_cast<char*>(block.events.data()), block.header.length);
    blocks.push_back(block);
  }
  return blocks;
}

Bytes file_of(std::vector<Block> blocks) {
  Bytes file;
  const auto add = [&](std::span<const std::byte> more) {
    file.insert(file.end(), more.begin(), more.end());
  };
  const trace::FileHeader start;
  add(std::as_bytes(std::span(&start, 1)));
  for (Block& block : blocks) {
    block.header.length = static_cast<std::uint32_t>(block.events.size());
    block.header.events_sum = trace::checksum(block.events);
    block.header.header_sum = trace::sum_of_fields(block.header);
    add(std::as_bytes(std::span(&block.header, 1)));
    add(block.events);
  }
  return file;
}

void change(std::vector<Block>& blocks, std::mt19937_64& random) {
  Block& block = blocks[random() % blocks.size()];
  if (block.events.empty()) {
    return;
  }
  std::byte& byte = block.events[random() % block.events.size()];
  switch (random() % 8) {
    case 0:
      block.events.clear();
      break;
    case 1:
      block.header.stream = static_cast<std::uint32_t>(random() % 4);
      break;
    case 2:
      blocks.push_back(Block(block));
      break;
    case 3:
      byte = static_cast<std::byte>(random());
      break;
    case 4:
      byte = static_cast<std::byte>(random() % trace::event_limit);
      break;
    default:
      byte ^= static_cast<std::byte>(1U << (random() % 7));
  }
}

void write_everything(const report::Run& run) {
  const report::Report whole(run);
  std::ostringstream out;
  out << summary_text(whole) << summary_json(whole) << page_data(whole, {});
  write_perfetto(out, run, {});
  write_dot(out, run, {});
  EXPECT_LE(run.critical_path, run.work);
}

TEST(TraceReader, GivesAReportOrAnErrorForAnyBytes) {
  std::vector<std::vector<Block>> originals;
  for (const auto& entry : std::filesystem::directory_iterator(HEDDLE_TRACES)) {
    if (entry.file_size() < 40'000) {
      originals.push_back(blocks_of(entry.path()));
    }
  }
  std::ranges::sort(originals, {}, [](const auto& blocks) { return file_of(blocks); });
  std::mt19937_64 random(test::seed());
  int opened = 0;
  int refused = 0;
  for (int round = 0; round < 600; ++round) {
    std::vector<Block> blocks = originals[random() % originals.size()];
    for (auto count = 1 + (random() % 4); count > 0; --count) {
      change(blocks, random);
    }
    try {
      write_everything(report::replay(file_of(blocks)));
      ++opened;
    } catch (const std::invalid_argument& fault) {
      EXPECT_TRUE(std::string_view(fault.what()).starts_with("it is damaged at byte "));
      ++refused;
    }
  }
  EXPECT_GT(std::min(opened, refused), 50);
}

}  // namespace
