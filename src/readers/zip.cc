// The offsets are those of the records in PKWARE's APPNOTE.

#include "readers/zip.h"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "core/fail.h"
#include "core/system/resources.h"
#include "core/text.h"

namespace dubito {
namespace {

constexpr std::uint64_t member_signature = 0x04034B50;
constexpr std::uint64_t entry_signature = 0x02014B50;
constexpr std::uint64_t end_signature = 0x06054B50;
constexpr std::uint64_t zip64_end_signature = 0x06064B50;
constexpr std::uint64_t zip64_locator_signature = 0x07064B50;

/// Whether `packed` is one deflate stream that fills `out` exactly.
bool inflate_into(std::span<const std::byte> packed, std::span<std::byte> out) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  Bytef nowhere = 0;  // zlib refuses a null output, even an empty one.
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(packed.data()));
  stream.next_out = out.empty() ? &nowhere : reinterpret_cast<Bytef*>(out.data());
  int status = Z_OK;
  while (status == Z_OK) {
    constexpr std::size_t most = 1U << 30U;  // zlib counts in 32 bits.
    stream.avail_in = static_cast<uInt>(std::min(packed.size() - stream.total_in, most));
    stream.avail_out = static_cast<uInt>(std::min(out.size() - stream.total_out, most));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const bool filled = status == Z_STREAM_END && stream.total_out == out.size();
  inflateEnd(&stream);
  return filled;
}

}  // namespace

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : name_(printable(path.string())), file_(path) {
  constexpr std::uint64_t locator_size = 20;
  const std::uint64_t end = find_end_record();
  std::uint64_t entries = number(end + 10, 2);
  std::uint64_t at = number(end + 16, 4);
  if (end >= locator_size && number(end - locator_size, 4) == zip64_locator_signature) {
    const std::uint64_t zip64_end = number(end - locator_size + 8, 8);
    require(number(zip64_end, 4) == zip64_end_signature);
    entries = number(zip64_end + 32, 8);
    at = number(zip64_end + 48, 8);
  }
  for (; entries > 0; --entries) at = read_entry(at);
}

void ZipArchive::require(bool holds) const {
  if (!holds) fail("{} is cut short or damaged. Copy or save it again.", name_);
}

std::span<const std::byte> ZipArchive::bytes(std::uint64_t at, std::uint64_t count) const {
  require(at <= file_.bytes().size() && count <= file_.bytes().size() - at);
  return file_.bytes().subspan(at, count);
}

std::uint64_t ZipArchive::number(std::uint64_t at, std::uint64_t width) const {
  std::uint64_t value = 0;
  const std::span<const std::byte> digits = bytes(at, width);
  for (std::size_t i = 0; i < digits.size(); ++i) {
    value |= std::to_integer<std::uint64_t>(digits[i]) << (8 * i);
  }
  return value;
}

std::uint64_t ZipArchive::find_end_record() const {
  constexpr std::uint64_t record_size = 22;
  constexpr std::uint64_t longest_comment = 0xFFFF;
  const std::uint64_t size = file_.bytes().size();
  for (std::uint64_t back = record_size; back <= std::min(size, record_size + longest_comment);
       ++back) {
    if (number(size - back, 4) == end_signature) return size - back;
  }
  require(size < 4 || number(0, 4) != member_signature);
  fail("{} is not a zip archive, as an .npz file must be. Write it with numpy.savez.", name_);
}

std::uint64_t ZipArchive::read_entry(std::uint64_t at) {
  require(number(at, 4) == entry_signature);
  Member member{.flags = number(at + 8, 2),
                .method = number(at + 10, 2),
                .crc = number(at + 16, 4),
                .packed_size = number(at + 20, 4),
                .size = number(at + 24, 4),
                .header_at = number(at + 42, 4)};
  const std::span<const std::byte> name = bytes(at + 46, number(at + 28, 2));
  const std::uint64_t extras = at + 46 + name.size();
  const std::uint64_t comment = extras + number(at + 30, 2);

  // The extra field numbered 1 holds, in this order, whichever of these did not fit in 32 bits.
  for (std::uint64_t extra = extras; extra + 4 <= comment; extra += 4 + number(extra + 2, 2)) {
    if (number(extra, 2) != 1) continue;
    std::uint64_t next = extra + 4;
    for (std::uint64_t* field : {&member.size, &member.packed_size, &member.header_at}) {
      if (*field != 0xFFFFFFFF) continue;
      *field = number(next, 8);
      next += 8;
    }
  }
  members_[std::string(reinterpret_cast<const char*>(name.data()), name.size())] = member;
  return comment + number(at + 32, 2);
}

std::vector<std::string> ZipArchive::member_names() const {
  std::vector<std::string> names;
  names.reserve(members_.size());
  for (const auto& [name, member] : members_) names.push_back(name);
  return names;
}

std::vector<std::byte> ZipArchive::read(const std::string& member) const {
  const auto& [flags, method, crc, packed_size, size, at] = members_.at(member);
  const bool is_stored = method == 0;
  if ((flags & 1U) != 0 || !(is_stored || method == Z_DEFLATED)) {
    fail("{}: {} is encrypted, or compressed other than by deflate. Save it again plainly.", name_,
         in_quotes(member));
  }
  require(number(at, 4) == member_signature);
  const std::span<const std::byte> packed =
      bytes(at + 30 + number(at + 26, 2) + number(at + 28, 2), packed_size);

  // A size that deflate cannot reach is refused before any memory is taken for it.
  constexpr std::uint64_t best_ratio = 1032;
  require(is_stored ? size == packed_size : size / best_ratio <= packed_size);
  require_memory(static_cast<double>(size), fmt::format("unpacking {}", name_), "Save fewer rows.");
  std::vector<std::byte> contents(size);
  if (is_stored) {
    std::ranges::copy(packed, contents.begin());
  } else {
    require(inflate_into(packed, contents));
  }
  require(crc32_z(0, reinterpret_cast<const Bytef*>(contents.data()), contents.size()) == crc);
  return contents;
}

}  // namespace dubito
