#include "parsers/pickle.h"

#include <map>

#include "base/fail.h"
#include "base/limits.h"
#include "parsers/pickle_values.h"

namespace kinetok {
namespace {

class Machine {
 public:
  Machine(ByteReader& in, std::deque<Pickled>& nodes) : in_(in), nodes_(nodes) {}

  const Pickled& run() {
    for (int64_t count = 0; count < limits::kPickleOperations; ++count) {
      const auto code = in_.get<uint8_t>();
      if (code == '.') return *pop();
      if (!scalar(code) && !container(code) && !object(code) && !bookkeeping(code)) {
        fail_here("operation ", int{code}, " is not supported; save with pickle protocol 2 to 5");
      }
    }
    fail_here("there are more than ", limits::kPickleOperations, " operations");
  }

 private:
  using enum Pickled::Kind;

  template <class... Parts>
  [[noreturn]] void fail_here(const Parts&... parts) const {
    fail("pickle byte ", in_.position(), ": ", parts...);
  }

  void push(Pickled node) { stack_.push_back(&nodes_.emplace_back(std::move(node))); }
  void push_integer(int64_t value) { push({.kind = kInteger, .integer = value}); }
  void push_string(Pickled::Kind kind, uint64_t length) { push({.kind = kind, .text = in_.get_bytes(length)}); }

  Pickled* top() const {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back())) fail_here("an operation has no operand");
    return stack_.back();
  }

  Pickled* pop() {
    Pickled* node = top();
    stack_.pop_back();
    return node;
  }

  std::vector<const Pickled*> pop_many(size_t count) {
    std::vector<const Pickled*> items(count);
    while (count > 0) items[--count] = pop();
    return items;
  }

