cmake_minimum_required(VERSION 3.25)
project(own_model LANGUAGES C CXX)

find_package(kinetok REQUIRED COMPONENTS nn)

add_executable(own_model own_model.cpp)
target_link_libraries(own_model PRIVATE kinetok::nn)
