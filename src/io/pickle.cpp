#include "io/pickle.h"

#include <unordered_map>

namespace weft::pickle {
namespace {

using Kind = Object::Kind;

/// A tensor takes about thirty steps.
constexpr std::size_t most_steps = std::size_t{1} << 22;
constexpr std::uint64_t most_text_bytes = std::uint64_t{64} << 20;
constexpr std::size_t longest_name = 200;
constexpr std::string_view part = "the pickle";

class Machine {
 public:
  Machine(InputFile& file, const std::function<void(const std::string&)>& allow) : file_(file), allow_(allow) {}

  Contents run() {
    for (std::size_t steps = 0; steps < most_steps; ++steps) {
      const auto code = static_cast<Code>(number(1));
      if (code == Code::stop) {
        contents_.root = &top();
        return std::move(contents_);
      }
      step(code);
    }
    fail("its pickle is past the limit of {} steps", most_steps);
  }

 private:
  [[noreturn]] static void refuse_damage() { fail("its pickle is damaged"); }

  std::uint64_t number(int width) { return file_.read_number(width, std::endian::little, part); }

  std::string bytes(std::uint64_t count) {
    if ((text_bytes_ += count) > most_text_bytes)
      fail("the texts in its pickle are past the limit of {} MiB", most_text_bytes >> 20);
    return file_.read_text(count, part);
  }

  std::string line() {
    std::string text;
    for (std::string letter; (letter = bytes(1)) != "\n"; text += letter) {
      if (text.size() > longest_name) refuse_damage();
    }
    return text;
  }

  void push(Object object) { stack_.push_back(&contents_.objects.emplace_back(std::move(object))); }
  void push_integer(std::int64_t value) { push({.kind = Kind::integer, .number = value}); }
  void push_text(int width) { push({.kind = Kind::text, .text = bytes(number(width))}); }

  void push_long() {
    const std::string digits = bytes(number(1));
    if (digits.size() > sizeof(std::int64_t)) return push({});
    std::uint64_t value = !digits.empty() && (digits.back() & 0x80) != 0 ? ~std::uint64_t{0} : 0;
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit)
      value = (value << 8) | static_cast<unsigned char>(*digit);
    push_integer(static_cast<std::int64_t>(value));
  }

  void push_global(const std::string& module, const std::string& name) {
    if (module.size() > longest_name || name.size() > longest_name) refuse_damage();
    Object global{.kind = Kind::global, .text = module + '.' + name};
    allow_(global.text);
    push(std::move(global));
  }

  Object& top() {
    if (stack_.empty()) refuse_damage();
    return *stack_.back();
  }

  std::vector<const Object*> pop(std::size_t count) {
    if (count > stack_.size()) refuse_damage();
    std::vector<const Object*> taken(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return taken;
  }

  std::vector<const Object*> pop_marked() {
    if (marks_.empty() || marks_.back() > stack_.size()) refuse_damage();
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  void extend(const std::vector<const Object*>& items) {
    top().items.insert(top().items.end(), items.begin(), items.end());
  }

  void call() {
    const std::vector<const Object*> operands = pop(2);
    if (operands[0]->kind != Kind::global) refuse_damage();
    push({.kind = Kind::call, .text = operands[0]->text, .arguments = operands[1]});
  }

  void recall(std::uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) refuse_damage();
    stack_.push_back(found->second);
  }

  void remember(std::uint64_t key) {
    // Python numbers them from 0, and chosen keys could crowd one bucket.
    if (key > memo_.size() + 1) refuse_damage();
    memo_[key] = &top();
  }

  void step(Code code) {
    switch (code) {
      case Code::proto: return static_cast<void>(number(1));
      case Code::frame: return static_cast<void>(number(8));
      case Code::mark: return marks_.push_back(stack_.size());
      case Code::binfloat: number(8); [[fallthrough]];
      case Code::none:
      case Code::newtrue:
      case Code::newfalse: return push({});
      case Code::binint: return push_integer(static_cast<std::int32_t>(number(4)));
      case Code::binint1: return push_integer(static_cast<std::int64_t>(number(1)));
      case Code::binint2: return push_integer(static_cast<std::int64_t>(number(2)));
      case Code::long1: return push_long();
      case Code::short_binbytes:
      case Code::short_binstring:
      case Code::short_binunicode: return push_text(1);
      case Code::binbytes:
      case Code::binstring:
      case Code::binunicode: return push_text(4);
      case Code::empty_list:
      case Code::empty_set:
      case Code::empty_tuple: return push({.kind = Kind::list});
      case Code::tuple: return push({.kind = Kind::list, .items = pop_marked()});
      case Code::tuple1: return push({.kind = Kind::list, .items = pop(1)});
      case Code::tuple2: return push({.kind = Kind::list, .items = pop(2)});
      case Code::tuple3: return push({.kind = Kind::list, .items = pop(3)});
      case Code::empty_dict: return push({.kind = Kind::dict});
      case Code::append: return extend(pop(1));
      case Code::setitem: return extend(pop(2));
      case Code::additems:
      case Code::appends:
      case Code::setitems: return extend(pop_marked());
      case Code::global: {
        const std::string module = line();
        return push_global(module, line());
      }
      case Code::stack_global: {
        const std::vector<const Object*> names = pop(2);
        return push_global(names[0]->text, names[1]->text);
      }
      case Code::newobj:
      case Code::reduce: return call();
      // An object's own state, such as a state dict's versions, holds no weights.
      case Code::build: return static_cast<void>(pop(1));
      case Code::binpersid: return push({.kind = Kind::persistent, .arguments = pop(1).front()});
      case Code::binget: return recall(number(1));
      case Code::long_binget: return recall(number(4));
      case Code::binput: return remember(number(1));
      case Code::long_binput: return remember(number(4));
      case Code::memoize: return remember(memo_.size());
      default:
        fail("its pickle is damaged, or has an opcode that no state dict needs: {:#04x}", static_cast<int>(code));
    }
  }

  InputFile& file_;
  const std::function<void(const std::string&)>& allow_;
  Contents contents_;
  std::vector<Object*> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, Object*> memo_;
  std::uint64_t text_bytes_ = 0;
};

}  // namespace

Contents read(InputFile& file, const std::function<void(const std::string&)>& allow) {
  return Machine(file, allow).run();
}

}  // namespace weft::pickle
