#pragma once

/// What --help prints below the flags.
namespace dubito::help {

inline constexpr const char* program = R"(Examples:
  dubito fit houses.csv --target price -o houses.dubito
  dubito predict houses.dubito new.csv
  dubito evaluate houses.dubito test.csv --report report.html
  dubito compare houses.csv --target price -o comparison

"dubito COMMAND --help" lists a command's flags.
Exit status: 0 done, 2 bad usage or input, 3 inference failed, 130 interrupted.)";

inline constexpr const char* fit = R"(Networks:
  FILE.onnx, which is trained already;  boosted:W,...  gated:W,...  mlp:W,...  resnet  lenet5,
  or a list of layers:
  conv:FILTERS:WINDOW  [:stride=1] [:pad=0|same] [:act=relu]
  pool:WINDOW|all      [:stride=WINDOW] [:pad=0|same]; avgpool likewise
  dense:UNITS          [:act=relu]
  res:WINDOW           adds two convolutions of an image to it
  norm                 gives each row mean 0 and variance 1
  embed:IDS:WIDTH      first, for an x of whole numbers [rows, tokens] that zeros pad
  transformer:WIDTH:HEADS  over tokens, steps or pixels; a later dense layer takes their mean
  lstm:UNITS           over sequences, or the rows of images; gru likewise
A window, stride or pad is N or HEIGHTxWIDTH. An act is relu, leaky-relu, elu, gelu, silu, tanh,
sigmoid, softplus or none.

Likelihoods:
  auto takes student-t for symmetric noise, and mixture for skew, humps, zeros, counts or bounds.
  Others: normal-varying, normal, poisson, negative-binomial, gamma, log-normal, tweedie, beta, ordinal.

Examples:
  dubito fit houses.csv --target price -o houses.dubito
  dubito fit wine.csv --target quality --task classification --holdout 0.2 -o wine.dubito
  dubito fit /usr/share/datasets/fashion-mnist --method recast --rate 0.1 -o fashion.dubito
  dubito fit cells.npz --net conv:32:3,pool:2,conv:64:3,avgpool:all,dense:64 -o cells.dubito
  dubito fit signals.npz --net gru:32 --method dropout -o signals.dubito)";

/// To be filled with the columns of a regression, and those of a classifier.
inline constexpr const char* predict = R"(Writes CSV, one row for each input row, in order:
  regression      {}
  classification  prediction, p_<class> for each class, and between them
                  {}
With several targets, each regression column appears once for each, as mean_<target>.
Tables and sequences end in outside_training: 1 if the row is unlike those that the fit saw.
A calibrated model's intervals are conformal, and a calibrated classifier adds set and set_size.
Then comes novelty, the share of training rows that are less unusual, and then the columns of
--quantiles and --above. Several targets add joint_lower_<target>, joint_upper_<target> and their
correlations. --explain adds baseline and effect_<column>, and baseline_doubt and doubt_<column>.

Examples:
  dubito predict houses.dubito new.csv --level 0.95 -o prices.csv
  cat new.csv | dubito predict houses.dubito -)";

inline constexpr const char* evaluate = R"(Shifts, each scored at every severity:
  images  noise, rotation, blur, contrast, translation, jpeg
  tables  noise, missing, moved

Examples:
  dubito evaluate houses.dubito test.csv
  dubito evaluate fashion.dubito /usr/share/datasets/fashion-mnist --json
  dubito evaluate digits.dubito mnist --shift noise,rotation --ood fashion --report digits.html)";

inline constexpr const char* calibrate =
    R"(Learns a temperature (or a regression's stretch) and conformal scores, which predict then uses.
DATA must be rows that the model was not fitted on, and will not be tested on.

Examples:
  dubito calibrate houses.dubito spare.csv -o houses.dubito
  dubito calibrate faults.dubito spare.csv --by-class -o calibrated.dubito)";

inline constexpr const char* score =
    R"(DRAWS has one of these shapes, in any ordinary dtype and order:
  classification  [draws, rows, classes] or [rows, classes]; a binary classifier may give just
                  the probability of class 1, as [draws, rows, 1] or [rows]
  regression      [draws, rows, 2] or [rows, 2]: each mean and standard deviation

Examples:
  dubito score probabilities.npy --labels labels.npy --report report.html
  dubito score logits.npy --logits --labels labels.npy --ood foreign_logits.npy --json)";

inline constexpr const char* compare = R"(Methods: any of fit's, and three baselines:
  plain          one network, stopped early on a tenth of the rows
  plain-scaled   the same network, calibrated on those rows
  plain-dropout  the network of dropout, predicting with its masks off
The default is recast-adaptive, dropout, vi, ensemble, laplace, plain, plain-scaled. A method's
own flag, such as --temperature, goes to each method that has it.

FOLDER gets report.html, results.csv, associations.csv, figures/ and models/. The same command
goes on from where it stopped, and may add methods, repeats or shifts.

Examples:
  dubito compare houses.csv --target price -o comparison
  dubito compare mnist -o digits --methods recast,dropout --shift noise,rotation --repeats 5)";

inline constexpr const char* monitor = R"(Examples:
  dubito monitor houses.dubito this_month.csv
  dubito monitor parts.dubito photos --json --report drift.html)";

inline constexpr const char* suggest =
    R"(Writes CSV, the most useful first. Its column row counts the rows of DATA from 0.

Examples:
  dubito suggest loans.dubito unlabelled.csv --rows 50 --copy id
  dubito suggest parts.dubito photos --rows 100 -o to_label.csv)";

inline constexpr const char* exporting =
    R"(*.onnx is one network from the model's columns, images or arrays to predict's columns.
*.safetensors holds draws of an imported network's weights, for PyTorch's load_state_dict.

Examples:
  dubito export houses.dubito -o houses.onnx
  dubito export parts.dubito -o draws.safetensors --draws 20)";

inline constexpr const char* info = R"(Examples:
  dubito info houses.dubito
  dubito info houses.dubito --json)";

}  // namespace dubito::help
