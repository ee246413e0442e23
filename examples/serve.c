// Predicts one row of a table, whose cells are the arguments:
//
//   cc serve.c $(pkg-config --cflags --libs dubito-runtime) -o serve
//   ./serve houses.dubito 120 town
#include <dubito/runtime.h>
#include <stdio.h>
#include <stdlib.h>

static int report(void) {
  fprintf(stderr, "%s\n", dubito_last_error());
  return 1;
}

static int predict(const dubito_model* model, char** cells, double* inputs, double* outputs) {
  for (size_t i = 0; i < dubito_input_width(model); ++i) {
    if (dubito_read_cell(model, i, cells[i], &inputs[i]) != 0) return report();
  }
  if (dubito_predict(model, inputs, 1, NULL, outputs) != 0) return report();

  const dubito_field* field = NULL;
  for (size_t i = 0; (field = dubito_output(model, i)) != NULL; ++i) {
    const double* values = outputs + field->offset;
    printf("%s", field->name);
    if (field->category_count > 0) {
      printf(" %s", field->categories[(size_t)values[0]]);
    } else {
      for (size_t k = 0; k < field->size; ++k) printf(" %.9g", values[k]);
    }
    printf("\n");
  }
  return 0;
}

int main(int count, char** words) {
  if (count < 2) {
    fprintf(stderr, "Usage: serve MODEL CELL...\n");
    return 1;
  }
  dubito_model* model = dubito_open(words[1]);
  if (model == NULL) return report();

  int status = 1;
  const size_t width = dubito_input_width(model);
  double* row = malloc((width + dubito_output_width(model)) * sizeof(double));
  if ((size_t)count - 2 != width) {
    fprintf(stderr, "Give a cell for each of:\n");
    for (size_t i = 0; dubito_input(model, i) != NULL; ++i) {
      fprintf(stderr, "  %s\n", dubito_input(model, i)->name);
    }
  } else if (row != NULL) {
    status = predict(model, words + 2, row, row + width);
  }
  free(row);
  dubito_close(model);
  return status;
}
