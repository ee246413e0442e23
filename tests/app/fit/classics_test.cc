// pbp and mdl, as commands.

#include "support/commands.h"
#include "support/errors.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

class Classics : public Commands {
 protected:
  FitCommand fit_by(const std::string& method, const std::string& text, const std::string& target) {
    FitCommand command = table_fit(text, target, 300);
    command.network.reset();
    command.method = method;
    return command;
  }
};

TEST_F(Classics, PbpNeedsNoOtherFlag) {
  FitCommand command = fit_by("pbp", houses_csv(300, 1), "price");
  command.options = {.threads = 1};
  output_of(command);
  EXPECT_EQ(info()["network"], "mlp:50");
  EXPECT_EQ(info()["options"]["passes"], 40);
  EXPECT_LT(evaluate(query(houses_csv(500, 2)))["rmse"], 1.3 * house_noise);
}

TEST_F(Classics, PbpNamesWhatItCannotTake) {
  EXPECT_THAT([&] { output_of(fit_by("pbp", species_csv(60, 1), "species")); },
              fails_with("the task is classification"));
  FitCommand command = fit_by("pbp", houses_csv(60, 1), "price");
  command.network = "gated:4";
  EXPECT_THAT([&] { output_of(command); }, fails_with("hidden1.gate"));
  command.likelihood = "gamma";
  EXPECT_THAT([&] { output_of(command); }, fails_with("--likelihood is gamma"));
}

TEST_F(Classics, MdlCountsBitsInTheTargetsOwnUnits) {
  const auto length = [&](double factor) {
    FitCommand command = fit_by("mdl", houses_csv(100, 1, factor), "price");
    command.likelihood = "normal";
    EXPECT_THAT(output_of(command), testing::HasSubstr("The description length is"));
    return info()["description_length"]["total"].get<double>();
  };
  // Each of the 100 prices takes three more bits.
  EXPECT_NEAR(length(8) - length(1), 300, 3);
}

}  // namespace
}  // namespace dubito
