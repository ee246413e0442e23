#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "app/console.h"

namespace dubito::python {

/// A console that work writes to in one thread, while Python reads it and may stop it in another.
class Monitor {
 public:
  [[nodiscard]] const Console& console() const { return console_; }

  void stop() { stopped_ = true; }

  /// The latest, if the work has reported any.
  [[nodiscard]] std::optional<Progress> progress() const {
    const std::lock_guard lock(mutex_);
    return progress_;
  }

  /// What was written since the last call. A warning begins with "warning: ".
  std::vector<std::string> take_messages() {
    const std::lock_guard lock(mutex_);
    return std::exchange(messages_, {});
  }

 private:
  /// A console flushes after each message.
  class MessageBuffer : public std::stringbuf {
   public:
    explicit MessageBuffer(Monitor& monitor) : monitor_(monitor) {}

    int sync() override {
      const std::lock_guard lock(monitor_.mutex_);
      monitor_.messages_.push_back(str());
      str("");
      return 0;
    }

   private:
    Monitor& monitor_;
  };

  void show(const Progress& progress) {
    const std::lock_guard lock(mutex_);
    progress_ = progress;
  }

  mutable std::mutex mutex_;
  std::optional<Progress> progress_;
  std::vector<std::string> messages_;
  std::atomic<bool> stopped_ = false;

  MessageBuffer buffer_{*this};
  std::ostream stream_{&buffer_};
  Console console_{.out = stream_,
                   .err = stream_,
                   .show_progress = [this](const Progress& progress) { show(progress); },
                   .interrupted = [this] { return stopped_.load(); }};
};

}  // namespace dubito::python
