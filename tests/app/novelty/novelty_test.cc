// Confidence under shift, with no flag.

#include <gmock/gmock.h>

#include "posterior/contents.h"
#include "support/bar_images.h"
#include "support/errors.h"
#include "support/made_tables.h"

namespace dubito {
namespace {

using ::testing::HasSubstr;

/// The class and the amount follow a + b, where b is nearly a. The third column is of no use.
MakeRow band_row(bool classifies, double apart = 0, double useless = 0) {
  return [=](MadeRow& row) {
    const double a =
        apart > 0 ? (row.number % 2 == 0 ? 1 : -1) * (0.5 + row.uniform("a")) : row.normal("a");
    const double sum = row.set("a", a) + row.set("b", a * (1 - apart) + 0.1 * row.normal("b"));
    const double c = row.input("c");
    row.set("useless", row.normal("useless") + useless);
    const double y = 3 * sum + 3 * c + 0.3 * row.normal("noise");
    row.set("y", y);
    if (classifies) row.cells["y"] = y > 0 ? "up" : "down";
  };
}

class SlowNovelty : public MadeTables {
 protected:
  FitCommand bar_fit(Task task) {
    return {.data = {folder_.write("bars.npz", bar_images(600, "train"))},
            .output = model_,
            .task = task,
            .options = {.steps = 200, .threads = 1}};
  }

  Query bars(bool with_noise) {
    return query_at(folder_.write("new.npz", bar_images(600, "test", with_noise)));
  }

