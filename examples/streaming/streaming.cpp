// Reads live poses from standard input, as lines of a BVH file's MOTION section. Prints each step's tokens as soon as
// it is complete, and decodes them as a receiver would.
//
//   sed '1,/^Frame Time/d' walk.bvh | streaming model.safetensors

#include <kinetok/codec/pose_stream.h>

#include <iostream>
#include <iterator>
#include <sstream>

int main(int argc, char** argv) try {
  if (argc != 2) throw kinetok::UsageError("usage: streaming MODEL < POSES");
  const auto codec = kinetok::Codec::open(argv[1]);
  kinetok::PoseEncoder encoder(codec);
  kinetok::PoseDecoder decoder(codec);

  size_t received = 0;
  const auto send = [&](std::span<const int32_t> tokens) {
    for (size_t i = 0; i < tokens.size(); ++i) std::cout << tokens[i] << ((i + 1) % encoder.levels() == 0 ? '\n' : ' ');
    std::cout.flush();
    received += decoder.push(tokens).size();
  };

  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream numbers(line);
    const std::vector<float> pose(std::istream_iterator<float>(numbers), {});
    send(encoder.push(pose));
  }
  send(encoder.flush());
  received += decoder.flush().size();
  std::cerr << "decoded " << received / decoder.channels().size() << " poses\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
