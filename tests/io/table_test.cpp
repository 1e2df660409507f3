#include "weft/io/table.h"

#include <fmt/format.h>

#include <random>

#include "io/file_test.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class TableTest : public FileTest {
 protected:
  Table table_of(const std::string& text, const TableOptions& options = {}) const {
    return read_table(file_with(text), options);
  }

  static std::vector<double> numbers(const Table& table, Index column) {
    std::vector<double> values(table.rows());
    table.read_numbers(column, 0, values);
    return values;
  }

  static std::vector<std::string> cells(const Table& table, Index place) {
    const Column& column = table.columns()[place];
    std::vector<std::string> texts;
    if (column.kind == ColumnKind::number) {
      for (const double value : numbers(table, place)) texts.push_back(fmt::format("{}", value));
    } else if (column.kind == ColumnKind::text) {
      std::vector<std::int32_t> codes(table.rows());
      table.read_codes(place, 0, codes);
      for (const std::int32_t code : codes) texts.push_back(code == missing_code ? "?" : "'" + column.texts[code]);
    } else {
      std::vector<std::int64_t> times(table.rows());
      table.read_times(place, 0, times);
      for (const std::int64_t time : times)
        texts.push_back(time == missing_time ? "?" : fmt::format("{}s", time / 1e6));
    }
    return texts;
  }

  /// "name=cell,cell|name=…"
  std::string summary(const std::string& text, const TableOptions& options = {}) const {
    const Table table = table_of(text, options);
    std::vector<std::string> parts;
    for (const Column& column : table.columns()) {
      parts.push_back(fmt::format("{}={}{}", column.name, fmt::join(cells(table, std::ssize(parts)), ","),
                                  column.ambiguity.empty() ? "" : " ambiguous"));
    }
    return fmt::format("{}", fmt::join(parts, "|"));
  }
};

TEST_F(TableTest, GivesOneTableHoweverItWasSaved) {
  const std::string clean = "day,price,kind\n1970-01-02,1234.5,a b\n1970-01-31,,c\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : clean) utf16 += {letter, '\0'};
  for (const std::string& text : std::vector<std::string>{
           clean, utf16, "\xef\xbb\xbf" + clean, "Prices, as of 1970\n\n" + clean, "Prices,,\n,,\n" + clean + ",,\n\n",
           "Exported,1970-02-01,\n" + clean, "sep=;\r\nday;price;kind\r\n02.01.1970;1.234,5;a b\r\n31.01.1970;NA;c",
           "day\tprice\tkind\r1/2/70\t1,234.50\t a b \r\r1/31/70\tnan\tc\r",
           "\"day\",\"price\",\"kind\"\n\"Jan 2, 1970\",\"1,234.5\",\"a b\"\n31-JAN-1970 12:00 AM,N/A,c\n",
           "day,price,kind,\n1970.01.02 00:00:00,1.2345e3,a b,\n1970-01-31T02:00+02:00,,c,\n"}) {
    EXPECT_EQ(summary(text), "day=86400s,2592000s|price=1234.5,nan|kind='a b,'c") << text;
  }
}

TEST_F(TableTest, SkipsTheHeadersOfFilesThatWereJoined) {
  EXPECT_EQ(summary("x,kind\n1,a\n2,b\nx,kind\n3,kind\n"), "x=1,2,3|kind='a,'b,'kind");
  EXPECT_EQ(summary("\"x\";\"y\";\n1;2;\n3;4;\n\"x\";\"y\";\n5;6;\n"), "x=1,3,5|y=2,4,6");
  EXPECT_EQ(summary("0,1,2\n0.5,1,1\n0,1,2\n"), "0=0.5,0|1=1,1|2=1,2") << "numbers for names may be data too";
}

TEST_F(TableTest, TakesSemicolonsInACommaFileAsText) {
  EXPECT_EQ(summary("a,tags,b\n1,\"x;y\",2\n3,\"y;z\",4\n"), "a=1,3|tags='x;y,'y;z|b=2,4");
  EXPECT_EQ(summary("a,note\n1,x\n2,y\n3,so; so\n"), "a=1,2,3|note='x,'y,'so; so");
  EXPECT_EQ(summary("Sales, all\nLyon, 2024\na;b\n1,5;x\n2,5;y\n"), "a=1.5,2.5|b='x,'y");
}

