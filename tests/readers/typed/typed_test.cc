#include <gtest/gtest.h>

#include "readers/text/csv.h"
#include "readers/typed/parquet.h"
#include "support/errors.h"
#include "support/npz_bytes.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

class TypedFormats : public ::testing::Test {
 protected:
  /// Each column as "name=cell|cell".
  std::vector<std::string> read(const std::string& bytes, const TableOptions& options = {},
                                const std::vector<std::string>& expected = {}) {
    const Table table = TableReader(folder_.write("file", bytes), options, expected).read(100);
    std::vector<std::string> columns;
    for (const Column& column : table.columns) {
      columns.push_back(column.name());
      for (Index row = 0; row < table.rows(); ++row)
        columns.back() += (row == 0 ? "=" : "|") + column.spelling(row);
    }
    lines_ = table.lines;
    return columns;
  }

  static std::string workbook(const std::vector<std::string>& sheets, const char* settings = "") {
    std::map<std::string, std::string> parts{
        {"xl/sharedStrings.xml",
         "<sst><si><t>price</t></si><si><r><t>a, </t></r><r><t>b</t></r><rPh><t>x</t></rPh></si>"
         "</sst>"},
        {"xl/styles.xml",
         R"(<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0 &quot;days&quot;"/>)"
         R"(<numFmt numFmtId="165" formatCode="00000"/></numFmts><cellStyleXfs><xf numFmtId="14"/>)"
         R"(</cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="20"/>)"
         R"(<xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>)"}};
    std::string listed;
    std::string links = R"(<Relationship Type="a/sharedStrings" Target="sharedStrings.xml"/>)"
                        R"(<Relationship Type="a/styles" Target="/xl/styles.xml"/>)";
    for (std::size_t i = 0; i < sheets.size(); ++i) {
      parts[fmt::format("xl/{}.xml", i)] = "<worksheet>" + sheets[i] + "</worksheet>";
      listed += fmt::format(R"(<x:sheet name="S{0}" r:id="r{0}"/>)", i);
      links += fmt::format(R"(<Relationship Id="r{0}" Type="a/worksheet" Target="{0}.xml"/>)", i);
    }
    parts["xl/workbook.xml"] = fmt::format("<x:workbook>{}{}</x:workbook>", settings, listed);
    parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>";
    return npz_bytes(parts, {.suffix = ""});
  }

  static std::string text_row(const std::vector<std::string>& cells) {
    std::string row = "<row>";
    for (const std::string& cell : cells)
      row += R"(<c t="inlineStr"><is><t>)" + cell + "</t></is></c>";
    return row + "</row>";
  }

  ScratchFolder folder_;
  std::vector<Index> lines_;
};

using ::testing::ElementsAre;

TEST_F(TypedFormats, JsonLinesHaveTheKeysOfAllTheirObjects) {
  EXPECT_THAT(read("\xEF\xBB\xBF{ \"a\": 1.50, \"in\": {\"b\": \"x,\\\"NaN\"}}\r\n\r\n"
                   R"({"c": [1, {"d": 2}], "a": NaN, "in": {"b": null}, "e": true})"),
              ElementsAre("a=1.50|", "in.b=x,\"NaN|", "c=|1 2", "e=|true"));
  EXPECT_THAT(lines_, ElementsAre(1, 3));
}

TEST_F(TypedFormats, ALineThatIsNoObjectIsNamed) {
  for (const char* line : {"{\"a\": 2", "[1]", "3", "{\"a\": 1} {}"}) {
    EXPECT_THAT([&] { read(std::string("{\"a\": 1}\n") + line); },
                fails_with("line 2 is not one whole JSON object"));
  }
}

TEST_F(TypedFormats, ASheetsCellsAreWhatTheirFormatsMakeThem) {
  const std::string sheet =
      text_row({"when", "at", "stay", "zip", "name", "paid"}) +
      R"(<row r="3"><c s="1"><v>45361.5</v></c><c s="2"><v>0.75</v></c>)"
      R"(<c s="3"><f>A1</f><v>5.0999999999999996</v></c><c s="4"><v>2134</v></c>)"
      R"(<c t="s"><v>1</v></c><c t="b"><v>1</v></c></row>)"
      R"(<row><c r="C4"><v>7</v></c><c r="Z4" s="1"/></row>)";
  EXPECT_THAT(read(workbook({sheet})),
              ElementsAre("when=2024-03-10T12:00:00|", "at=18:00:00|", "stay=5.1|7", "zip=02134|",
                          "name=a, b|", "paid=TRUE|"));
  EXPECT_THAT(lines_, ElementsAre(3, 4));
  EXPECT_EQ(read(workbook({sheet}, R"(<workbookPr date1904="1"/>)"))[0],
            "when=2028-03-11T12:00:00|");
}

TEST_F(TypedFormats, TheSheetIsTheOneThatHasTheColumns) {
  const std::string notes = text_row({"column", "meaning"}) + text_row({"price", "in euros"});
  const std::string data = text_row({"size", "price"}) + text_row({"1", "2"});
  EXPECT_THAT(read(workbook({"", notes, data}), {}, {"price"}), ElementsAre("size=1", "price=2"));
  EXPECT_THAT([&] { read(workbook({data, data}), {}, {"price"}); }, fails_with("with --sheet"));
  EXPECT_THAT(read(workbook({notes, data}), {.sheet = "s1"}), ElementsAre("size=1", "price=2"));
  EXPECT_THAT([&] { read(workbook({data}), {.sheet = "S7"}); }, fails_with("has no sheet \"S7\""));
  EXPECT_THAT([&] { read("a,b\n1,2\n", {.sheet = "S0"}); }, fails_with("is for a workbook"));
}

TEST_F(TypedFormats, ADamagedWorkbookIsRefused) {
  for (const char* sheet :
       {"<row>", R"(<row><c t="s"><v>2</v></c></row>)", R"(<row r="0"/>)",
        R"(<row><c r="ZZZZ1"><v>1</v></c></row>)", "<c><v>1</v></c>",
        R"(<row r="5"><c><v>1</v></c></row><row r="2"><c><v>1</v></c></row>)"}) {
    EXPECT_THAT([&] { read(workbook({sheet})); }, fails_with("damaged")) << sheet;
  }
  EXPECT_THAT([&] { read(workbook({"<row><c><f>1+1</f><v/></c></row>"})); },
              fails_with("a formula in row 1 has no result"));
}

TEST_F(TypedFormats, ParquetReadsBackAndIsRefusedIfCutShort) {
  const std::vector<TypedColumn> columns{{"x", std::vector{0.1, 2e-30}},
                                         {"n", std::vector<std::int64_t>{1LL << 60, -3}},
                                         {"name", std::vector<std::string>{"a\"b", "=1"}}};
  const std::string bytes = parquet_bytes(columns);
  EXPECT_THAT(read(bytes), ElementsAre("x=0.1|2e-30", "n=1152921504606846976|-3", "name=a\"b|=1"));
  EXPECT_THAT([&] { read(bytes.substr(0, bytes.size() - 9)); }, fails_with("as Parquet"));
}

}  // namespace
}  // namespace dubito
