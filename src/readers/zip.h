#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/io/files.h"

namespace dubito {

/// The part of the zip format that NumPy and Excel write: stored and deflated members, and zip64.
/// zlib does the decoding. libzip would add cryptography and other codecs to every start-up, and
/// Debian 12's minizip misreads the directory of an archive over 2 GB.
class ZipArchive {
 public:
  /// Reads the directory. Throws InputError if there is none, or it is damaged.
  explicit ZipArchive(const std::filesystem::path& path);

  /// The file's name, fit to print.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::vector<std::string> member_names() const;

  /// The bytes of one of those members, checked against their CRC.
  [[nodiscard]] std::vector<std::byte> read(const std::string& member) const;

 private:
  struct Member {
    std::uint64_t flags;
    std::uint64_t method;
    std::uint64_t crc;
    std::uint64_t packed_size;
    std::uint64_t size;
    std::uint64_t header_at;
  };

  void require(bool holds) const;
  [[nodiscard]] std::span<const std::byte> bytes(std::uint64_t at, std::uint64_t count) const;
  [[nodiscard]] std::uint64_t number(std::uint64_t at, std::uint64_t width) const;
  [[nodiscard]] std::uint64_t find_end_record() const;

  /// Adds the directory's entry that starts `at`, and returns where the next one starts.
  std::uint64_t read_entry(std::uint64_t at);

  std::string name_;
  MappedFile file_;
  std::map<std::string, Member> members_;
};

}  // namespace dubito
