# make OUT=dir ENGINE=lmdb|leveldb|rocksdb|null [PREFIX=dir] [WERROR=1]   builds dir/kvnode
#
# Staleness is decided by content, not by time: an upgraded package's headers can be older than the binary.
# No path is a make target, so paths may hold spaces.

ENGINE = lmdb
OUT = build/$(ENGINE)
PREFIX =
CXXFLAGS = -O2

quote = '$(subst ','\'',$1)'
out := $(call quote,$(OUT))

ifeq ($(filter $(ENGINE),lmdb leveldb rocksdb null),)
$(error ENGINE must be lmdb, leveldb, rocksdb or null)
endif

flags := -std=c++17 -pthread -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror) $(CXXFLAGS)
libs := $(if $(filter null,$(ENGINE)),,-l$(ENGINE))

ifneq ($(PREFIX),)
ifneq ($(ENGINE),leveldb)
$(error PREFIX needs ENGINE=leveldb)
endif
prefix := $(call quote,$(shell realpath -m -- $(call quote,$(PREFIX))))
# Every file is named here, so that the compiler cannot fall back on the system's LevelDB.
fork := $(firstword $(shell cd $(prefix) && for name in hyperleveldb leveldb; do \
	ls lib/lib$$name.so include/$$name/db.h include/$$name/cache.h include/$$name/filter_policy.h \
	>/dev/null 2>&1 && echo $$name; done))
ifeq ($(fork),)
$(error $(PREFIX) must hold lib/libNAME.so and include/NAME/{db,cache,filter_policy}.h, \
	where NAME is hyperleveldb or leveldb)
endif
flags += -isystem $(prefix)/include $(if $(filter hyperleveldb,$(fork)),-DKVNODE_HYPERLEVELDB)
libs := $(prefix)/lib/lib$(fork).so -Xlinker -rpath -Xlinker $(prefix)/lib -Wl,--disable-new-dtags
endif

sources := main.cc settings.cc server.cc resp.cc commands.cc engine_time.cc engines/$(ENGINE).cc
compile := $(CXX) $(flags) $(sources) $(LDFLAGS) $(libs) $(LDLIBS)
sum := $(firstword $(shell { echo $(call quote,$(compile)); $(CXX) --version; cat *.h $(sources); \
	$(CXX) $(flags) -E -dD engines/$(ENGINE).cc; } 2>&1 | sha256sum))

.PHONY: kvnode
kvnode:
ifneq ($(sum),$(shell test -x $(out)/kvnode && cat $(out)/kvnode.sum 2>/dev/null))
	mkdir -p $(out)
	rm -f $(out)/kvnode.sum
	TMPDIR=$(out) $(compile) -o $(out)/kvnode.$$$$ && mv -f $(out)/kvnode.$$$$ $(out)/kvnode
	echo $(sum) > $(out)/kvnode.sum
endif
