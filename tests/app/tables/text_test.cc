#include "encoding/columns/text.h"

#include <gmock/gmock.h>

#include "support/made_tables.h"

namespace dubito {
namespace {

/// Words at random, from 300.
std::string chatter(const MadeRow& row, const char* name, Index words) {
  std::string text;
  for (Index i = 0; i < words; ++i)
    text += fmt::format("w{} ", row.key.with(name).with(i).bits() % 300);
  return text;
}

/// Only the order of two words tells the mood, and only a tenth of the time wrongly.
void review_row(MadeRow& row) {
  const bool is_glad = row.uniform("mood") < 0.5;
  row.cells["review"] = chatter(row, "start", 3) + (is_glad ? "Good not bad " : "bad NOT good ") +
                        chatter(row, "end", 3);
  row.cells["notes"] = chatter(row, "notes", 8);
  row.cells["y"] = is_glad == (row.uniform("slip") > 0.1) ? "glad" : "sad";
}

using TextColumns = MadeTables;
using SlowTextColumns = MadeTables;

TEST(HashedText, TakesNoNoticeOfCaseOrPunctuation) {
  EXPECT_EQ(HashedText("Très  bien — “MERCI”!").ngrams, HashedText("très bien merci").ngrams);
  EXPECT_EQ(HashedText("«¡si!»👍bien").ngrams, HashedText("si 👍 bien").ngrams);
  EXPECT_NE(HashedText("a b").ngrams, HashedText("b a").ngrams);
  EXPECT_EQ(HashedText("很好").ngrams, HashedText("很 好").ngrams);
  EXPECT_EQ(HashedText("\xE4").ngrams.size(), 3);
}

TEST_F(SlowTextColumns, AreLearntWithoutFlatteringTheModel) {
  output_of(default_fit(1'500, review_row));
  EXPECT_EQ(info()["columns"], Json({"review"}));
  const Json scores = evaluate(new_rows(review_row));
  EXPECT_NEAR(scores["accuracy"], 0.9, 0.025);
  EXPECT_NEAR(scores["confidence"], 0.9, 0.025);
}

TEST_F(SlowTextColumns, AreNoCopiesByChanceAndMayBeClearerThanAnyInTraining) {
  const auto make = [](MadeRow& row) {
    review_row(row);
    row.cells.erase("notes");
  };
  EXPECT_THAT(output_of(default_fit(4'000, make)),
              ::testing::Not(::testing::HasSubstr("duplicate")));
  const std::vector glad =
      numbers_of(predict(query("review\ngood not bad\nbad not good\n")), "p_glad");
  EXPECT_GT(glad[0], 0.8);
  EXPECT_LT(glad[1], 0.2);
}

TEST_F(SlowTextColumns, TellEightyClassesApart) {
  const auto make = [](MadeRow& row) {
    const auto topic = static_cast<Index>(80 * row.uniform("topic"));
    row.cells["text"] = chatter(row, "start", 4) + fmt::format("key{}", topic);
    row.cells["y"] = fmt::format("topic {}", topic);
  };
  output_of(default_fit(2'400, make));
  EXPECT_GT(evaluate(new_rows(make))["accuracy"], 0.95);
}

TEST_F(TextColumns, TellManyClassesApart) {
  const MakeRow make = [](MadeRow& row) {
    const auto topic = row.key.with("topic").bits() % 7;
    row.cells["title"] = fmt::format("topic{} {}", topic, chatter(row, "rest", 2));
    row.cells["y"] = fmt::format("c{}", topic);
  };
  FitCommand fit = default_fit(350, make);
  fit.network = "mlp:12";
  fit.options.steps = 600;
  output_of(fit);
  EXPECT_GT(evaluate(new_rows(make, 100))["accuracy"], 0.95);
  for (const double confidence :
       numbers_of(predict(query("title\n\"\"\nunheard of\n")), "confidence"))
    EXPECT_LT(confidence, 0.7);
}

}  // namespace
}  // namespace dubito
