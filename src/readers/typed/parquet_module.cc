// Arrow is larger than all the rest of dubito, so this is a module of its own that is loaded when
// it is needed.

#include "readers/typed/parquet_module.h"

#include <arrow/api.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/io/api.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include <cmath>
#include <stdexcept>

namespace dubito {
namespace {

void require(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T checked(arrow::Result<T> result) {
  require(result.status());
  return std::move(result).ValueUnsafe();
}

std::string in_hexadecimal(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "0x";
  for (const unsigned char byte : bytes) text.append({digits[byte / 16], digits[byte % 16]});
  return text;
}

/// One column of a batch, as text.
class Spellings {
 public:
  explicit Spellings(std::shared_ptr<arrow::Array> array) : array_(std::move(array)) {
    if (const auto* extension = dynamic_cast<const arrow::ExtensionArray*>(array_.get()))
      array_ = extension->storage();
    // A time is stored in UTC, which is how dubito takes one that has no offset.
    if (const auto* time = dynamic_cast<const arrow::TimestampType*>(array_->type().get()))
      array_ = checked(array_->View(arrow::timestamp(time->unit())));
    if (array_->type_id() == arrow::Type::DURATION) array_ = in_seconds(*array_);
    if (const auto cast = arrow::compute::Cast(*array_, arrow::large_utf8()); cast.ok())
      text_ = std::static_pointer_cast<arrow::LargeStringArray>(*cast);
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  std::string operator[](std::int64_t row) const {
    if (array_->IsNull(row)) return {};
    const arrow::Type::type type = array_->type_id();
    if (text_) {
      std::string text = text_->GetString(row);
      if (arrow::is_floating(type) || arrow::is_decimal(type)) return with_plain_point(text);
      if (text.find('\0') == std::string::npos) return text;
    }
    const std::shared_ptr<arrow::Scalar> cell = checked(array_->GetScalar(row));
    if (const auto* bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(cell.get()))
      return in_hexadecimal(bytes->view());
    const auto* list = dynamic_cast<const arrow::BaseListScalar*>(cell.get());
    if (list == nullptr) return cell->ToString();
    const Spellings items(list->value);
    std::string words;
    for (std::int64_t i = 0; i < list->value->length(); ++i)
      words.append(words.empty() ? "" : " ").append(items[i]);
    return words;
  }

 private:
  static std::shared_ptr<arrow::Array> in_seconds(const arrow::Array& array) {
    const auto& durations = dynamic_cast<const arrow::DurationArray&>(array);
    const auto unit = dynamic_cast<const arrow::DurationType&>(*array.type()).unit();
    const double ticks = std::pow(1'000, static_cast<int>(unit));
    arrow::DoubleBuilder seconds;
    for (const std::optional<std::int64_t> duration : durations)
      require(duration ? seconds.Append(static_cast<double>(*duration) / ticks)
                       : seconds.AppendNull());
    return checked(seconds.Finish());
  }

  std::shared_ptr<arrow::Array> array_;
  std::shared_ptr<arrow::LargeStringArray> text_;  ///< Null for lists, bytes and the like.
};

/// The fields of a struct become columns, as "address.town".
void add_columns(const std::shared_ptr<arrow::Array>& array, std::vector<Spellings>& columns) {
  const auto* fields = dynamic_cast<const arrow::StructArray*>(array.get());
  if (fields == nullptr) {
    columns.emplace_back(array);
    return;
  }
  for (const auto& field : checked(fields->Flatten())) add_columns(field, columns);
}

void add_names(const arrow::Field& field, std::vector<std::string>& names) {
  if (field.type()->id() == arrow::Type::STRUCT) {
    for (const auto& part : field.Flatten()) add_names(*part, names);
  } else {
    // The row labels of pandas, which in a CSV file have no name.
    names.push_back(field.name().starts_with("__index_level_") ? "" : field.name());
  }
}

class ParquetRows : public TypedRows {
 public:
  explicit ParquetRows(const std::string& path) {
    parquet::ArrowReaderProperties properties;
    properties.set_batch_size(1 << 12);
    properties.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    require(builder.OpenFile(path));
    file_ = checked(builder.properties(properties)->Build());
    batches_ = checked(file_->GetRecordBatchReader());
  }

  bool next(std::vector<std::string>& cells) override {
    cells.clear();
    if (!std::exchange(has_named_, true)) {
      for (const auto& field : batches_->schema()->fields()) add_names(*field, cells);
      return true;
    }
    while (row_ == rows_) {
      const std::shared_ptr<arrow::RecordBatch> batch = checked(batches_->Next());
      if (!batch) return false;
      require(batch->ValidateFull());
      columns_.clear();
      for (const auto& array : batch->columns()) add_columns(array, columns_);
      rows_ = batch->num_rows();
      row_ = 0;
    }
    for (const Spellings& column : columns_) cells.push_back(column[row_]);
    ++row_;
    return true;
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  bool has_named_ = false;
  std::vector<Spellings> columns_;
  std::int64_t rows_ = 0;
  std::int64_t row_ = 0;
};

template <class Cell>
std::shared_ptr<arrow::Array> array_of(const std::vector<Cell>& cells) {
  typename arrow::CTypeTraits<Cell>::BuilderType builder;
  require(builder.AppendValues(cells));
  return checked(builder.Finish());
}

std::string parquet_bytes(std::span<const TypedColumn> columns) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const TypedColumn& column : columns) {
    arrays.push_back(std::visit([](const auto& cells) { return array_of(cells); }, column.cells));
    fields.push_back(arrow::field(column.name, arrays.back()->type()));
  }
  const auto sink = checked(arrow::io::BufferOutputStream::Create());
  require(parquet::arrow::WriteTable(
      *arrow::Table::Make(arrow::schema(fields), arrays), arrow::default_memory_pool(), sink,
      parquet::DEFAULT_MAX_ROW_GROUP_LENGTH,
      parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build()));
  return checked(sink->Finish())->ToString();
}

std::unique_ptr<TypedRows> parquet_rows(const std::string& path) {
  return std::make_unique<ParquetRows>(path);
}

}  // namespace
}  // namespace dubito

const dubito::ParquetModule* dubito_parquet_module() {
  static constexpr dubito::ParquetModule module{dubito::parquet_rows, dubito::parquet_bytes};
  return &module;
}
