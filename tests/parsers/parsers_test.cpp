#include <cstring>
#include <numeric>

#include "parsers/base64.h"
#include "parsers/bvh.h"
#include "parsers/mesh.h"
#include "parsers/npy.h"
#include "parsers/npz.h"
#include "support/support.h"
#include "tensors/safetensors.h"

namespace kinetok::test {
namespace {

using testing::ElementsAre;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

const std::string kBvh = R"(HIERARCHY
ROOT rig:hüfte
{
OFFSET 0 0 0
CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
JOINT fixed bone
{
OFFSET 0 1.5 0
CHANNELS 0
JOINT tail
{
OFFSET 0 2 0
CHANNELS 3 Yrotation Zrotation Xrotation
End Site
{
OFFSET 0 3 0
}
}
}
}
MOTION
Frames: 3
Frame Time: .04
1 2 3 4 5 6 7 8 9
1 2 3 4 5 6 7 8 10
1 2 3 4 5 6 7 8 11
)";

Bvh bvh_of(const std::string& text) {
  std::vector<std::string> warnings;
  return parse_bvh(text, warnings);
}

TEST(BvhText, ReadsNamesChannelsAndFrames) {
  const Bvh bvh = bvh_of(kBvh);
  ASSERT_EQ(bvh.joints.size(), 3U);
  EXPECT_EQ(bvh.joints[0].name, "rig:hüfte");
  EXPECT_EQ(bvh.joints[1], (BvhJoint{"fixed bone", 0, {0, 1.5, 0}}));
  EXPECT_THAT(bvh.joints[2].channels, ElementsAre(4, 5, 3));  // rotations about y, z and x
  EXPECT_EQ(bvh.frame_time, 0.04);
  EXPECT_THAT(bvh.frames.shape(), ElementsAre(3, 9));
  EXPECT_EQ(bvh.frames.row(2)[8], 11);
}

TEST(BvhText, SpellingDoesNotMatter) {
  const Bvh plain = bvh_of(kBvh);
  for (const std::string& text :
       {"\xEF\xBB\xBF" + kBvh, replaced(kBvh, "\n", "\r\n"), replaced(kBvh, "\n", "\r"), replaced(kBvh, "0\n", "0\r\n"),
        replaced(kBvh, "\n{", " {"), replaced(kBvh, "\n", " \t\n\n"), replaced(lower(kBvh), "rotation", "ROTATION"),
        replaced(kBvh, " 9\n", " +9e0\n"), kBvh.substr(0, kBvh.size() - 1)}) {
    const Bvh bvh = bvh_of(text);
    EXPECT_EQ(bvh.joints, plain.joints) << text;
    EXPECT_EQ(bvh.frames, plain.frames) << text;
  }
}

TEST(BvhText, ACountThatIsOffByOneOnlyWarns) {
  for (const char* count : {"Frames: 2", "Frames: 4"}) {
    std::vector<std::string> warnings;
    EXPECT_EQ(parse_bvh(replaced(kBvh, "Frames: 3", count), warnings).frames.rows(), 3);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("the file holds 3")));
  }
}

