#include "readers/input_file.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

#include "core/fail.h"
#include "core/io/descriptor.h"
#include "core/text.h"

namespace dubito {

/// zlib's gzread would pass in silence over whatever follows the last member of a gzip file.
class InputFile::Stream {
 public:
  Stream(const std::filesystem::path& path, std::string name)
      : name_(std::move(name)),
        file_(path == "-" ? ::fdopen(::dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe")) {
    if (!file_) fail_to("read", name_);
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&zlib_, gzip_wrapper + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { inflateEnd(&zlib_); }

  /// At least one byte, unless the file has ended.
  std::size_t read_some(std::span<std::byte> bytes) {
    if (state_ == State::unread) state_ = at_member() ? State::in_member : State::plain;
    if (state_ == State::plain) return copy(bytes);
    std::size_t count = 0;
    while (count == 0 && (state_ == State::in_member || start_next_member())) count = unpack(bytes);
    return count;
  }

 private:
  enum class State { unread, plain, in_member, after_member };

  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  /// Whether `count` bytes of the file are at hand, after reading more if need be.
  bool has(std::size_t count) {
    if (zlib_.avail_in >= count) return true;
    const std::size_t kept = zlib_.avail_in;
    if (kept > 0) std::memmove(buffer_.data(), zlib_.next_in, kept);
    zlib_.next_in = buffer_.data();
    if (std::feof(file_.get()) == 0) {
      zlib_.avail_in += std::fread(&buffer_[kept], 1, buffer_.size() - kept, file_.get());
    }
    if (std::ferror(file_.get()) != 0) fail_to("read", name_);
    return zlib_.avail_in >= count;
  }

  void skip(std::size_t count) {
    zlib_.next_in += count;
    zlib_.avail_in -= count;
  }

  bool at_member() { return has(2) && zlib_.next_in[0] == 0x1f && zlib_.next_in[1] == 0x8b; }

  std::size_t copy(std::span<std::byte> bytes) {
    if (!has(1)) return 0;
    const std::size_t count = std::min<std::size_t>(bytes.size(), zlib_.avail_in);
    std::memcpy(bytes.data(), zlib_.next_in, count);
    skip(count);
    return count;
  }

  /// A file is a series of members (RFC 1952). Zeros after one only pad it to a block's size.
  bool start_next_member() {
    while (has(1) && *zlib_.next_in == 0) skip(1);
    if (!has(1)) return false;
    if (!at_member()) {
      fail(
          "{}: other bytes follow the end of its gzip data. If they were appended, compress them "
          "too, as in gzip -c more >> file.gz. Otherwise copy it again.",
          name_);
    }
    inflateReset(&zlib_);
    state_ = State::in_member;
    return true;
  }

  std::size_t unpack(std::span<std::byte> bytes) {
    if (!has(1)) fail("{}: its gzip data is cut short. Copy it again.", name_);
    const std::size_t room = std::min<std::size_t>(bytes.size(), 1U << 30U);  // zlib has 32 bits.
    zlib_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    zlib_.avail_out = room;
    const int status = inflate(&zlib_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_STREAM_END) {
      state_ = State::after_member;
    } else if (status != Z_OK) {
      fail("{}: its gzip data is damaged. Copy it again.", name_);
    }
    unpacked_ += room - zlib_.avail_out;
    require_usual_ratio();
    return room - zlib_.avail_out;
  }

  /// Real data seldom packs 200 to 1, while a file that is meant to fill the memory reaches 1,000.
  void require_usual_ratio() const {
    constexpr std::size_t always_unpacked = std::size_t{256} << 20U;
    constexpr std::size_t most_ratio = 200;
    if (unpacked_ <= always_unpacked) return;
    const off_t packed = ::ftello(file_.get()) - zlib_.avail_in;  // Negative for a pipe.
    if (packed <= 0 || unpacked_ / packed <= most_ratio) return;
    fail(
        "{} unpacks to over {} MiB and {} times its size, the most that dubito reads. If that is "
        "as it should be, unpack it first.",
        name_, always_unpacked >> 20U, most_ratio);
  }

  std::string name_;
  std::unique_ptr<std::FILE, Close> file_;
  std::array<Bytef, 1U << 16U> buffer_{};
  z_stream zlib_{};  ///< Its input is the unread part of the buffer, even in a plain file.
  State state_ = State::unread;
  std::size_t unpacked_ = 0;
};

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : printable(path.string())),
      stream_(std::make_unique<Stream>(path, name_)) {}

InputFile::InputFile(InputFile&& other) noexcept = default;
InputFile& InputFile::operator=(InputFile&& other) noexcept = default;
InputFile::~InputFile() = default;

std::size_t InputFile::read(std::span<std::byte> bytes) {
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const std::size_t count = stream_->read_some(bytes.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

}  // namespace dubito
