cmake_minimum_required(VERSION 3.25)
project(round_trip LANGUAGES C)

find_package(kinetok REQUIRED)

add_executable(round_trip round_trip.c)
target_link_libraries(round_trip PRIVATE kinetok::runtime $<$<PLATFORM_ID:Linux>:m>)
