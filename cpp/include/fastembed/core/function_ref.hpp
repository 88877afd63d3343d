// A callable that is only used during the call that takes it.
#pragma once

#include <utility>

namespace fastembed::detail {

template <class Signature>
class FunctionRef;

/// Unlike std::function it copies nothing, which saves an allocation and much compiling.
template <class... Arguments>
class FunctionRef<void(Arguments...)> {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Arguments... arguments) {
          (*static_cast<const Callable*>(erased))(std::forward<Arguments>(arguments)...);
        }) {}

  void operator()(Arguments... arguments) const {
    call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* callable_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace fastembed::detail
