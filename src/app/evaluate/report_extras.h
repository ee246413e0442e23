#pragma once

#include <vector>

#include "app/datasets/examples.h"
#include "criticism/row_scores.h"
#include "criticism/trial.h"

/// What a report shows besides scores.
namespace dubito {

std::vector<Tensor> inputs_of(const std::vector<Examples>& chunks);

/// Adds the images of least and greatest entropy. `rows` are those of the chunks, in order.
void add_image_cases(Assessment& assessment, const std::vector<ClassRow>& rows,
                     const std::vector<Examples>& chunks);

/// Of the layers' weights, leaving out a thousandth of the values at each end.
std::vector<Histogram> weight_histograms(const Posterior& posterior);

}  // namespace dubito
