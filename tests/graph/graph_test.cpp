#include "graph/graph.h"

#include "graph/temporal_vertex.h"
#include "support/overlapping_model.h"

namespace kinetok::test {
namespace {

TEST(Graphs, AreWrittenAsTheyWereRead) {
  const ModelFile file = parse_model_file(model_file_bytes(overlapping_model()));
  const ModelFile again = describe_graph(read_graph(file));
  for (const char* key : {"encoder", "quantizer", "decoder"}) EXPECT_EQ(again.description[key], file.description[key]);
}

TEST(Graphs, TakeTheFirstVersionThatHasAllTheyUse) {
  EXPECT_EQ(parse_model_file(model_file_bytes(overlapping_model())).version, 2);
  const auto version_with = [](const Operation& operation) {
    Graph graph = temporal_vertex_graph(1);
    graph.decoder.push_back(operation);
    return describe_graph(graph).version;
  };
  EXPECT_EQ(version_with(Convolution{.pad_right = 1}), 1);
  EXPECT_EQ(version_with(Convolution{.residual = 1}), 1);
  EXPECT_EQ(version_with(Convolution{.pad_right = 1, .residual = 1}), 2);
  EXPECT_EQ(version_with(Convolution{.input_slope = 0}), 2);
  EXPECT_EQ(version_with(Repeat{}), 2);
}

// The hash of an imported checkpoint covers this text, and its .ktk files hold that hash.
TEST(Graphs, TheTextOfAnImportedCheckpointStaysAsReleased) {
  const Json description = describe_graph(temporal_vertex_graph(1)).description;
  EXPECT_EQ(json_text(description["encoder"][0]),
            R"({"dilation":1,"name":"encoder.enc.0","negative_slope":0.2,"op":"conv","pad_left":7})");
  EXPECT_EQ(json_text(description["decoder"][4]),
            R"({"dilation":1,"name":"decoder.dec.8","negative_slope":1.0,"op":"conv","pad_left":0})");
  EXPECT_EQ(json_text(description["quantizer"]),
            R"({"codebooks":["quantizer.layers.0._codebook"],"type":"residual_vq"})");
}

TEST(Graphs, OperationsThatDoNotFitAreNamed) {
  const auto error_with = [](const char* place, const Json& value) {
    ModelFile file = overlapping_model();
    file.description[Json::json_pointer(place)] = value;
    return error_of([&] { read_graph(file); });
  };
  EXPECT_THAT(error_with("/encoder/1/pad_right", 1), HasSubstr("'b' ends a residual block that changes the shape"));
  EXPECT_THAT(error_with("/decoder/1/residual", 2), HasSubstr("'c' ends a residual block"));
  EXPECT_THAT(error_with("/decoder/3/fade", {0.5}), HasSubstr("overlap_add needs"));
  EXPECT_THAT(error_with("/decoder/0/upsample", 3), HasSubstr("stride of 8"));
  EXPECT_THAT(error_with("/decoder/0/op", "attend"), HasSubstr("use a newer kinetok"));
}

}  // namespace
}  // namespace kinetok::test
