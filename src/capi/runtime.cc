#include "dubito/runtime.h"

#include <array>
#include <cstdio>
#include <exception>
#include <new>
#include <utility>

#include "capi/picture_input.h"
#include "capi/server.h"
#include "core/fail.h"

struct dubito_model : dubito::Server {  // NOLINT(readability-identifier-naming)
  using Server::Server;
};

namespace {

/// Of a fixed size, so that keeping a message cannot fail.
thread_local std::array<char, 2048> last_error{};

void keep_error(const char* function, const char* message) {
  const int length =
      std::snprintf(last_error.data(), last_error.size(), "%s: %s", function, message);
  if (std::cmp_less(length, last_error.size())) return;
  // What was cut may have been part of a character.
  std::size_t end = last_error.size() - 1;
  while (end > 0 && static_cast<unsigned char>(last_error[end - 1]) >= 0x80) --end;
  last_error[end] = '\0';
}

/// The result of `work`, or `failure` if it throws.
template <class Result, class Work>
Result guarded(const char* function, Result failure, const Work& work) noexcept {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    keep_error(function, "out of memory.");
  } catch (const std::exception& error) {
    keep_error(function, error.what());
  } catch (...) {
    keep_error(function, "an unknown fault.");
  }
  return failure;
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) dubito::fail("{} is null.", name);
  return pointer;
}

void predict(const dubito_model* model, const double* inputs, size_t rows,
             const dubito_options* options, double* outputs, const dubito::Tails* tails) {
  if (required(model, "model")->inputs().width() > 0 && rows > 0) required(inputs, "inputs");
  if (rows > 0) required(outputs, "outputs");
  if (!std::in_range<dubito::Index>(rows)) dubito::fail("rows is {}, which is too many.", rows);
  model->predict(inputs, static_cast<dubito::Index>(rows),
                 options != nullptr ? *options : dubito_options{}, outputs, tails);
}

constexpr dubito_model* no_model = nullptr;
constexpr const dubito_field* no_field = nullptr;

}  // namespace

dubito_model* dubito_open(const char* path) {
  return guarded(__func__, no_model,
                 [&] { return new dubito_model(dubito::Posterior::load(required(path, "path"))); });
}

dubito_model* dubito_open_memory(const void* bytes, size_t size) {
  return guarded(__func__, no_model, [&] {
    const auto* start = static_cast<const std::byte*>(required(bytes, "bytes"));
    return new dubito_model(dubito::Posterior::from_bytes({start, size}));
  });
}

void dubito_close(dubito_model* model) { delete model; }

const dubito_field* dubito_input(const dubito_model* model, size_t index) {
  return guarded(__func__, no_field, [&] { return required(model, "model")->inputs().at(index); });
}

const dubito_field* dubito_output(const dubito_model* model, size_t index) {
  return guarded(__func__, no_field, [&] { return required(model, "model")->outputs().at(index); });
}

const dubito_field* dubito_find_output(const dubito_model* model, const char* name) {
  return guarded(__func__, no_field, [&] {
    return &required(model, "model")->outputs().named(required(name, "name"));
  });
}

size_t dubito_input_width(const dubito_model* model) {
  return guarded(__func__, size_t{0}, [&] { return required(model, "model")->inputs().width(); });
}

size_t dubito_output_width(const dubito_model* model) {
  return guarded(__func__, size_t{0}, [&] { return required(model, "model")->outputs().width(); });
}

int dubito_read_cell(const dubito_model* model, size_t index, const char* text, double* value) {
  return guarded(__func__, -1, [&] {
    *required(value, "value") = required(model, "model")->read_cell(index, required(text, "text"));
    return 0;
  });
}

int dubito_read_picture(const dubito_model* model, const void* bytes, size_t size, double* inputs) {
  return guarded(__func__, -1, [&] {
    const dubito::PosteriorContents& posterior = required(model, "model")->contents();
    const auto* start = static_cast<const std::byte*>(required(bytes, "bytes"));
    dubito::read_picture_row(posterior, {start, size}, required(inputs, "inputs"));
    return 0;
  });
}

int dubito_read_pixels(const dubito_model* model, const uint8_t* pixels, size_t height,
                       size_t width, size_t channels, size_t stride, double* inputs) {
  return guarded(__func__, -1, [&] {
    const dubito::PosteriorContents& posterior = required(model, "model")->contents();
    const dubito::DecodedPixels decoded{required(pixels, "pixels"), height, width, channels,
                                        stride};
    dubito::read_pixels_row(posterior, decoded, required(inputs, "inputs"));
    return 0;
  });
}

int dubito_predict(const dubito_model* model, const double* inputs, size_t rows,
                   const dubito_options* options, double* outputs) {
  return guarded(__func__, -1, [&] {
    predict(model, inputs, rows, options, outputs, nullptr);
    return 0;
  });
}

int dubito_predict_tails(const dubito_model* model, const double* inputs, size_t rows,
                         const dubito_options* options, const double* probabilities,
                         size_t probability_count, const double* thresholds, size_t threshold_count,
                         double* outputs) {
  return guarded(__func__, -1, [&] {
    if (probability_count > 0) required(probabilities, "probabilities");
    if (threshold_count > 0) required(thresholds, "thresholds");
    const dubito::Tails tails{{probabilities, probability_count}, {thresholds, threshold_count}};
    predict(model, inputs, rows, options, outputs, &tails);
    return 0;
  });
}

const char* dubito_last_error() { return last_error.data(); }

const char* dubito_version() { return DUBITO_VERSION; }