TEST(BvhText, ErrorsGiveThePlace) {
  const auto error = [](const std::string& from, const std::string& to) {
    return error_of([&] { bvh_of(replaced(kBvh, from, to)); });
  };
  EXPECT_THAT(error(" 10\n", " nan\n"), AllOf(HasSubstr("line 25"), HasSubstr("frame 1")));
  EXPECT_THAT(error(" 10\n", "\n"), HasSubstr("frame 1 has 8 values"));
  EXPECT_THAT(error(" 8 11\n", ""), HasSubstr("cut short"));
  EXPECT_THAT(error("Frames: 3", "Frames: 99999999"), HasSubstr("cut short"));
  EXPECT_THAT(error("Zposition", "Wposition"), AllOf(HasSubstr("line 5"), HasSubstr("'Wposition'")));
  std::string deep = "HIERARCHY ROOT a {";
  for (int i = 0; i < 100'000; ++i) deep += " JOINT a {";
  EXPECT_THAT(error_of([&] { bvh_of(deep); }), HasSubstr("nested more than"));
}

TEST(NumPy, ReadsEveryTypeInBothByteOrdersAndLayouts) {
  const std::string bytes = read_text(fixture("parsers/fixtures/types.npz"));  // compressed, zip64
  const Npz npz(bytes);
  Array<float> expected({4, 2, 3});
  std::iota(expected.values().begin(), expected.values().end(), 0.0F);
  ASSERT_EQ(npz.keys().size(), 24U);
  for (const std::string& key : npz.keys()) EXPECT_EQ(parse_npy(npz.read(key)).to_array<float>(), expected) << key;
}

TEST(NumPy, RefusesAHeaderThatClaimsMoreThanTheFileHolds) {
  const std::string bytes = npy_bytes(Array<float>({2, 3}));
  const auto error = [&](const std::string& from, const std::string& to) {
    return error_of([&] { parse_npy(replaced(bytes, from, to)); });
  };
  EXPECT_THAT(error("(2, 3, ), }          ", "(2000000000000, 3), }"), HasSubstr("cut short"));
  EXPECT_THAT(error("(2, ", "(-2,"), HasSubstr("impossible"));
  EXPECT_THAT(error("'<f4'", "'|O' "), HasSubstr("pickled"));
  EXPECT_THAT(error("<f4", "<c8"), HasSubstr("'<c8'"));
}

TEST(Zip, RefusesBombsLiesAndDamage) {
  const std::string bytes = zip_bytes({{"a.npy", "contents"}});
  const auto claiming = [&](uint32_t size) {
    std::string changed = bytes;
    std::memcpy(&changed[bytes.find("PK\1\2") + 24], &size, sizeof(size));
    return error_of([&] { ZipReader(changed).read("a.npy"); });
  };
  EXPECT_THAT(claiming(1U << 31), HasSubstr("the limit"));
  EXPECT_THAT(claiming(1U << 20), HasSubstr("damaged"));
  EXPECT_THAT(claiming(3), HasSubstr("damaged"));
  EXPECT_THAT(error_of([&] { ZipReader(replaced(bytes, "contents", "Contents")).read("a.npy"); }),
              HasSubstr("damaged"));
  EXPECT_THAT(error_of([&] { ZipReader(bytes.substr(0, 60)).entries(); }), HasSubstr("cut short"));
}

TEST(SafetensorsBytes, RefusesImpossibleHeaders) {
  const std::string bytes = safetensors_bytes({{"a", Array<float>({2})}, {"b", Array<float>({2})}}, {});
  EXPECT_THAT(error_of([&] { parse_safetensors(bytes.substr(0, bytes.size() - 1)); }), HasSubstr("cut short"));
  EXPECT_THAT(error_of([&] { parse_safetensors(replaced(bytes, "[2]", "[3]")); }), HasSubstr("has shape [3]"));
  EXPECT_THAT(error_of([&] { parse_safetensors(replaced(bytes, "[8,16]", "[0, 8]").substr(0, bytes.size() - 8)); }),
              HasSubstr("overlaps"));
  EXPECT_THAT(error_of([&] { parse_safetensors("\xff\xff\xff\xff\xff\xff\xff\x7f{}"); }), HasSubstr("the limit"));
}

TEST(Base64, MatchesTheStandard) {
  EXPECT_EQ(to_base64("fooba"), "Zm9vYmE=");
  EXPECT_THAT(error_of([] { from_base64("Zm!v"); }), HasSubstr("'!'"));
}

TEST(ObjText, ReadsEveryFormOfCorner) {
  const Mesh mesh = parse_obj(
      "\xEF\xBB\xBF# note\r\nmtllib a.mtl\r\nv 0 0 0 1 1 1\rv 1 0 0\nv\t0 1 0 # here\nv 1 1 2e0\nvn 0 0 1\nvt .5 1\nvt "
      "0\n"
      "g body\nf 1/1/1 2/2 \\\n -2//1 4");
  EXPECT_EQ(mesh.vertices, Array<float>({4, 3}, {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 2}));
  EXPECT_EQ(mesh.topology, (Topology{{4}, {0, 1, 2, 3}, {0, 1, -1, -1}, {0.5, 1, 0, 0}}));
}

TEST(ObjText, ErrorsGiveThePlace) {
  EXPECT_THAT(error_of([] { parse_obj("v 0 0 0\nv 1 nan 0\n"); }), AllOf(HasSubstr("line 2"), HasSubstr("'nan'")));
  EXPECT_THAT(error_of([] { parse_obj("v 0 0 0\nv 1 0"); }), HasSubstr("line 2"));
  EXPECT_THAT(error_of([] { parse_obj("v 0 0 0\nv,1,0,0"); }), HasSubstr("line 2"));
  EXPECT_THAT(error_of([] { parse_obj("v 0 0 0\nf 1 1 2\n"); }), HasSubstr("face 1 names a vertex outside"));
}

std::string ply_header(const std::string& format) {
  return "ply\r\nformat " + format +
         " 1.0\r\ncomment made up\r\nelement vertex 1\r\nproperty uchar red\r\nproperty short x\r\nproperty float y\r\n"
         "property char z\r\nelement face 1\r\nproperty list uchar ushort vertex_indices\r\nend_header\r\n";
}

TEST(PlyBytes, ReadsAllThreeFormats) {
  using namespace std::string_literals;
  for (const std::string& bytes : {ply_header("ascii") + "9 258 1.0 -1\r\n3 0 0 0\r\n",
                                   ply_header("binary_big_endian") + "\n\1\2\x3f\x80\0\0\xff\3\0\0\0\0\0\0"s,
                                   ply_header("binary_little_endian") + "\n\2\1\0\0\x80\x3f\xff\3\0\0\0\0\0\0"s}) {
    const Mesh mesh = parse_ply(bytes);
    EXPECT_EQ(mesh.vertices, Array<float>({1, 3}, {258, 1, -1}));
    EXPECT_EQ(mesh.topology, (Topology{{3}, {0, 0, 0}}));
    EXPECT_THAT(error_of([&] { parse_ply(bytes.substr(0, bytes.size() - 4)); }), HasSubstr("cut short"));
    EXPECT_THAT(error_of([&] { parse_ply(replaced(bytes, "vertex 1", "vertex 2000000000")); }),
                HasSubstr("cannot hold"));
  }
}

TEST(PlyBytes, KeepsTextureCoordinatesOfVerticesOrOfCorners) {
  const Array<float> vertices = random_array({3, 3}, 1);
  const Topology by_vertex{{3}, {2, 0, 1}, {2, 0, 1}, {0, 0, 0, 1, 1, 1}};
  const Topology by_corner{{3}, {2, 0, 1}, {0, 1, 2}, {0, 0, 0, 1, 1, 1}};
  for (const Topology& topology : {by_vertex, by_corner}) {
    EXPECT_EQ(parse_ply(ply_bytes(vertices.values(), topology)).topology, topology);
  }
}

}  // namespace
}  // namespace kinetok::test
