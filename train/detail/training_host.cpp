#include <headlight/train/detail/training_host.h>

namespace headlight::detail {

bool TrainingHost::attempt(const std::function<void()>& work) {
  Host host{.stop = [this] { return wants_stop(); }};
  if (shows_progress()) host.progress = status_line();  // which a progress bar may have set aside
  const HostScope scope(std::move(host));
  try {
    work();
    return true;
  } catch (const Stopped&) {
    return false;
  }
}

}  // namespace headlight::detail
