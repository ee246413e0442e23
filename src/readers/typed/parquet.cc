#include "readers/typed/parquet.h"

#include <dlfcn.h>

#include "core/fail.h"
#include "core/system/modules.h"
#include "core/text.h"

namespace dubito {
namespace {

const ParquetModule* load_parquet() {
  const std::filesystem::path file = find_module("parquet");
  if (file.empty()) {
    fail(
        "this dubito was built without Apache Arrow, which Parquet needs. Use CSV, or build it "
        "with ./dev build, which fetches Arrow.");
  }
  void* const library = dlopen(file.c_str(), RTLD_NOW);
  void* const entry = library != nullptr ? dlsym(library, "dubito_parquet_module") : nullptr;
  if (entry == nullptr) fail("cannot load Apache Arrow, for Parquet: {}.", dlerror());
  return reinterpret_cast<decltype(&dubito_parquet_module)>(entry)();
}

const ParquetModule& parquet_module() {
  static const ParquetModule* const module = load_parquet();
  return *module;
}

/// Turns the module's errors into dubito's.
class NamedParquetRows : public TypedRows {
 public:
  explicit NamedParquetRows(std::filesystem::path path) : path_(std::move(path)) {}

  bool next(std::vector<std::string>& cells) override {
    try {
      if (!rows_) rows_ = module_.read(path_);
      return rows_->next(cells);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      fail("{} cannot be read as Parquet: {}", printable(path_.string()), printable(error.what()));
    }
  }

 private:
  const ParquetModule& module_ = parquet_module();
  std::filesystem::path path_;
  std::unique_ptr<TypedRows> rows_;
};

}  // namespace

void require_parquet() { parquet_module(); }

std::unique_ptr<TypedRows> read_parquet(const std::filesystem::path& path) {
  return std::make_unique<NamedParquetRows>(path);
}

std::string parquet_bytes(std::span<const TypedColumn> columns) {
  return parquet_module().bytes_of(columns);
}

}  // namespace dubito
