# Builds build/diskmodel, which serves the modelled hard disk of docs/method.md.

CXXFLAGS = -O2

build/diskmodel: main.cc timing.h
	mkdir -p build
	$(CXX) -std=c++17 -pthread -Wall -Wextra $(CXXFLAGS) main.cc \
		$$(pkg-config --cflags --libs fuse3) -o $@.$$$$ && mv -f $@.$$$$ $@
