// Weft's C API, which weft/c_api.h describes, and a class round it. weft_c.dll must be in MQL5\Libraries.
#ifndef WEFT_MQH
#define WEFT_MQH

#define WEFT_OK 0
#define WEFT_BAD_CONTEXT (-1)
#define WEFT_BAD_ARGUMENT (-2)
#define WEFT_NO_MODEL (-3)
#define WEFT_NOT_FINITE (-4)
#define WEFT_OUT_OF_MEMORY (-5)
#define WEFT_FAILED (-6)

#define WEFT_SGD 0
#define WEFT_MOMENTUM 1
#define WEFT_ADAM 2
#define WEFT_ADAMW 3

#import "weft_c.dll"
int weft_open(int threads, long &context);
int weft_close(long context);
int weft_use_device_utf16(long context, string device);
long weft_error_message_utf16(long context, ushort &text[], long capacity);
int weft_load_utf16(long context, string path);
int weft_save_utf16(long context, string path);
long weft_input_size(long context);
long weft_output_size(long context);
long weft_window(long context);
long weft_column_count(long context);
long weft_column_name_utf16(long context, long index, ushort &text[], long capacity);
long weft_class_count(long context);
long weft_class_name_utf16(long context, long index, ushort &text[], long capacity);
int weft_predict(long context, const float &inputs[], long input_count, float &answers[], long answer_count);
int weft_predict_double(long context, const double &inputs[], long input_count, double &answers[], long answer_count);
int weft_add_numbers_utf16(long context, string column, const double &cells[], long count);
int weft_add_text_utf16(long context, string column, string cell);
int weft_predict_columns(long context, double &answers[], long answer_count);
int weft_set_optimizer(long context, int optimizer, double learning_rate);
int weft_train(long context, const float &inputs[], long input_count, const float &targets[], long target_count,
               double &loss);
int weft_train_double(long context, const double &inputs[], long input_count, const double &targets[],
                      long target_count, double &loss);
#import

// One model. When a method returns false, Error() says why.
class CWeftModel {
 public:
  CWeftModel() : m_context(0) {}
  ~CWeftModel() { Close(); }

  // Takes a full path. One thread is the fastest for a small model, and 0 means one for each core.
  bool Load(const string path, const int threads = 1) {
    if (m_context == 0 && weft_open(threads, m_context) != WEFT_OK) return false;
    return weft_load_utf16(m_context, path) == WEFT_OK;
  }

  void Close() {
    if (m_context != 0) weft_close(m_context);
    m_context = 0;
  }

  // For the imported functions.
  long Context() const { return m_context; }
  // How many bars one forecast sees. It is positive only for a model of a series.
  int Window() const { return (int)weft_window(m_context); }

  string Error() const {
    ushort text[1024];
    weft_error_message_utf16(m_context, text, ArraySize(text));
    return ShortArrayToString(text);
  }

  // The answer that follows Window() closed bars: a value, or the probabilities of the classes.
  // The model gets the columns of MetaTrader's bar export, oldest first, whichever way `bars` is indexed.
  bool Forecast(const MqlRates &bars[], double &answers[]) {
    const int count = ArraySize(bars);
    double days[], opens[], highs[], lows[], closes[], ticks[], volumes[], spreads[];
    ArrayResize(days, count);
    ArrayResize(opens, count);
    ArrayResize(highs, count);
    ArrayResize(lows, count);
    ArrayResize(closes, count);
    ArrayResize(ticks, count);
    ArrayResize(volumes, count);
    ArrayResize(spreads, count);
    const bool newest_first = ArrayGetAsSeries(bars);
    for (int row = 0; row < count; row++) {
      const int bar = newest_first ? count - 1 - row : row;
      days[row] = (double)bars[bar].time / 86400.0;
      opens[row] = bars[bar].open;
      highs[row] = bars[bar].high;
      lows[row] = bars[bar].low;
      closes[row] = bars[bar].close;
      ticks[row] = (double)bars[bar].tick_volume;
      volumes[row] = (double)bars[bar].real_volume;
      spreads[row] = (double)bars[bar].spread;
    }
    const long outputs = weft_output_size(m_context);
    if (outputs < 0) return false;
    ArrayResize(answers, (int)outputs);
    return Add("<DATE>", days) && Add("<TIME>", days) && Add("<OPEN>", opens) && Add("<HIGH>", highs) &&
           Add("<LOW>", lows) && Add("<CLOSE>", closes) && Add("<TICKVOL>", ticks) && Add("<VOL>", volumes) &&
           Add("<SPREAD>", spreads) && weft_predict_columns(m_context, answers, ArraySize(answers)) == WEFT_OK;
  }

  // Cells of a column that bars lack, such as an indicator's, oldest first. Add them before each Forecast().
  bool Add(const string column, const double &cells[]) {
    return weft_add_numbers_utf16(m_context, column, cells, ArraySize(cells)) == WEFT_OK;
  }

 private:
  long m_context;
};

#endif
