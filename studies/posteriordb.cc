// Samples one of sixteen posteriors of posteriordb (Magnusson and others), and prints its draws and
// its processor time as JSON. posteriordb.py runs it and judges them. It leaves all to the
// defaults, unless it is given a mass: then NUTS makes one attempt, of 1,000 steps after as many of
// warm-up.
//
// Usage: posteriordb DATA POSTERIOR SEED [MASS]

#include "posteriordb.h"

#include <ctime>
#include <fstream>
#include <iostream>

namespace {

using namespace posteriordb;  // NOLINT(google-build-using-namespace)

Problem read_problem(const std::filesystem::path& folder, const std::string& name) {
  Problems problems = plain_problems();
  problems.merge(looped_problems());
  if (!problems.contains(name)) throw InputError("there is no model for \"" + name + "\".");
  const std::filesystem::path path = folder / name / "data.json";
  std::ifstream file(path);
  if (!file) throw InputError(path.string() + " cannot be opened.");
  return problems.at(name)(Json::parse(file));
}

Json sample(const Problem& problem, std::uint64_t seed, const std::optional<std::string>& mass) {
  FitOptions options{.seed = seed, .threads = 1};
  if (mass) options.steps = 2'000;
  const std::clock_t start = std::clock();
  const Posterior posterior =
      fit(problem.model, problem.data, mass ? Method(Nuts{.mass = mass}) : Method(), options);
  Json result{{"seconds", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC},
              {"warnings", posterior.warnings()}};
  for (const Site& site : problem.model.sites()) {
    if (problem.data.contains(site.name)) continue;
    const Tensor draws = posterior.sample(site.name);
    result["draws"][site.name] =
        Column(draws.values<double>().begin(), draws.values<double>().end());
  }
  return result;
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() < 3 || arguments.size() > 4) {
    throw InputError("usage: posteriordb DATA POSTERIOR SEED [MASS]");
  }
  const auto mass = arguments.size() > 3 ? std::optional(arguments[3]) : std::nullopt;
  std::cout << sample(read_problem(arguments[0], arguments[1]), std::stoull(arguments[2]), mass)
            << '\n';
} catch (const std::exception& error) {
  std::cerr << "posteriordb: " << error.what() << '\n';
  return 1;
}
