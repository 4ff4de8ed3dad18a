// The program starts MPI itself, as one that adopts Heddle would.
#include <gtest/gtest.h>
#include <mpi.h>

namespace {

/// The other ranks would wait for this one for ever.
class AbortOnFailure : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) {
      std::fprintf(stderr, "%s:%d: %s\n", result.file_name(), result.line_number(),
                   result.message());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new AbortOnFailure);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
