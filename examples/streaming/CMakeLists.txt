cmake_minimum_required(VERSION 3.25)
project(streaming LANGUAGES CXX)

find_package(kinetok REQUIRED)

add_executable(streaming streaming.cpp)
target_link_libraries(streaming PRIVATE kinetok::runtime)
