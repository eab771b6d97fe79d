#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/kernels/blas.h>
#include <headlight/autograd/kernels/parallel.h>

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

bool has_plain_lines(const View& x, int across, int along) {
  return (x.shape[along] <= 1 || x.strides[along] == 1) &&
         (x.shape[across] <= 1 ||
          (x.strides[across] >= x.shape[along] && x.strides[across] <= std::numeric_limits<blasint>::max()));
}

}  // namespace

bool has_plain_rows(const View& x) { return has_plain_lines(x, -2, -1); }
bool fits_blas(const View& x) { return has_plain_rows(x) || has_plain_lines(x, -1, -2); }

OutputBlocks::OutputBlocks(const Matrix& c, Index depth, Index outputs) : rows_(c.rows), columns_(c.columns) {
  constexpr Index least_work = Index{1} << 18;
  const auto work = [&] { return std::max<Index>(rows_, 8) * columns_ * depth; };
  const auto longest_side = [&] { return outputs * count() < 2 ? 32 : outputs * count() < 8 ? 256 : 1024; };
  while (work() >= 2 * least_work && std::max(rows_, columns_) > longest_side()) {
    Index& longer = rows_ > columns_ ? rows_ : columns_;
    longer = round_up(divide_up(longer, 2), 16);
    across_ = divide_up(c.columns, columns_);
    down_ = divide_up(c.rows, rows_);
  }
}

Product OutputBlocks::part(const Product& whole, Index index) const {
  if (count() == 1) return whole;
  const Index row = index / across_ * rows_;
  const Index column = index % across_ * columns_;
  const Index height = std::min(rows_, whole.c.rows - row);
  const Index width = std::min(columns_, whole.c.columns - column);
  Product part = whole;
  with_float(whole.dtype, [&]<class T>(T) {
    part.a = block<T>(whole.a, row, height, 0, whole.a.columns);
    part.b = block<T>(whole.b, 0, whole.b.rows, column, width);
    part.c = block<T>(whole.c, row, height, column, width);
    if (whole.bias != nullptr) part.bias = static_cast<const T*>(whole.bias) + column;
  });
  return part;
}

void multiply_block_with_blas(const Product& product) {
  with_float(product.dtype, [&]<class T>(T) {
    multiply_block(product.a, product.b, product.c, static_cast<const T*>(product.bias), product.accumulate);
  });
}

void multiply_with_blas(const Product& product) {
  if (product.c.rows == 0 || product.c.columns == 0) return;
  detail::prepare_blas();
  const OutputBlocks blocks(product.c, product.a.columns, 1);
  parallel_for(blocks.count(), [&](Index index) {
    const detail::SerialBlas serial;
    multiply_block_with_blas(blocks.part(product, index));
  });
  apply_activation_or_slopes(product);
}

}  // namespace headlight::kernels
