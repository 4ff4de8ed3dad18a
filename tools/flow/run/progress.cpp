#include "run/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace heddle::flow {

using namespace std::chrono_literals;

Progress::Progress(const Graph& graph, const Plan& plan, const Folder& folder)
    : graph_(graph),
      plan_(plan),
      reader_(folder.journal()),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      due_(start_ + (is_terminal_ ? 500ms : 2s)) {}

/// It names a task that has run for long, which may be one that hangs.
std::string Progress::line(platform::Duration elapsed) {
  const Journal& journal = reader_.catch_up();
  std::string text = fmt::format("{} of {} tasks done after {} s", journal.ends.size(),
                                 plan_.tasks.size(), elapsed / 1s);
  if (journal.running.empty()) {
    return text;
  }
  const auto [began, identity] = *journal.running.begin();
  if (const platform::Duration age = elapsed - std::chrono::nanoseconds(began); age > 5s) {
    const auto task = std::ranges::find(plan_.tasks, identity, &Plan::Task::identity);
    text += fmt::format("; {} has run for {} s",
                        graph_.describe(static_cast<Index>(task - plan_.tasks.begin())), age / 1s);
  }
  return text;
}

void Progress::show_if_due() {
  const platform::Instant now = platform::Clock::now();
  if (now < due_) {
    return;
  }
  const std::string text = line(now - start_);
  if (is_terminal_) {
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fmt::print(stderr, "\r{}\x1b[K", text.substr(0, window.ws_col > 0 ? window.ws_col - 1U : 79U));
    is_shown_ = true;
  } else {
    fmt::print(stderr, "{}\n", text);
  }
  due_ =
      now + (is_terminal_ ? 500ms : std::clamp<platform::Duration>((now - start_) / 2, 2s, 5min));
}

void Progress::clear() {
  if (std::exchange(is_shown_, false)) {
    std::fputs("\r\x1b[K", stderr);
  }
}

}  // namespace heddle::flow
