cmake_minimum_required(VERSION 3.20)
project(find_knocks CXX)

find_package(ingot REQUIRED)
ingot_add_model(knocks MODEL ../model.onnx ANY_CPU OPTIONS --dim length=1..100000)

add_executable(find_knocks main.cpp)
target_compile_features(find_knocks PRIVATE cxx_std_17)
target_link_libraries(find_knocks PRIVATE knocks)
