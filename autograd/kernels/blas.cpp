#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/products.h>

#include <cblas.h>

#include <limits>

namespace headlight::kernels {
namespace {

struct Layout {
  explicit Layout(const Matrix& m)
      : transposed(m.column_stride != 1),
        leading(static_cast<blasint>(transposed ? std::max(m.column_stride, m.rows)
                                                : std::max(m.row_stride, m.columns))) {}
  CBLAS_TRANSPOSE flag(bool flipped = false) const {
    return transposed != flipped ? CblasTrans : CblasNoTrans;
  }

  bool transposed;
  blasint leading;
};

template <class T>
Matrix block(const Matrix& m, Index row, Index rows, Index column, Index columns) {
  return {m.at<T>(row, column), rows, columns, m.row_stride, m.column_stride};
}

template <class T>
void multiply_block(const Matrix& a, const Matrix& b, const Matrix& c, const T* bias, bool accumulate) {
  for (Index row = 0; row < c.rows; ++row) {
    if (bias != nullptr) {
      std::copy_n(bias, c.columns, c.at<T>(row, 0));
    } else if (!accumulate && (a.columns == 0 || c.rows == 1)) {
      std::fill_n(c.at<T>(row, 0), c.columns, T{0});  // gemv would multiply old garbage by 0, and keep a NaN
    }
  }
  if (a.columns == 0) return;

  constexpr auto pick = [](auto single, auto twice) {
    if constexpr (std::is_same_v<T, float>)
      return single;
    else
      return twice;
  };
  const Layout left(a);
  const Layout right(b);
  if (c.rows == 1) {
    const Matrix stored = right.transposed ? b.transposed() : b;
    pick(cblas_sgemv, cblas_dgemv)(CblasRowMajor, right.flag(true), stored.rows, stored.columns, 1,
                                   b.at<T>(0, 0), right.leading, a.at<T>(0, 0), a.column_stride, 1,
                                   c.at<T>(0, 0), 1);
  } else {
    pick(cblas_sgemm, cblas_dgemm)(CblasRowMajor, left.flag(), right.flag(), c.rows, c.columns, a.columns, 1,
                                   a.at<T>(0, 0), left.leading, b.at<T>(0, 0), right.leading,
                                   accumulate || bias != nullptr ? 1 : 0, c.at<T>(0, 0), Layout(c).leading);
  }
}

// Blocks of the output: large enough to repay OpenBLAS's packing, and enough of them to share out.
struct Blocks {
  Blocks(const Product& product, Index batches) : rows(product.c.rows), columns(product.c.columns) {
    constexpr Index least_work = Index{1} << 18;
    const auto work = [&] { return std::max<Index>(rows, 8) * columns * product.a.columns; };
    while (work() >= 2 * least_work && std::max(rows, columns) > (batches * count < 2   ? 32
                                                                  : batches * count < 8 ? 256
                                                                                        : 1024)) {
      Index& longer = rows > columns ? rows : columns;
      longer = round_up(divide_up(longer, 2), 16);
      across = divide_up(product.c.columns, columns);
      count = across * divide_up(product.c.rows, rows);
    }
  }

  void multiply(const Product& product, Index index) const {
    const Index row = index / across * rows;
    const Index column = index % across * columns;
    const Index height = std::min(rows, product.c.rows - row);
    const Index width = std::min(columns, product.c.columns - column);
    const Index depth = product.a.columns;
    with_float(product.dtype, [&]<class T>(T) {
      const T* const bias = static_cast<const T*>(product.bias);
      multiply_block<T>(block<T>(product.a, row, height, 0, depth),
                        block<T>(product.b, 0, depth, column, width),
                        block<T>(product.c, row, height, column, width),
                        bias != nullptr ? bias + column : nullptr, product.accumulate);
    });
  }

  Index rows;
  Index columns;
  Index across = 1;
  Index count = 1;
};

bool has_plain_rows(Index rows, Index columns, Index row_stride, Index column_stride) {
  return (columns <= 1 || column_stride == 1) &&
         (rows <= 1 || (row_stride >= columns && row_stride <= std::numeric_limits<blasint>::max()));
}

// The matrix at this position among the leading axes, to which x broadcasts.
Matrix matrix_at(const View& x, const Shape& leading, Index position) {
  Index offset = 0;
  for (int axis = -1; axis >= -leading.rank() && axis - 2 >= -x.shape.rank(); --axis) {
    offset += x.shape[axis - 2] == 1 ? 0 : position % leading[axis] * x.strides[axis - 2];
    position /= leading[axis];
  }
  void* const data = x.as<char>() + offset * detail::element_bytes(x.dtype);
  const Index rows = x.shape[-2];
  const Index columns = x.shape[-1];
  if (has_plain_rows(rows, columns, x.strides[-2], x.strides[-1])) {
    return {data, rows, columns, rows <= 1 ? columns : x.strides[-2], 1};
  }
  return {data, rows, columns, 1, x.strides[-1]};
}

}  // namespace

bool fits_blas(const View& x) {
  return has_plain_rows(x.shape[-2], x.shape[-1], x.strides[-2], x.strides[-1]) ||
         (x.shape[-1] > 1 && has_plain_rows(x.shape[-1], x.shape[-2], x.strides[-1], x.strides[-2]) &&
          x.strides[-1] > 0);
}

void multiply_with_blas(const Product& product) {
  if (product.c.rows == 0 || product.c.columns == 0) return;
  detail::prepare_blas();
  const Blocks blocks(product, 1);
  parallel_for(blocks.count, [&](Index index) {
    const detail::SerialBlas serial;
    blocks.multiply(product, index);
  });
  apply_activation_or_slopes(product);
}

void multiply_batches(const View& a, const View& b, const View& out) {
  if (out.count() == 0) return;
  const Shape leading = out.shape.without(-1).without(-1);
  const auto product_at = [&](Index batch) {
    return Product{out.dtype, matrix_at(a, leading, batch), matrix_at(b, leading, batch),
                   matrix_at(out, leading, batch)};
  };
  detail::prepare_blas();
  const Blocks blocks(product_at(0), leading.count());
  parallel_ranges(leading.count() * blocks.count, blocks.rows * blocks.columns * (1 + a.shape[-1] / 16),
                  [&](Index begin, Index end) {
                    const detail::SerialBlas serial;
                    for (Index i = begin; i < end; ++i)
                      blocks.multiply(product_at(i / blocks.count), i % blocks.count);
                  });
}

}  // namespace headlight::kernels
