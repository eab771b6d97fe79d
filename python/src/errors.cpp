#include "errors.h"

#include "callbacks.h"

#include <headlight/data/text.h>

#include <utility>

namespace headlight::python {
namespace {

// The library may put more words around an InputError, which makes a new one. This is then its cause.
struct CrossedError {
  Held exception;
  std::string message;
};
thread_local CrossedError last_crossed;

nb::object error_named(const char* name, const std::exception& error) {
  return package("_errors", name)(to_valid_utf8(error.what()));
}

nb::object input_error(const InputError& error) {
  const CrossedError crossed = std::exchange(last_crossed, {});
  nb::object cause = nb::borrow(crossed.exception.get());
  if (cause && crossed.message == error.what()) return cause;
  nb::object raised = error_named("InputError", error);
  raised.attr("setting") = to_valid_utf8(error.setting());
  if (cause && std::string_view(error.what()).find(crossed.message) != std::string_view::npos)
    raised.attr("__cause__") = cause;
  return raised;
}

nb::object translated(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    return input_error(error);
  } catch (const NonFiniteError& error) {
    return error_named("NonFiniteError", error);
  } catch (const Error& error) {
    return error_named("Error", error);
  } catch (const std::filesystem::filesystem_error& error) {
    return nb::handle(PyExc_OSError)(error.code().value(), to_valid_utf8(error.what()));
  } catch (const std::exception&) {
    throw;  // to nanobind's own translator
  } catch (...) {
    // Analyses end a pass early by throwing, and that may be from within a Python layer.
    const nb::capsule carried(new std::exception_ptr(thrown),
                              [](void* each) noexcept { delete static_cast<std::exception_ptr*>(each); });
    return package("_errors", "Unwinding")(carried);
  }
}

}  // namespace

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    const nb::object error = translated(thrown);
    PyErr_SetObject(error.type().ptr(), error.ptr());
  });
}

void rethrow_in_library(nb::python_error& error) {
  const nb::handle raised = error.value();
  if (error.matches(package("_errors", "Unwinding"))) {
    const auto carried = nb::cast<nb::capsule>(raised.attr("args")[0]);
    std::rethrow_exception(*static_cast<std::exception_ptr*>(carried.data()));
  }
  if (!error.matches(package("_errors", "InputError"))) throw std::move(error);
  last_crossed = {hold(raised), nb::str(raised).c_str()};
  throw InputError(last_crossed.message, nb::str(raised.attr("setting")).c_str());
}

void forget_python_errors() { last_crossed = {}; }

}  // namespace headlight::python
