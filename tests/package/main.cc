// Fits, saves, loads and scores, so that every layer of the installed library has to work.
#include <dubito/dubito.h>

#include <iostream>
#include <vector>

int main() {
  dubito::Model model;
  const dubito::Value x = model.input("x");
  const dubito::Value slope = model.random("slope", dubito::Normal(0, 10));
  model.random("y", dubito::Normal(slope * x, 0.1));

  const dubito::Tensor inputs({4}, std::vector<float>{-1, 0, 1, 2});
  const dubito::Tensor targets({4}, std::vector<float>{-0.5, 0, 0.5, 1});
  fit(model, {{"x", inputs}, {"y", targets}}).save("line.dubito");

  const dubito::Predictive predictive =
      dubito::Posterior::load("line.dubito").predict({{"x", inputs}});
  const double rmse = score_regression(predictive, targets).rmse;
  std::cout << "rmse " << rmse << '\n';

  try {
    dubito::Posterior::load("missing.dubito");
  } catch (const dubito::InputError&) {
    return rmse < 0.1 ? 0 : 1;
  }
  return 1;
}