TEST_F(TableTest, TellsAHeaderFromAFirstRow) {
  EXPECT_EQ(summary("1.5,a\n2,b\n"), "1=1.5,2|2='a,'b");
  EXPECT_EQ(summary("name,2019\na,1\nb,2\nc,3\n", {.has_header = true}), "name='a,'b,'c|2019=1,2,3");
  EXPECT_EQ(summary("red,yes\nblue,no\nred,no\n"), "1='red,'blue,'red|2='yes,'no,'no");
  EXPECT_EQ(summary("colour,sold\nblue,true\nred,false\n"), "colour='blue,'red|sold='true,'false");
  EXPECT_EQ(summary(",x,x\n0,5,6\n1,7,8\n"), "1=0,1|x=5,7|x (3)=6,8");
  EXPECT_EQ(summary("0,1,2\n0.5,1,2\n"), "0=0.5|1=1|2=2");
  EXPECT_EQ(summary("A title\nlevel\n1,5\n2\n"), "level=1.5,2");
  EXPECT_EQ(summary("1970.01.01,13:45,1.1\n1970.01.01,00:00:01.25,1.2\n"), "1=0s,0s|2=49500s,1.25s|3=1.1,1.2");
}

TEST_F(TableTest, SaysWhatTheFileLeavesOpen) {
  EXPECT_EQ(summary("d,n\n01/02/1970,1\n"), "d=2678400s ambiguous|n=1");
  EXPECT_EQ(summary("d,n\n01/02/1970,1\n", {.day_first = false}), "d=86400s|n=1");
  EXPECT_EQ(summary("a;b\n1.234;7\n"), "a=1.234 ambiguous|b=7");
  EXPECT_EQ(summary("a;b\n1.234;7,5\n"), "a=1234|b=7.5");
  EXPECT_EQ(summary("a,b\n1.234,7\n"), "a=1.234|b=7");
}

TEST_F(TableTest, NamesTheLineOfWhatIsWrong) {
  const std::string text = "a,b\n1,007\n\n2,8\nx3,9\n";
  const Table table = table_of(text);
  EXPECT_EQ(table.columns()[0].odd_cell.value().line, 5);
  EXPECT_THAT(cells(table, 0), ElementsAre("'1", "'2", "'x3"));
  EXPECT_EQ(table.line_of(1), 4);
  EXPECT_EQ(summary(text, {.kind_of = [](auto) { return ColumnKind::text; }, .most_rows = 1}), "a='1|b='007");
  EXPECT_THAT(error_from([&] { table_of(text, {.kind_of = [](auto) { return ColumnKind::number; }}); }),
              AllOf(HasSubstr("given"), HasSubstr("line 5, column \"a\": \"x3\"")));
  EXPECT_THAT(error_from([&] { table_of("a,b\n1,2\n1,2,3\n4,5\n6,7\n"); }), HasSubstr("line 3 has 3 cells"));
  EXPECT_THAT(error_from([&] { table_of("a,b\n1,2\n3,4\n5\n"); }), HasSubstr("line 4 has 1 cells"));
  EXPECT_THAT(error_from([&] { table_of("a,b\n1,2\n3,\"4\n5,6\n"); }), HasSubstr("line 3, column 2"));
  EXPECT_THAT(error_from([&] { table_of("a,b\n"); }), HasSubstr("no rows"));
  EXPECT_THAT(error_from([&] { table_of("\n\n"); }), HasSubstr("no rows"));
}

TEST_F(TableTest, JoinsThePiecesOfALongFile) {
  std::mt19937_64 random(1);
  std::string text = "short,long,note,late\r\n";
  std::vector<double> shorts, longs;
  constexpr Index rows = 120'000;
  for (Index row = 0; row < rows; ++row) {
    const std::string brief = fmt::format("{:.6f}", std::normal_distribution<>()(random));
    shorts.push_back(std::stod(brief));
    longs.push_back(row % 5000 == 4999 ? 0x1p53 - static_cast<double>(row) : static_cast<double>(row));
    const std::string note = row < rows / 2 ? fmt::format("{}\" nail", row % 7) : "\"two\nlines, \"\"quoted\"\"\"";
    text += fmt::format("{},{:.0f},{},{}\r\n", brief, longs.back(), note, row + 1 < rows ? "01" : "end");
  }
  Table table = table_of(text);
  EXPECT_EQ(numbers(table, 0), shorts);
  EXPECT_EQ(numbers(table, 1), longs);
  EXPECT_EQ(table.columns()[2].texts.size(), 8);
  EXPECT_EQ(cells(table, 2)[rows / 2 - 1], "'2\" nail");
  EXPECT_EQ(cells(table, 2).back(), "'two\nlines, \"quoted\"");
  EXPECT_THAT(table.columns()[3].texts, ElementsAre("01", "end"));
  table.release_rows_before(rows - 1);
  EXPECT_EQ(table.line_of(rows - 1), rows + rows / 2);
  double last = 0;
  table.read_numbers(0, rows - 1, {&last, 1});
  EXPECT_EQ(last, shorts.back());
  EXPECT_THAT(error_from([&] { numbers(table, 0); }), HasSubstr("released"));
}

}  // namespace
}  // namespace weft
