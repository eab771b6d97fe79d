#include "bindings.h"

namespace headlight::python {

nb::object package(const char* module, const char* name) {
  return nb::module_::import_((std::string("headlight.") + module).c_str()).attr(name);
}

}  // namespace headlight::python

// A class is bound before the functions that name it.
NB_MODULE(_core, core) {  // NOLINT(performance-unnecessary-value-param)
  using namespace headlight::python;
  translate_errors();
  bind_process(core);
  TensorClass tensor = bind_tensor(core);
  bind_arrays(core, tensor);
  bind_operators(core, tensor);
  bind_ops(core, tensor);
  bind_layer_ops(core);
  bind_scopes(core);
  bind_gradients(core);
  bind_optimizers(core);
  bind_data(core);
  bind_settings(core);
  bind_modules(core);
  bind_layers(core);
  bind_models(core);
  bind_commands(core);
  bind_pages(core);
}