  std::vector<const Pickled*> pop_marked() {
    if (marks_.empty()) fail_here("an operation has no mark");
    std::vector<const Pickled*> items = pop_many(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  void extend(const std::vector<const Pickled*>& items) {
    top()->items.insert(top()->items.end(), items.begin(), items.end());
  }

  void push_line() {
    const std::string_view rest = ByteReader(in_).get_bytes(in_.remaining());
    push_string(kText, std::min(rest.find('\n'), rest.size()));
    in_.get_bytes(1);
  }

  void push_long(uint64_t length) {
    const std::string_view bytes = in_.get_bytes(length);
    if (length > sizeof(int64_t)) {
      push({});
      return;
    }
    uint64_t value = length > 0 && (bytes.back() & 0x80) != 0 ? ~uint64_t{0} : 0;
    for (size_t i = length; i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[i]);
    push_integer(static_cast<int64_t>(value));
  }

  void push_call(size_t operands) {
    const std::vector<const Pickled*> parts = pop_many(operands);
    push({.kind = kCall, .callee = parts[0], .arguments = parts[1]});
  }

  void recall(uint32_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) fail_here("memo ", key, " was never stored");
    stack_.push_back(found->second);
  }

  void remember(size_t key) { memo_[static_cast<uint32_t>(key)] = top(); }

  // Each function below runs one group of opcodes, and returns false for others. Comments give pickletools' names.
  bool scalar(uint8_t code) {
    switch (code) {
      case 'N':
        push({});
        break;  // NONE
      case 'G':
        push_string(kFloat, sizeof(double));
        break;  // BINFLOAT
      case 0x88:
        push_integer(1);
        break;  // NEWTRUE
      case 0x89:
        push_integer(0);
        break;  // NEWFALSE
      case 'K':
        push_integer(in_.get<uint8_t>());
        break;  // BININT1
      case 'M':
        push_integer(in_.get<uint16_t>());
        break;  // BININT2
      case 'J':
        push_integer(in_.get<int32_t>());
        break;  // BININT
      case 0x8a:
        push_long(in_.get<uint8_t>());
        break;  // LONG1
      case 0x8b:
        push_long(in_.get<uint32_t>());
        break;  // LONG4
      case 0x8c:
        push_string(kText, in_.get<uint8_t>());
        break;  // SHORT_BINUNICODE
      case 'X':
        push_string(kText, in_.get<uint32_t>());
        break;  // BINUNICODE
      case 0x8d:
        push_string(kText, in_.get<uint64_t>());
        break;   // BINUNICODE8
      case 'C':  // SHORT_BINBYTES
      case 'U':
        push_string(kBytes, in_.get<uint8_t>());
        break;   // SHORT_BINSTRING
      case 'B':  // BINBYTES
      case 'T':
        push_string(kBytes, in_.get<uint32_t>());
        break;    // BINSTRING
      case 0x8e:  // BINBYTES8
      case 0x96:
        push_string(kBytes, in_.get<uint64_t>());
        break;  // BYTEARRAY8
      default:
        return false;
    }
    return true;
  }

  bool container(uint8_t code) {
    switch (code) {
      case ')':  // EMPTY_TUPLE
      case ']':  // EMPTY_LIST
      case 0x8f:
        push({.kind = kSequence});
        break;  // EMPTY_SET
      case '}':
        push({.kind = kDict});
        break;    // EMPTY_DICT
      case 0x85:  // TUPLE1
      case 0x86:  // TUPLE2
      case 0x87:
        push({.kind = kSequence, .items = pop_many(code - 0x84)});
        break;   // TUPLE3
      case 't':  // TUPLE
      case 'l':  // LIST
      case 0x91:
        push({.kind = kSequence, .items = pop_marked()});
        break;  // FROZENSET
      case 'd':
        push({.kind = kDict, .items = pop_marked()});
        break;  // DICT
      case 'a':
        extend(pop_many(1));
        break;  // APPEND
      case 's':
        extend(pop_many(2));
        break;   // SETITEM
      case 'e':  // APPENDS
      case 'u':  // SETITEMS
      case 0x90:
        extend(pop_marked());
        break;  // ADDITEMS
      default:
        return false;
    }
    return true;
  }

  bool object(uint8_t code) {
    switch (code) {
      case 'c':
        push_line();
        push_line();
        [[fallthrough]];  // GLOBAL
      case 0x93:
        push({.kind = kGlobal, .items = pop_many(2)});
        break;   // STACK_GLOBAL
      case 'R':  // REDUCE
      case 0x81:
        push_call(2);
        break;  // NEWOBJ
      case 0x92:
        push_call(3);
        break;  // NEWOBJ_EX
      case 'o':
        pop_marked();
        push({});
        break;  // OBJ
      case 'b': {
        const Pickled* state = pop();
        top()->state = state;
        if (top()->name() == kJoblibArray) top()->text = read_joblib_values(*state, in_);
        break;
      }  // BUILD
      case 'Q':
        push({.kind = kPersistent, .items = pop_many(1)});
        break;  // BINPERSID
      default:
        return false;
    }
    return true;
  }

  bool bookkeeping(uint8_t code) {
    switch (code) {
      case 0x80:
        in_.get_bytes(1);
        break;  // PROTO
      case 0x95:
        in_.get_bytes(8);
        break;  // FRAME
      case '(':
        mark();
        break;  // MARK
      case '0':
        pop();
        break;  // POP
      case '1':
        pop_marked();
        break;  // POP_MARK
      case '2':
        stack_.push_back(top());
        break;  // DUP
      case 'q':
        remember(in_.get<uint8_t>());
        break;  // BINPUT
      case 'r':
        remember(in_.get<uint32_t>());
        break;  // LONG_BINPUT
      case 0x94:
        remember(memo_.size());
        break;  // MEMOIZE
      case 'h':
        recall(in_.get<uint8_t>());
        break;  // BINGET
      case 'j':
        recall(in_.get<uint32_t>());
        break;  // LONG_BINGET
      default:
        return false;
    }
    return true;
  }
  // clang-format on

  void mark() {
    if (std::ssize(marks_) == limits::kNesting) fail_here("values are nested more than ", limits::kNesting, " deep");
    marks_.push_back(stack_.size());
  }

  ByteReader& in_;
  std::deque<Pickled>& nodes_;
  std::vector<Pickled*> stack_;
  std::vector<size_t> marks_;
  std::map<uint32_t, Pickled*> memo_;
};

}  // namespace

const Pickled& Pickled::at(size_t index) const {
  if (index >= items.size()) fail("expected a pickled tuple of at least ", index + 1, " items, found ", items.size());
  return *items[index];
}

int64_t Pickled::as_integer() const {
  if (kind != Kind::kInteger) fail("expected a pickled integer, found another kind of value");
  return integer;
}

std::string_view Pickled::as_text() const {
  if (kind != Kind::kText && kind != Kind::kBytes) fail("expected a pickled string, found another kind of value");
  return text;
}

std::string_view Pickled::name() const {
  const Pickled& global = kind == Kind::kCall ? *callee : *this;
  return global.kind == Kind::kGlobal ? global.items[1]->text : std::string_view();
}

const Pickled& PickleReader::read(ByteReader& in) {
  if (std::ssize(nodes_) > limits::kPickleOperations / 2) fail("the file's pickles hold too many values");
  return Machine(in, nodes_).run();
}

}  // namespace kinetok
