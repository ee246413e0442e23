#pragma once

// The whole public interface.
#include "dubito/distributions.h"
#include "dubito/error.h"
#include "dubito/fit.h"
#include "dubito/guide.h"
#include "dubito/model.h"
#include "dubito/nn.h"
#include "dubito/ops.h"
#include "dubito/posterior.h"
#include "dubito/predictive.h"
#include "dubito/scores.h"
#include "dubito/simulate.h"
#include "dubito/tensor.h"
#include "dubito/uncertainty.h"
#include "dubito/value.h"
