
#include <set>

#include "options/job_options.h"
#include "options/option_builders.h"
#include "options/project_options.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using testing::ThrowsMessage;

template <typename Job>
class DeclaredOptions : public testing::Test {};
using Jobs = testing::Types<BakeRequest, MergeRequest, ViewJob, CasesJob, CheckJob, VerifyJob, DiffJob, InspectJob,
                            BenchJob, ProjectJob>;
TYPED_TEST_SUITE(DeclaredOptions, Jobs);

TYPED_TEST(DeclaredOptions, AreUniqueAndComplete) {
  TypeParam job;
  const OptionSet options = declare_options(job);
  std::set<std::string> names;
  for (const Option& option : options.list_options()) {
    SCOPED_TRACE(option.names);
    for (const std::string& alias : split_string(option.names, ",")) EXPECT_TRUE(names.insert(alias).second);
    EXPECT_EQ(option.is_flag(), option.placeholder.empty());
    EXPECT_THAT(option.help, Not(testing::AnyOf(HasSubstr("{}"), HasSubstr("Default: ."))));
  }
}

TEST(Options, HelpShowsTheDefaultOfTheField) {
  float radius = 2.5F;
  EXPECT_EQ(make_number("--radius", "R", "Default: {}.", radius).help, "Default: 2.5.");
  BakeRequest bake;
  BenchJob bench;
  EXPECT_THAT(declare_options(bake).get_option("--overlap").help, HasSubstr("Default: stop."));
  EXPECT_THAT(declare_options(bench).get_option("--overlap").help, HasSubstr("Default: last."));
}

TEST(Options, OnlyPathsAreResolved) {
  BakeRequest request;
  const OptionSet options = declare_options(request);
  const auto resolve_path = [&](const char* option, const char* value) {
    return options.get_option(option).resolve_path("base", value);
  };
  EXPECT_EQ(resolve_path("--cage", "models\\cage.obj"), "base/models/cage.obj");
  EXPECT_EQ(resolve_path("--cage", "/cage.obj"), "/cage.obj");
  EXPECT_EQ(resolve_path("--texture", "tile=a.png:srgb"), "tile=base/a.png:srgb");
  EXPECT_EQ(resolve_path("--sky", "sky.exr"), "base/sky.exr");
  EXPECT_EQ(resolve_path("--sky", "1,0.5,0"), "1,0.5,0");
  EXPECT_EQ(resolve_path("--only", "wall"), "wall");
}

TEST(Options, ArgumentsReplaceRecipeValuesAndTheirNegations) {
  BakeRequest request;
  declare_options(request).apply_values(
      {{"--stitch", ""}, {"--map", "uv"}},
      {{"r:1", {"MODEL", "m.obj"}}, {"r:2", {"--no-stitch", ""}}, {"r:3", {"--map", "ao"}}});
  EXPECT_EQ(request.job.settings.bake.stitch, true);
  EXPECT_THAT(request.job.settings.maps, ElementsAre("uv"));
}

TEST(Options, ShardsStoreOnlyOptionsThatAffectOutput) {
  BakeRequest request;
  const OptionSet options = declare_options(request);
  options.apply_values(
      {{"--export", "m.glb"}, {"--threads", "2"}, {"--margin", "16"}, {"MODEL", "m.obj"}, {"-o", "out"}});
  const std::vector<GivenOption> expected = {{"MODEL", "m.obj"}, {"--margin", "16"}, {"--export", ""}};
  EXPECT_EQ(request.job.given, expected);
  EXPECT_TRUE(request.job.keeps_margin);
  EXPECT_TRUE(options.filter_stored_options({{"-o", "out"}}).empty());
}

TEST(Options, ScopeSelectsAtlasOrView) {
  const auto is_view = [](std::vector<GivenOption> arguments) {
    BenchJob job;
    arguments.push_back({"MODEL", "m.obj"});
    declare_options(job).apply_values(arguments);
    return job.view.has_value();
  };
  EXPECT_FALSE(is_view({{"--margin", "1"}}));
  EXPECT_TRUE(is_view({{"--fov", "30"}}));
  const std::vector<GivenOption> mixed = {{"--fov", "30"}, {"--margin", "1"}};
  EXPECT_THAT([&] { is_view(mixed); }, ThrowsMessage<InputError>(HasSubstr("--margin is for an atlas, and --fov")));
}

}  // namespace
}  // namespace texkiln::test
