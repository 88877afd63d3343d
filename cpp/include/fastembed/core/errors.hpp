// Errors that hold their rows, columns and options as data, so that a caller can renumber or
// rename them without parsing text.
#pragma once

#include <new>
#include <sstream>
#include <stdexcept>
#include <string>

#include "types.hpp"

namespace fastembed {

/// A piece of an error's message.
struct MessagePart {
  enum class Kind {
    kText,
    kRow,              ///< Of the input.
    kReferenceRow,     ///< Of the points that the input is compared with.
    kColumn,           ///< Of the input.
    kOption,           ///< A field of the options, or an argument.
    kCountedFromZero,  ///< The remark after a position, which a name makes needless.
  };
  Kind kind;
  std::string text;
  Index position = 0;  ///< Of a row or column.
};

namespace detail {

template <MessagePart::Kind>
struct Position {
  Index index;
};
using Row = Position<MessagePart::Kind::kRow>;
using ReferenceRow = Position<MessagePart::Kind::kReferenceRow>;
using Column = Position<MessagePart::Kind::kColumn>;

struct Option {
  const char* name;
};

constexpr struct CountedFromZero {
} kCountedFromZero;

/// Made of text, numbers, stream manipulators, the markers above and other messages.
class Message {
 public:
  /// Refers to one of those. Its type is erased, so that each message needs no code of its own.
  struct Piece {
    template <class Value>
    Piece(const Value& value)
        : pointer(&value), add([](Message& to, std::ostringstream& stream, const void* erased) {
            to.add(stream, *static_cast<const Value*>(erased));
          }) {}
    Piece(const char* text)
        : pointer(text), add([](Message& to, std::ostringstream&, const void* erased) {
            to.add(Kind::kText, static_cast<const char*>(erased), 0);
          }) {}

    const void* pointer;
    void (*add)(Message&, std::ostringstream&, const void*);
  };

  Message() = default;
  Message(const char* text) : parts_{{Kind::kText, text}} {}

  template <class... Values>
  explicit Message(const Values&... values) : Message(of({Piece(values)...})) {}

  EIGEN_DONT_INLINE static Message of(std::initializer_list<Piece> pieces) {
    Message message;
    std::ostringstream stream;
    for (const Piece& piece : pieces) piece.add(message, stream, piece.pointer);
    return message;
  }

  const std::vector<MessagePart>& parts() const { return parts_; }

  std::string text() const {
    std::string all;
    for (const MessagePart& part : parts_) all += part.text;
    return all;
  }

  /// With each position of this kind replaced by number(position).
  template <class Number>
  Message renumbered(MessagePart::Kind kind, const Number& number) const {
    Message changed = *this;
    for (MessagePart& part : changed.parts_) {
      if (part.kind == kind) part.text = std::to_string(part.position = number(part.position));
    }
    return changed;
  }

 private:
  using Kind = MessagePart::Kind;

  template <class Value>
  void add(std::ostringstream& stream, const Value& value) {
    stream.str("");
    stream << value;
    add(Kind::kText, stream.str(), 0);
  }
  template <Kind K>
  void add(std::ostringstream&, Position<K> at) {
    add(K, std::to_string(at.index), at.index);
  }
  void add(std::ostringstream&, Option option) { add(Kind::kOption, option.name, 0); }
  void add(std::ostringstream&, CountedFromZero) {
    add(Kind::kCountedFromZero, " (counted from 0)", 0);
  }
  void add(std::ostringstream&, const Message& other) {
    parts_.insert(parts_.end(), other.parts_.begin(), other.parts_.end());
  }
  void add(Kind kind, std::string text, Index position) {
    parts_.push_back({kind, std::move(text), position});
  }

  std::vector<MessagePart> parts_;
};

}  // namespace detail

/// Input or options that cannot be used. `what()` is the text of `parts()`.
class InputError : public std::invalid_argument, public detail::Message {
 public:
  explicit InputError(const Message& message)
      : invalid_argument(message.text()), Message(message) {}
};

/// A job that cannot fit in memory.
class TooLarge : public std::bad_alloc, public detail::Message {
 public:
  explicit TooLarge(const Message& message) : Message(message), text_(text()) {}
  const char* what() const noexcept override { return text_.c_str(); }

 private:
  std::string text_;
};

namespace detail {

[[noreturn]] EIGEN_DONT_INLINE inline void refuse(std::initializer_list<Message::Piece> pieces) {
  throw InputError(Message::of(pieces));
}

/// Throws an InputError of these pieces, unless the condition holds.
template <class... Pieces>
void require(bool condition, const Pieces&... pieces) {
  if (!condition) refuse({Message::Piece(pieces)...});
}

/// Runs work on a part of the input, whose errors then name each position by number(position).
template <class Number, class Work>
auto renumbering(MessagePart::Kind kind, const Number& number, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(error.renumbered(kind, number));
  }
}

}  // namespace detail

}  // namespace fastembed
