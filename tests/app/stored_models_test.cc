// Every release must open the files of tests/stored, and predict from them what is stored there.
// Never change or remove one.

#include <gmock/gmock.h>

#include "core/io/files.h"
#include "ops/registry.h"
#include "storage/safetensors.h"
#include "support/commands.h"
#include "support/snapshot.h"
#include "table/cells.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> stored_models() {
  std::vector<fs::path> paths;
  for (const auto& entry : fs::recursive_directory_iterator(DUBITO_TESTS "/stored")) {
    if (entry.path().extension() == ".dubito") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

/// Instruction sets round float32 differently.
void expect_close(double found, double stored) {
  if (found == stored) return;  // Infinities too.
  EXPECT_NEAR(found, stored, 1e-5 + 1e-4 * std::abs(stored));
}

class StoredModel : public Commands, public ::testing::WithParamInterface<fs::path> {
 protected:
  void expect_stored_table(const fs::path& path) {
    const std::string name = path.stem().string();
    fs::path data = path.parent_path() / (name.substr(0, name.find('-')) + ".csv");
    if (!fs::exists(data)) data.replace_extension(".npz");
    const Table found = predict({.model = GetParam(), .data = {data}, .draws = {.draws = 4}});
    const Table stored = parse_csv(std::string(text_of(MappedFile(path))));
    ASSERT_EQ(found.rows(), stored.rows());
    for (const Column& column : stored.columns) {
      SCOPED_TRACE(column.name());
      ASSERT_NE(found.find(column.name()), nullptr);
      for (Index row = 0; row < stored.rows(); ++row) {
        const std::string cell = found.find(column.name())->spelling(row);
        if (cell != column.spelling(row))
          expect_close(std::stod(cell), std::stod(column.spelling(row)));
      }
    }
  }

  static void expect_stored_snapshot(const fs::path& path) {
    const Data stored = read_safetensors(path).tensors;
    Data rows = stored;
    std::erase_if(rows,
                  [](const auto& entry) { return entry.first.find(':') != std::string::npos; });
    const Data found = snapshot(Posterior::load(GetParam()), rows);
    ASSERT_GT(stored.size(), rows.size());
    for (const auto& [name, tensor] : stored) {
      SCOPED_TRACE(name);
      ASSERT_EQ(found.at(name).shape(), tensor.shape());
      for (Index i = 0; i < tensor.size(); ++i) expect_close(found.at(name)[i], tensor[i]);
    }
  }

  static std::string_view text_of(const MappedFile& file) {
    return {reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()};
  }
};

TEST_P(StoredModel, PredictsWhatItDidWhenItWasSaved) {
  fs::path expected = GetParam();
  if (fs::exists(expected.replace_extension(".csv"))) {
    expect_stored_table(expected);
  } else {
    expect_stored_snapshot(expected.replace_extension(".safetensors"));
  }
}

TEST_P(StoredModel, LosesNothingWhenSavedAgain) {
  EXPECT_TRUE(
      std::ranges::equal(Posterior::load(GetParam()).to_bytes(), MappedFile(GetParam()).bytes()));
  EXPECT_NO_THROW(output_of(InfoCommand{GetParam()}));
}

INSTANTIATE_TEST_SUITE_P(All, StoredModel, ::testing::ValuesIn(stored_models()),
                         [](const auto& test) {
                           std::string name = test.param.parent_path().filename().string() + '_' +
                                              test.param.stem().string();
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(StoredModels, HoldEveryOpThatAFileMay) {
  std::set<const Op*> held;
  for (const fs::path& path : stored_models()) held.merge(ops_in(Posterior::load(path)));
  for (const Op* op : stored_ops()) {
    EXPECT_TRUE(held.contains(op)) << op->name << " is new: run make_stored_models.";
  }
}

}  // namespace
}  // namespace dubito
