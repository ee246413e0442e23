#ifndef DUBITO_RUNTIME_H
#define DUBITO_RUNTIME_H

// The C runtime: predictions from a .dubito file, with their uncertainty. Link dubito-runtime.
//
// A row of inputs, and a row of outputs, is a run of doubles. A function that fails returns null
// or -1, and dubito_last_error says why. Any threads may share a model until it is closed.

// NOLINTBEGIN(modernize-*, readability-identifier-naming)
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dubito_model dubito_model;

/// One input or output. The model owns it, and a later release may add to its end.
typedef struct dubito_field {
  const char* name;  ///< In UTF-8, as all text is.
  size_t offset;     ///< Of its first number within a row.
  size_t size;       ///< How many numbers it has: the product of its shape.
  size_t rank;       ///< 0 for one number.
  const size_t* shape;

  /// If there are any, the field's number is a position among them.
  size_t category_count;
  const char* const* categories;
} dubito_field;

/// Start from all zeros, which gives the defaults.
typedef struct dubito_options {
  double level;    ///< Of intervals and conformal sets. By default 0.9.
  uint64_t draws;  ///< The most to use. By default all that are stored, or 100 for vi and dropout.
  uint64_t seed;   ///< For a posterior that draws noise.
  uint64_t reserved[5];
} dubito_options;

/// Maps the file. Until the model is closed, the file may be replaced but not written over.
dubito_model* dubito_open(const char* path);

/// Copies the bytes of such a file.
dubito_model* dubito_open_memory(const void* bytes, size_t size);

/// Does nothing with null.
void dubito_close(dubito_model* model);

/// The fields in order, from 0. Past the last they give null, which is no failure.
const dubito_field* dubito_input(const dubito_model* model, size_t index);
const dubito_field* dubito_output(const dubito_model* model, size_t index);

/// The output of that name, such as "mean" or "confidence".
const dubito_field* dubito_find_output(const dubito_model* model, const char* name);

/// The numbers in one row.
size_t dubito_input_width(const dubito_model* model);
size_t dubito_output_width(const dubito_model* model);

/// Turns the text of a table's cell into the number for input `index`: NaN if it is missing, and
/// for a category its position, or -1 if training never had it. Returns 0 on success.
int dubito_read_cell(const dubito_model* model, size_t index, const char* text, double* value);

/// Fills one row of `inputs` from the bytes of a PNG or JPEG file, for a model of images. The
/// picture may have any size: it is turned upright, resized and cropped as the predict command
/// would. This allocates on every call. Returns 0 on success, and else leaves the row as it was.
int dubito_read_picture(const dubito_model* model, const void* bytes, size_t size, double* inputs);

/// The same for a decoded picture, as bytes [height, width, channels]. The channels are grey or
/// RGB, and then any alpha. A line starts `stride` bytes after the last, or right after it if 0.
int dubito_read_pixels(const dubito_model* model, const uint8_t* pixels, size_t height,
                       size_t width, size_t channels, size_t stride, double* inputs);

/// Fills a row of `outputs` for each row of `inputs`, on the calling thread. `options` may be null.
/// It allocates only on its first call with 1 row, with 2 to 16 and with more, and when more draws
/// or threads are in use than before. Returns 0 on success.
int dubito_predict(const dubito_model* model, const double* inputs, size_t rows,
                   const dubito_options* options, double* outputs);

/// As dubito_predict, for a regression. For each target in turn, a row of `outputs` has the
/// quantile at each of `probabilities`, and then P(y > x) for each x of `thresholds`. Either may be
/// empty.
int dubito_predict_tails(const dubito_model* model, const double* inputs, size_t rows,
                         const dubito_options* options, const double* probabilities,
                         size_t probability_count, const double* thresholds, size_t threshold_count,
                         double* outputs);

/// Why this thread's last failed call failed. The text lasts until its next failure.
const char* dubito_last_error(void);

/// Such as "0.1.0".
const char* dubito_version(void);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
