// Times dubito on one workload, and prints a line of JSON.
// Usage: dubito_bench NAME THREADS, dubito_bench list, or for bench/device.py
// dubito_bench on DEVICE [NAME COPIES ROWS SECONDS], where COPIES are the chains or the draws.

#include <algorithm>
#include <functional>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "kernels/table.h"
#include "pjrt/device.h"
#include "timing.h"

namespace bench {
namespace {

using dubito::Precision;

struct Workload {
  std::string name;
  std::string group;
  std::string description;
  std::string unit;
  std::function<Rate(int threads)> measure;
};

// Rates are given, so that no search for one is timed, and small enough that nothing diverges.
constexpr dubito::Sgld sgld{.rate = 1e-3};
constexpr dubito::RecastAdaptive default_method{.rate = 1e-4};

using MakeTask = std::function<Task()>;

auto stepping(const MakeTask& task, const dubito::Method& method, Index batch, Index chains = 1,
              Precision precision = Precision::automatic) {
  return [=](int threads) {
    return steps(task(), method,
                 {.batch = batch, .chains = chains, .threads = threads, .precision = precision});
  };
}

auto lenet_images(const dubito::Method& method, Index chains = 1, Index rows = 12'800,
                  Precision precision = Precision::automatic) {
  constexpr double batch = 128;
  return [measure = stepping([=] { return lenet(rows); }, method, batch, chains, precision)](
             int threads) {
    const Rate rate = measure(threads);
    return Rate{rate.per_second * batch, rate.multiply_adds / batch};
  };
}

auto lenet_predictions(Index images, Index draws, Precision precision = Precision::automatic) {
  return [=](int threads) {
    return row_draws(lenet(images), draws, {.threads = threads, .precision = precision});
  };
}

MakeTask mlp_of(Index rows, const std::vector<Index>& sizes) {
  return [=] { return mlp(rows, sizes); };
}

std::vector<Workload> workloads() {
  const MakeTask small = mlp_of(512, {13, 50, 50, 1});
  const MakeTask wide = mlp_of(1'280, {784, 1024, 1024, 10});
  const MakeTask table = [] { return table_default(512); };
  const std::string of_other_ways = "of the speed of 1 or 16 at a time";
  const auto hmc = [](int threads) { return leapfrogs(mlp(455, {13, 50, 50, 1}), threads); };
  return {
      {"peak", "peak", "multiply-adds in registers", "FLOP/s",
       [](int /*threads*/) {
         return Rate{2 * peak().per_second, 0.5};
       }},
      {"row-mlp:read", "peak", "only reading the draws", "passes/s",
       [=](int /*threads*/) { return reads(small(), 100); }},
      {"row-lenet:read", "peak", "only reading the draws", "passes/s",
       [](int /*threads*/) { return reads(lenet(128), 100); }},

      {"W1", "peers", "LeNet-5, SGLD, batch 128", "images/s", lenet_images(sgld)},
      {"W2", "peers", "LeNet-5, 2,000 images, 20 draws", "image-draws/s",
       lenet_predictions(2'000, 20)},
      {"W1-bf16", "peers", "W1 with bfloat16", "images/s",
       lenet_images(sgld, 1, 12'800, Precision::bfloat16)},
      {"W2-bf16", "peers", "W2 with bfloat16", "image-draws/s",
       lenet_predictions(2'000, 20, Precision::bfloat16)},
      {"W3", "peers", "MLP 13-50-50-1, SGLD, batch 32", "steps/s", stepping(small, sgld, 32)},
      {"W4", "peers", "MLP 13-50-50-1, leapfrog on 455 rows", "gradients/s", hmc},
      {"W5-mlp", "peers", "MLP 784-1024-1024-10, SGLD, batch 128", "steps/s",
       stepping(wide, sgld, 128)},
      {"W5-conv", "peers", "3 x 3 convolution, 64 channels, 16 x 16, batch 128", "steps/s",
       stepping([] { return wide_convolution(256); }, sgld, 128)},
      {"row-mlp", "peers", "MLP 13-50-50-1, one row, 100 draws", "predictions/s",
       [=](int threads) { return single_rows(small(), 100, threads); }},
      {"row-lenet", "peers", "LeNet-5, one image, 100 draws", "predictions/s",
       [](int threads) { return single_rows(lenet(128), 100, threads); }},
      {"lstm", "peers", "LSTM of 64 with dropout, 50 steps, Adam, batch 32", "steps/s",
       stepping([] { return lstm(512); }, dubito::Dropout{.dropout = 0.25, .validation = 0}, 32)},

      {"odd-mlp", "engine", "MLP 37-67-43-3, SGLD, batch 45", "steps/s",
       stepping(mlp_of(495, {37, 67, 43, 3}), sgld, 45)},
      {"odd-conv", "engine", "13 and 21 filters on 23 x 19 x 3, SGLD, batch 90", "steps/s",
       stepping([] { return odd_convolutions(900); }, sgld, 90)},
      {"tanh", "engine", "W3 written by hand, with tanh", "steps/s",
       stepping([] { return tanh_by_hand(512); }, sgld, 32)},
      {"table", "engine", "the default table model and method, batch 32", "steps/s",
       stepping(table, default_method, 32)},
      {"table-vi", "engine", "that model, `vi`", "steps/s",
       stepping(table, dubito::Variational{}, 32)},
      {"table-dropout", "engine", "that model, `dropout`", "steps/s",
       stepping(table, dubito::Dropout{.validation = 0}, 32)},
      {"lenet", "engine", "LeNet-5, the default method, batch 128", "images/s",
       lenet_images(default_method)},
      {"lenet-vi", "engine", "LeNet-5, `vi`", "images/s", lenet_images(dubito::Variational{})},
      {"lenet-dropout", "engine", "LeNet-5, `dropout`", "images/s",
       lenet_images(dubito::Dropout{.validation = 0})},
      {"table-predict", "engine", "the table model, 100 draws, with intervals", "rows/s",
       [](int threads) { return regression_rows(table_default(2'048), 100, false, threads); }},
      {"table-evaluate", "engine", "that, with scores too", "rows/s",
       [](int threads) { return regression_rows(table_default(2'048), 100, true, threads); }},
      {"few-mlp", "engine", "MLP 13-50-50-1, the worst of 2 to 15 rows", of_other_ways,
       [=](int /*threads*/) { return few_rows(small(), 100); }},
      {"few-table", "engine", "the table model, likewise", of_other_ways,
       [=](int /*threads*/) { return few_rows(table(), 100); }},
      {"few-lenet", "engine", "LeNet-5, likewise", of_other_ways,
       [](int /*threads*/) { return few_rows(lenet(128), 100); }},

      {"W1:rows", "scale", "128,000 images", "images/s", lenet_images(sgld, 1, 128'000)},
      {"W3:rows", "scale", "5,120 rows", "steps/s",
       stepping(mlp_of(5'120, {13, 50, 50, 1}), sgld, 32)},
      {"W3:weights", "scale", "MLP 13-174-174-1", "steps/s",
       stepping(mlp_of(512, {13, 174, 174, 1}), sgld, 32)},
      {"W2:rows", "scale", "20,000 images", "image-draws/s", lenet_predictions(20'000, 20)},
      {"W2:draws", "scale", "200 draws", "image-draws/s", lenet_predictions(2'000, 200)},

      {"one-chain", "threads", "W1, one LeNet-5 chain", "images/s", lenet_images(sgld)},
      {"two-chains", "threads", "W1, two LeNet-5 chains", "images/s", lenet_images(sgld, 2)},
      {"prediction", "threads", "W2, LeNet-5 prediction", "image-draws/s",
       lenet_predictions(2'000, 20)},
      {"small", "threads", "W3, a small MLP", "steps/s", stepping(small, sgld, 32)},
      {"full-batch", "threads", "W4, that on 455 rows", "gradients/s", hmc},
      {"wide", "threads", "W5, a wide MLP", "steps/s", stepping(wide, sgld, 128)},
  };
}

nlohmann::ordered_json run_on_device(const std::vector<std::string>& arguments) {
  const std::string description = arguments[1] == "cpu"
                                      ? "our own engine"
                                      : dubito::pjrt::Device::open(arguments[1]).description();
  if (arguments.size() == 2) return {{"device", description}};
  const std::string& name = arguments.at(2);
  const Index copies = std::stol(arguments.at(3));
  const Index rows = std::stol(arguments.at(4));
  const DeviceTiming timing{.device = arguments[1],
                            .seconds = std::stod(arguments.at(5)),
                            .by_processor_time = description.starts_with("cpu ")};
  DeviceRate rate;
  if (name == "W1") {
    rate = device_steps(lenet(rows), sgld, {.batch = 128, .chains = copies}, timing);
    rate.per_second *= 128;
  } else if (name == "W2") {
    rate = device_row_draws(lenet(rows), copies, timing);
  } else if (name == "W3") {
    rate = device_steps(mlp(rows, {13, 50, 50, 1}), sgld, {.batch = 32, .chains = copies}, timing);
  } else if (name == "resnet") {
    rate = device_steps(resnet(rows), dubito::RecastAdaptive{.rate = 1e-4, .muon = 1e-4},
                        {.batch = 64, .chains = copies}, timing);
  } else {
    throw dubito::InputError("a device times W1, W2, W3 or resnet, and not " + name + ".");
  }
  return {{"rate", rate.per_second}, {"start", rate.start}};
}

nlohmann::ordered_json run(const std::vector<std::string>& arguments) {
  if (arguments.size() >= 2 && arguments[0] == "on") return run_on_device(arguments);
  const std::vector<Workload> all = workloads();
  if (arguments == std::vector<std::string>{"list"}) {
    nlohmann::ordered_json list;
    for (const Workload& each : all) {
      list[each.name] = {
          {"description", each.description}, {"unit", each.unit}, {"group", each.group}};
    }
    return list;
  }
  const auto workload =
      arguments.size() == 2 ? std::ranges::find(all, arguments[0], &Workload::name) : all.end();
  if (workload == all.end()) {
    throw dubito::InputError(
        "usage: dubito_bench NAME THREADS. dubito_bench list gives the names.");
  }
  const int threads = std::stoi(arguments[1]);
  const Rate rate = workload->measure(threads);
  return {{"peer", "dubito"},
          {"workload", workload->name},
          {"threads", threads},
          {"rate", rate.per_second},
          {"unit", workload->unit},
          {"flops", 2 * rate.multiply_adds},
          {"isa", dubito::kernels::instruction_set()}};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  std::cout << bench::run({argv + 1, argv + argc}) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
