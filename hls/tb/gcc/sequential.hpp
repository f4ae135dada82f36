// Included ahead of a kernel that runs on AMD's hls_stream.h, one stage after the other.
// Counts each stage's loop trips, and makes that header's warnings fatal.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <iostream>

#define YB_TRIP()                      \
  static bench::Trips trips{__func__}; \
  trips.count++

namespace bench {

struct Trips {
  const char* stage;
  long count = 0;
  ~Trips() { std::printf("trips %s %ld\n", stage, count); }
};

// An empty read, or data left in a stream, only prints a line to std::cout.
struct FatalWarnings : std::streambuf {
  FatalWarnings() : usual_(std::cout.rdbuf(this)) {}
  ~FatalWarnings() override { std::cout.rdbuf(usual_); }

  int overflow(int character) override {
    std::fputc(character, stderr);
    if (character == '\n') std::_Exit(1);
    return character;
  }

 private:
  std::ios_base::Init streams_;  // clang builds an inline variable ahead of std::cout
  std::streambuf* usual_;
};

inline FatalWarnings fatal_warnings;

}  // namespace bench
