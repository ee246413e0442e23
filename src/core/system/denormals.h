#pragma once

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace dubito {

/// While it lives, this thread treats subnormal numbers as zero. A confident softmax makes many,
/// and x86 takes a hundred cycles over each.
class FlushDenormals {
 public:
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

#if defined(__SSE2__)
  FlushDenormals() : saved_(_mm_getcsr()) {
    if (changes()) _mm_setcsr(saved_ | flush_bits);
  }
  ~FlushDenormals() {
    if (changes()) _mm_setcsr(saved_);
  }

 private:
  [[nodiscard]] bool changes() const { return (saved_ & flush_bits) != flush_bits; }

  static constexpr unsigned flush_bits = 0x8040;  // Flush-to-zero and denormals-are-zero.
  unsigned saved_;
#else
  FlushDenormals() {}  // NOLINT(modernize-use-equals-default): a trivial guard looks unused.
#endif
};

}  // namespace dubito
