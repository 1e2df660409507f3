// Makes the calls of metatrader/Experts/WeftForecast.mq5, in its order, as the bars of an export close one by one.
// It prints each forecast, so its lines are those of `weft predict`.
#include <stdio.h>
#include <stdlib.h>

#include "weft/c_api.h"

enum { most_bars = 10000, most_letters = 1024 };
enum { days, opens, highs, lows, closes, ticks, volumes, spreads, column_count };

static double columns[column_count][most_bars];
static weft_context context;

/// From ASCII. The result lasts until the next call.
static const uint16_t* mql_string(const char* text) {
  static uint16_t wide[most_letters];
  int length = 0;
  for (; text[length] != 0 && length + 1 < most_letters; ++length) wide[length] = (uint16_t)text[length];
  wide[length] = 0;
  return wide;
}

static int64_t checked(int64_t result) {
  uint16_t text[most_letters];
  if (result >= 0) return result;
  weft_error_message_utf16(context, text, most_letters);
  for (const uint16_t* letter = text; *letter != 0; ++letter) fputc(*letter, stderr);
  exit(1);
}

/// In years that start in March, the leap day comes last.
static long days_since_1970(long year, long month, long day) {
  const long years = month > 2 ? year : year - 1;
  const long months = (month + 9) % 12;
  return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 719469;
}

/// MetaTrader 5's intraday export.
static int read_bars(const char* path) {
  FILE* file = fopen(path, "r");
  char line[most_letters];
  int count = 0;
  while (file != NULL && count < most_bars && fgets(line, sizeof line, file) != NULL) {
    long year, month, day, hour, minute, second;
    if (sscanf(line, "%ld.%ld.%ld %ld:%ld:%ld %lf %lf %lf %lf %lf %lf %lf", &year, &month, &day, &hour, &minute,
               &second, &columns[opens][count], &columns[highs][count], &columns[lows][count], &columns[closes][count],
               &columns[ticks][count], &columns[volumes][count], &columns[spreads][count]) != 13) {
      continue;
    }
    const int64_t time = (int64_t)days_since_1970(year, month, day) * 86400 + hour * 3600 + minute * 60 + second;
    columns[days][count++] = (double)time / 86400.0;
  }
  if (file != NULL) fclose(file);
  return count;
}

static void add(const char* name, int column, int closed, int64_t window) {
  checked(weft_add_numbers_utf16(context, mql_string(name), columns[column] + closed - window, window));
}

static void on_tick(int closed) {
  const int64_t window = weft_window(context);
  if (closed < window) return;
  const int64_t outputs = checked(weft_output_size(context));
  double* forecast = malloc((size_t)outputs * sizeof(double));
  add("<DATE>", days, closed, window);
  add("<TIME>", days, closed, window);
  add("<OPEN>", opens, closed, window);
  add("<HIGH>", highs, closed, window);
  add("<LOW>", lows, closed, window);
  add("<CLOSE>", closes, closed, window);
  add("<TICKVOL>", ticks, closed, window);
  add("<VOL>", volumes, closed, window);
  add("<SPREAD>", spreads, closed, window);
  checked(weft_predict_columns(context, forecast, outputs));
  printf("%.9g\n", forecast[0]);
  free(forecast);
}

int main(int count, char** words) {
  const int bars = count == 3 ? read_bars(words[2]) : 0;
  if (bars == 0) {
    fputs("usage: expert MODEL.safetensors BARS.csv\n", stderr);
    return 2;
  }
  checked(weft_open(1, &context));
  checked(weft_load_utf16(context, mql_string(words[1])));
  if (weft_window(context) < 1) return 1;
  for (int closed = 0; closed <= bars; ++closed) on_tick(closed);
  return (int)checked(weft_close(context));
}
