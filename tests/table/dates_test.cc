#include "table/dates.h"

#include <gmock/gmock.h>

namespace dubito {
namespace {

constexpr double tenth_of_march = 19'792;  // 2024, in days since 1970.

TEST(Dates, ReadsThoseThatNeedNoOrder) {
  for (const char* cell : {"2024-03-10", "2024/3/10", "10 Mar 2024", "10-MAR-24", "March 10, 2024",
                           "10. March 2024", "2024-03-10T00:00:00Z", "2024-03-10 05:30+05:30",
                           "2024-03-09T21:00:00-0300", "2024-03-10 12:00 AM"}) {
    EXPECT_EQ(parse_date(cell), tenth_of_march) << cell;
  }
  EXPECT_EQ(parse_date("2024-03-10 18:00:00.000"), tenth_of_march + 0.75);
  EXPECT_EQ(parse_date("2024-03"), tenth_of_march - 9);
  EXPECT_EQ(parse_date("03/2024"), tenth_of_march - 9);
  EXPECT_EQ(parse_date("March 2024"), tenth_of_march - 9);
  EXPECT_EQ(parse_date("1969-12-31"), -1);
}

TEST(Dates, TheOthersNeedTheirOrder) {
  EXPECT_EQ(parse_date("10/03/2024"), std::nullopt);
  EXPECT_EQ(parse_date("10/03/2024", DateOrder::dmy), tenth_of_march);
  EXPECT_EQ(parse_date("3/10/24", DateOrder::mdy), tenth_of_march);
  EXPECT_EQ(parse_date("24.03.10", DateOrder::ymd), tenth_of_march);
  EXPECT_EQ(parse_date("1/1/70", DateOrder::dmy), 0);
}

TEST(Dates, RefusesWhatIsNoDay) {
  for (const char* cell : {"", "2023-02-29", "2024-13-01", "2024-3", "4711-03", "Mar 24",
                           "2024-03-100", "1.2.10", "1 2 2024", "1/2-2024", "10 Mars 2024",
                           "2024-03-10 25:00", "2024-03-10 x", "Mar Mar Mar"}) {
    EXPECT_EQ(parse_date(cell, DateOrder::dmy), std::nullopt) << cell;
  }
}

TEST(Dates, ReadsTimesAsHours) {
  EXPECT_EQ(parse_time("18:30"), 18.5);
  EXPECT_EQ(parse_time("6:30:00 pm"), 18.5);
  EXPECT_EQ(parse_time("0:00:04.5"), 4.5 / 3600);
  EXPECT_EQ(parse_time("1:23.5"), 83.5 / 3600);
  for (const char* cell : {"18", "1:2", "18:60", "13:00 PM", "18.30"}) {
    EXPECT_EQ(parse_time(cell), std::nullopt) << cell;
  }
}

TEST(Dates, TheirTextReadsBackExactly) {
  for (const char* cell : {"2024-02-29", "1899-12-30T23:59:59", "2024-03-10T08:00:00.250"}) {
    EXPECT_EQ(date_text(*parse_date(cell)), cell);
  }
  EXPECT_EQ(time_text(*parse_time("07:05:09")), "07:05:09");
}

}  // namespace
}  // namespace dubito
