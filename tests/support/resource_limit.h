#pragma once

#include <sys/resource.h>

#include <csignal>

namespace dubito {

/// Lowers one of the process's limits while it lives. Under RLIMIT_FSIZE a write past `bytes`
/// fails, as on a full disk.
class ResourceLimit {
 public:
  ResourceLimit(int resource, rlim_t bytes)
      : resource_(resource), handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(resource_, &earlier_);
    const rlimit limit{bytes, earlier_.rlim_max};
    ::setrlimit(resource_, &limit);
  }
  ResourceLimit(const ResourceLimit&) = delete;
  ResourceLimit& operator=(const ResourceLimit&) = delete;
  ~ResourceLimit() {
    ::setrlimit(resource_, &earlier_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  int resource_;
  void (*handler_)(int);
  rlimit earlier_{};
};

}  // namespace dubito
