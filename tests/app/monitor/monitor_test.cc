// The commands for rows that have no labels: monitor and suggest.

#include <gmock/gmock.h>

#include <set>

#include "support/errors.h"
#include "support/made_tables.h"

namespace dubito {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

void order_row(MadeRow& row) {
  row.cells["day"] = date_text(19'000 + static_cast<double>(row.number % 300));
  row.cells["<i>shop"] = row.uniform("shop") < 0.3 ? "north" : "south";
  row.set("y", row.input("size") + row.input("age") + 0.5 * row.normal("noise"));
}

void answer_row(MadeRow& row) {
  row.input("c");
  row.cells["y"] = 4 * row.input("a") + row.input("b") + row.normal("noise") > 0 ? "yes" : "no";
}

class Unlabelled : public MadeTables {
 protected:
  void fit_quickly(const MakeRow& make, Index rows = 1'000) {
    FitCommand fit = default_fit(rows, make);
    fit.options = {.steps = 1'200, .keep = 10, .threads = 1};
    fit.network = "gated:12";
    output_of(fit);
  }

  Json monitor(const Query& rows) { return Json::parse(output_of(MonitorCommand{rows, true})); }

  Json drifted_columns(const MakeRow& change) {
    return monitor(new_rows(
        [&](MadeRow& row) {
          order_row(row);
          change(row);
        },
        400))["drifted_columns"];
  }

  std::vector<double> suggested(const Query& rows, Index count) {
    return numbers_of(parse_csv(output_of(SuggestCommand{rows, count})), "row");
  }
};

using SlowUnlabelled = Unlabelled;

TEST_F(Unlabelled, MonitorNamesTheColumnsThatDrifted) {
  fit_quickly(order_row);
  EXPECT_EQ(drifted_columns([](MadeRow& row) { row.set("age", row.normal("age") + 0.6); }),
            Json{"age"});
  EXPECT_EQ(drifted_columns([](MadeRow& row) { row.set("age", 0.4 * row.normal("age")); }),
            Json{"age"});
  EXPECT_EQ(drifted_columns([](MadeRow& row) {
              if (row.number % 10 == 0) row.cells["size"] = "";
            }),
            Json{"size"});
  EXPECT_EQ(drifted_columns([](MadeRow& row) {
              if (row.number % 10 == 0) row.cells["<i>shop"] = "west";
            }),
            Json{"<i>shop"});

  const auto later = [](MadeRow& row) {
    row.number += 300;
    order_row(row);
    row.cells["day"] = date_text(19'300 + static_cast<double>(row.number % 20));
  };
  EXPECT_EQ(monitor(new_rows(later, 400))["drifted"], false);

  const auto northern = [](MadeRow& row) {
    order_row(row);
    row.cells["<i>shop"] = "north";
  };
  EXPECT_THAT(output_of(MonitorCommand{new_rows(northern, 100), false, folder_ / "page.html"}),
              HasSubstr("The rows have drifted"));
  EXPECT_THAT(folder_.read("page.html"), HasSubstr("&lt;i&gt;shop"));
  EXPECT_THAT(folder_.read("page.html"), Not(HasSubstr("<i>")));
}

TEST_F(SlowUnlabelled, MonitorSeldomCriesDriftAndExpectsTheRealScore) {
  fit_quickly(order_row);
  Index alarms = 0;
  for (Index sample = 0; sample < 100; ++sample) {
    const Query rows = query(made_csv(20 + 5 * sample, std::to_string(sample), order_row));
    alarms += monitor(rows)["drifted"] == true ? 1 : 0;
  }
  EXPECT_LE(alarms, 5);
  for (const auto& [make, key] : {std::pair{&order_row, "rmse"}, {&answer_row, "accuracy"}}) {
    fit_quickly(make);
    const double truth = evaluate(new_rows(make))[key];
    const Json found = monitor(new_rows(make));
    const std::string expected = std::string("expected_") + key;
    EXPECT_NEAR(found[expected], truth, 0.04);
    EXPECT_LT(found[expected + "_lower"], truth);
    EXPECT_GT(found[expected + "_upper"], truth);
    EXPECT_LT(found["novel_share"], 0.03);
  }
}

TEST_F(Unlabelled, MonitorWeighsEachColumnByWhatItsGroupsShare) {
  const auto sites = [](std::uint64_t batch, double moved) {
    return [=](MadeRow& row) {
      const Index site = row.number < 500 ? row.number / 100 : row.number;
      row.cells["site"] = fmt::format("s{}-{}", batch, site);
      row.set("height", sample_normal(Key(batch).with(site)));
      row.set("y", row.set("dose", row.normal("dose") + moved) + row.normal("noise"));
    };
  };
  FitCommand fit = default_fit(1'000, sites(0, 0));
  fit.options.steps = 600;
  fit.likelihood = "normal";
  fit.roles.group = "site";
  output_of(fit);
  for (const std::uint64_t batch : {1, 2, 3})
    EXPECT_EQ(monitor(new_rows(sites(batch, 0), 1'000))["drifted"], false);
  EXPECT_EQ(monitor(new_rows(sites(1, 0.7), 1'000))["drifted_columns"], Json{"dose"});
}

TEST_F(Unlabelled, MonitorSaysWhatItLacks) {
  fit_quickly(answer_row, 50);
  EXPECT_THAT([&] { monitor(query("a,b,c\n")); }, fails_with("has no rows"));
  EXPECT_EQ(monitor(new_rows(
                [](MadeRow& row) {
                  answer_row(row);
                  row.cells["c"] = "";
                },
                50))["changes"][0]["part"],
            "missing");
  fit_quickly(answer_row, 8);
  EXPECT_THAT([&] { monitor(new_rows(answer_row, 5)); }, fails_with("which rows are ordinary"));
}

TEST_F(Unlabelled, SuggestTakesUncertainRowsAndOneOfManyNearCopies) {
  fit_quickly(answer_row, 200);
  const auto pool = [](MadeRow& row) {
    answer_row(row);
    if (row.number >= 600) return;
    for (const char* name : {"a", "b", "c"}) row.set(name, 1e-3 * row.normal(name));
  };
  const Query rows = new_rows(pool, 1'200);
  const std::vector<double> chosen = suggested(rows, 10);
  EXPECT_EQ(std::set(chosen.begin(), chosen.end()).size(), 10);
  EXPECT_LE(std::ranges::count_if(chosen, [](double row) { return row < 600; }), 1);
  const Table predicted = predict(rows);
  for (const double row : chosen)
    EXPECT_LT(number_at(predicted, "confidence", static_cast<Index>(row)), 0.85);
}

TEST_F(Unlabelled, SuggestGivesEveryRowOfASmallPoolOnce) {
  fit_quickly(answer_row, 50);
  const Query rows = query("a,b,c,row\n1,1,1,=x\n1,1,1,y\n0,0,0,z\n");
  EXPECT_THAT(suggested(rows, 5), ::testing::UnorderedElementsAre(0, 1, 2));
  EXPECT_THAT(output_of(SuggestCommand{rows, 2, {}, {"row"}}),
              ::testing::MatchesRegex("row,uncertainty,input_row\n2,[^\n]*,z\n0,[^\n]*,'=x\n"));
  EXPECT_THAT([&] { suggested(rows, 0); }, fails_with("--rows is 0"));
  EXPECT_EQ(output_of(SuggestCommand{query("a,b,c\n")}), "row,uncertainty\n");
}

}  // namespace
}  // namespace dubito
