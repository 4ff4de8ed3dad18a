// The generator as a library, on the examples.
#include <gmock/gmock.h>

#include <heddle/psy.hpp>

namespace {

using namespace heddle;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

psy::model shallow() {
  return psy::model("shallow/shallow.f90", {.kernel_directories = {"shallow/kernels"}});
}

TEST(Library, ListsAndGenerates) {
  const psy::model model = shallow();
  EXPECT_THAT(model.invokes(), ElementsAre("invoke_step"));
  EXPECT_THAT(model.warnings(), ElementsAre());
  EXPECT_EQ(model.sources().size(), 4);
  EXPECT_THAT(model.algorithm(), HasSubstr("call invoke_step(cu, p, u,"));
  EXPECT_THAT(model.layer(), HasSubstr("call flux_u_code(i, j, cu%data, p%data, u%data)"));
}

TEST(Library, UndoesEachStepWhole) {
  psy::model model = shallow();
  const std::string plain = model.layer();
  psy::schedule step = model.invoke("STEP");
  step.fuse("flux_u", "height").inline_kernels(0).tile(0, 64, 4).openmp(0);
  EXPECT_THAT(step.view(), HasSubstr("loop 0: tiles of 64 x 4, explicit bounds, inlined, OpenMP"));
  step.optimise();
  EXPECT_THAT(step.view(), Not(HasSubstr("loop 1")));
  EXPECT_THAT(model.layer(), HasSubstr("unew_here"));
  step.undo().undo().undo().undo().undo();
  EXPECT_EQ(model.layer(), plain);
}

TEST(Library, ARefusalChangesNothing) {
  psy::model model = shallow();
  psy::schedule step = model.invoke("invoke_step");
  const std::string before = step.view();
  EXPECT_THAT([&] { step.fuse(0, "advance_u"); },
              ThrowsMessage<error>(HasSubstr("flux_v writes cv, and then advance_u reads cv")));
  EXPECT_THAT([&] { step.colour(0); }, ThrowsMessage<error>(HasSubstr("no shared dofs")));
  EXPECT_THAT([&] { model.apply_recipe("shallow/shallow.f90"); },
              ThrowsMessage<psy::source_error>(HasSubstr("shallow.f90:4: error:")));
  static_assert(std::derived_from<psy::source_error, heddle::error>);
  EXPECT_EQ(step.view(), before);
  EXPECT_NO_THROW(step.fuse_shifted(0, "advance_u"));
}

TEST(Library, IncrementsNeedColoursForThreads) {
  psy::model model("galerkin/galerkin.f90",
                   {.api = "dynamo0.1", .kernel_directories = {"galerkin"}});
  psy::schedule iterate = model.invoke("iterate");
  EXPECT_THAT([&] { iterate.openmp("galerkin_action"); },
              ThrowsMessage<error>(HasSubstr("galerkin_action changes mu, whose dofs")));
  iterate.colour("galerkin_action").openmp("galerkin_action");
  EXPECT_THAT(iterate.view(), HasSubstr("loop 2: OpenMP, coloured"));
}

}  // namespace