  /// Of noisy bars, these have the most noise.
  static double mean_of_last_third(const Table& table, const std::string& name) {
    const std::vector<double> all = numbers_of(table, name);
    return std::reduce(all.end() - table.rows() / 3, all.end()) / (table.rows() / 3.0);
  }
};

TEST_F(SlowNovelty, IsUniformOnOrdinaryRowsAndLeavesThemAlone) {
  FitCommand fit = default_fit(2'000, band_row(false));
  output_of(fit);
  const Table found = predict(new_rows(band_row(false)));
  std::vector<double> shares = numbers_of(found, "novelty");
  std::ranges::sort(shares);
  for (const double level : {0.1, 0.5, 0.9, 0.98})
    EXPECT_NEAR(shares[static_cast<Index>(level * 2'000)], level, 0.04);

  fit.as_published = true;
  output_of(fit);
  const Table plain = predict(new_rows(band_row(false)));
  EXPECT_EQ(plain.find("novelty"), nullptr);
  EXPECT_NEAR(average(found, "std") / average(plain, "std"), 1, 0.03);
}

TEST_F(SlowNovelty, WidensARegressionOnAStrangeCombination) {
  output_of(default_fit(2'000, band_row(false)));
  const Table ordinary = predict(new_rows(band_row(false)));
  const Table strange = predict(new_rows(band_row(false, 2)));
  EXPECT_GT(average(strange, "novelty"), 0.93);
  EXPECT_GT(average(strange, "epistemic_variance"), 20 * average(ordinary, "epistemic_variance"));
  EXPECT_GT(evaluate(new_rows(band_row(false, 2)))["coverage"], 0.85);
}

TEST_F(SlowNovelty, FlattensAClassifierFarAwayButNotForAUselessColumn) {
  output_of(default_fit(2'000, band_row(true)));
  const double nll = evaluate(new_rows(band_row(true)))["nll"];
  EXPECT_LT(evaluate(new_rows(band_row(true, 0, 3)))["nll"], nll + 0.03);
  EXPECT_GT(average(predict(new_rows(band_row(true, 0, 6))), "novelty"), 0.99);
  const Table far = predict(query("a,b,c,useless\n30,30,30,0\n-9,-9,-9,0\n"));
  for (Index row = 0; row < 2; ++row) {
    EXPECT_LT(number_at(far, "confidence", row), 0.95);
    EXPECT_GT(number_at(far, "mutual_information", row), 0.15);
  }
}

TEST_F(SlowNovelty, ARareClassThatLiesApartIsNotDoubted) {
  const auto make = [](Index every) {
    return [=](MadeRow& row) {
      const bool is_rare = row.number % every == 0;
      row.set("a", row.normal("a") + (is_rare ? 12 : 0));
      row.input("b");
      row.cells["y"] = is_rare ? "fraud" : "fine";
    };
  };
  output_of(default_fit(8'000, make(400)));
  EXPECT_GT(average(predict(new_rows(make(1), 200)), "p_fraud"), 0.85);
}

TEST_F(SlowNovelty, ImagesStayCalibratedUnderNoise) {
  FitCommand fit = bar_fit(Task::classification);
  EXPECT_THAT(output_of(fit), HasSubstr("Set 60 rows aside"));
  EXPECT_EQ(info()["network"], "resnet");
  EXPECT_GT(info()["options"].value("muon", 0.0), 0);
  EXPECT_GT(evaluate(bars(false))["confidence"], 0.97);
  const Json noisy = evaluate(bars(true));
  EXPECT_LT(noisy["accuracy"], 0.8);
  EXPECT_NEAR(noisy["confidence"], noisy["accuracy"], 0.08);
  const Table rows = predict(bars(true));
  EXPECT_GT(mean_of_last_third(rows, "novelty"), 0.99);
  EXPECT_GT(mean_of_last_third(rows, "mutual_information"), 0.3);

  const std::string alone = folder_.read("m.dubito");
  fit.options.threads = 3;
  output_of(fit);
  EXPECT_TRUE(folder_.read("m.dubito") == alone);
}

TEST_F(SlowNovelty, ARegressionOfImagesWidensUnderNoise) {
  FitCommand fit = bar_fit(Task::regression);
  fit.likelihood = "normal";
  output_of(fit);
  EXPECT_GT(evaluate(bars(false))["coverage"], 0.82);
  EXPECT_GT(evaluate(bars(true))["coverage"], 0.75);
  EXPECT_GT(mean_of_last_third(predict(bars(true)), "std"),
            3 * average(predict(bars(false)), "std"));
}

TEST_F(SlowNovelty, AugmentsOnlyInWaysThatKeepTheTarget) {
  // The target is how far to the right a spot lies.
  std::string pixels;
  std::vector<double> places;
  for (Index row = 0; row < 1'000; ++row) {
    const double x = places.emplace_back(3 + 9 * Key(row).uniform());
    const double y = 3 + 9 * Key(row).with("y").uniform();
    for (int i = 0; i < 256; ++i) {
      const auto [line, place] = std::div(i, 16);
      pixels +=
          static_cast<char>(static_cast<int>(250 * std::exp(-std::hypot(line - y, place - x) / 2)));
    }
  }
  const std::string file = npz_bytes(
      {{"x", npy_bytes("|u1", {1'000, 16, 16}, pixels)}, {"y", npy_doubles({1'000}, places)}});
  output_of(FitCommand{.data = {folder_.write("spots.npz", file)},
                       .output = model_,
                       .likelihood = "normal",
                       .options = {.steps = 400, .chains = 1, .threads = 1}});
  const std::string kinds = info()["options"].value("augment", "");
  EXPECT_THAT(kinds, HasSubstr("flip"));
  EXPECT_THAT(kinds, ::testing::Not(::testing::ContainsRegex("mirror|shift")));
}

// At midnight the sines of the hour are rounding errors, which must not count as a feature.
TEST_F(SlowNovelty, DaysWithinTheTrainingSpanAreOrdinary) {
  const MakeRow make = [](MadeRow& row) {
    const double day = 19'000 + std::floor(700 * row.uniform("day"));
    row.cells["day"] = date_text(day);
    row.set("y", std::sin(day / 58.1) + 0.3 * row.normal("noise"));
  };
  FitCommand fit = default_fit(600, make);
  fit.options.steps = 1'000;
  output_of(fit);
  const std::vector<double> spreads = numbers_of(predict(new_rows(make, 500)), "std");
  EXPECT_LT(std::ranges::max(spreads), 2 * 0.3);
}

TEST_F(MadeTables, HalfOfTheDrawsSeeTheMirroredImage) {
  output_of(FitCommand{.data = {folder_.write("bars.npz", bar_images(9, "train"))},
                       .output = model_,
                       .network = "dense:2",
                       .options = {.steps = 60, .keep = 4, .threads = 1},
                       .augmentations = {{Augmentation::mirror}}});
  const Posterior posterior = Posterior::load(model_);
  const Tensor& views = PosteriorContents::of(posterior).table.at(":view");
  for (Index draw = 0; draw < 4; ++draw) EXPECT_EQ(views[64 * draw + 8], draw % 3 == 0 ? 8 : 15);
}

TEST_F(MadeTables, TheRecipeForImagesFollowsTheFlagsThatAreGiven) {
  FitCommand fit{.data = {folder_.write("bars.npz", bar_images(9, "train"))},
                 .output = model_,
                 .options = {.steps = 40, .chains = 1, .threads = 1},
                 .augmentations = {{Augmentation::flip}}};
  fit.method_options["temperature"] = 0.01;
  output_of(fit);
  EXPECT_THAT(warnings_, HasSubstr("one cold chain"));
  EXPECT_LT(info()["options"]["rate"], 0.004);
  EXPECT_EQ(PosteriorContents::of(Posterior::load(model_)).stored_rows(), 4);

  fit.method_options["muon"] = 0;
  output_of(fit);
  EXPECT_THAT(warnings_, ::testing::Not(HasSubstr("one cold chain")));
  EXPECT_EQ(info()["options"]["rate"], 0.004);

  fit.method_options["muon"] = 0.1;
  fit.network = "dense:2";
  EXPECT_THAT([&] { output_of(fit); }, fails_with("the model has none"));
}

TEST_F(MadeTables, AugmentIsRefusedWhereItCannotApply) {
  FitCommand fit = default_fit(30, band_row(false));
  fit.augmentations = {{Augmentation::mirror}};
  EXPECT_THAT([&] { output_of(fit); }, fails_with("--augment is for a stock network on images"));
  fit.method = "nuts";
  EXPECT_THAT([&] { output_of(fit); }, fails_with("takes no --augment"));
}

}  // namespace
}  // namespace dubito
