#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/random.h>

#include <cmath>

namespace headlight::kernels {

void fill_random(const View& out, Distribution distribution, const Random& stream, Index first) {
  constexpr Index block = 1024;  // seeded values depend on this, so it is not the tunable size of a piece
  const Index last = first + out.count();
  with_float(out.dtype, [&]<class T>(T) {
    parallel_for(divide_up(last, block) - first / block, [&](Index task) {
      const Index piece = first / block + task;
      const Index begin = std::max(first, piece * block);
      Random random = stream.fork(piece);
      random.skip((begin - piece * block) * (distribution == Distribution::normal ? 2 : 1));
      for (Index i = begin; i < std::min(last, (piece + 1) * block); ++i) {
        out.as<T>()[i - first] = distribution == Distribution::normal
                                     ? static_cast<T>(random.normal())
                                     : std::min(static_cast<T>(random.uniform()), std::nextafter(T{1}, T{0}));
      }
    });
  });
}

void dropout(const View& x, double probability, const Random& stream, Index first_row, const View& out) {
  const Index rows = x.shape.rank() == 0 ? 1 : x.shape[0];
  const Index width = rows == 0 ? 0 : x.count() / rows;
  const auto threshold = static_cast<std::uint32_t>(probability * 0x1p32);
  with_float(x.dtype, [&]<class T>(T) {
    const T factors[2] = {0, static_cast<T>(1 / (1 - probability))};
    parallel_ranges(rows, width, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        Random random = stream.fork(first_row + row);
        std::uint64_t bits = 0;
        for (Index i = 0; i < width; ++i) {
          bits = i % 2 == 0 ? random.bits() : bits >> 32;
          const bool kept = static_cast<std::uint32_t>(bits) >= threshold;
          out.as<T>()[row * width + i] = x.as<T>()[row * width + i] * factors[kept ? 1 : 0];
        }
      }
    });
  });
}

}  // namespace headlight::kernels
