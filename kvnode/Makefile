# make OUT=dir ENGINE=lmdb|leveldb|rocksdb|sqlite|wiredtiger|null [PREFIX=dir] [WERROR=1]   builds dir/kvnode
# With EMBEDDED=1 it builds dir/libkvnode.so instead, which YCSB's JVM loads.
#
# Staleness is decided by content, not by time: an upgraded package's headers can be older than the binary.
# No path is a make target, so paths may hold spaces.

ENGINE = lmdb
OUT = build/$(ENGINE)
PREFIX =
CXXFLAGS = -O2

quote = '$(subst ','\'',$1)'
out := $(call quote,$(OUT))

ifeq ($(filter $(ENGINE),lmdb leveldb rocksdb sqlite wiredtiger null),)
$(error ENGINE must be lmdb, leveldb, rocksdb, sqlite, wiredtiger or null)
endif

flags := -std=c++17 -pthread -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror) $(CXXFLAGS)
library := $(filter-out null,$(ENGINE:sqlite=sqlite3))
libs := $(library:%=-l%)

ifneq ($(PREFIX),)
ifeq ($(ENGINE),null)
$(error PREFIX needs an ENGINE that has a library)
endif
prefix := $(call quote,$(shell realpath -m -- $(call quote,$(PREFIX))))
names := $(if $(filter leveldb,$(ENGINE)),hyperleveldb leveldb,$(library))
# Every file is named here, so that the compiler cannot fall back on the system's library.
headers = $(if $(filter leveldb rocksdb,$(ENGINE)),$1/db.h $1/cache.h $1/filter_policy.h $1/write_batch.h,$1.h)
files = lib/lib$1.so $(addprefix include/,$(call headers,$1))
library := $(firstword $(foreach name,$(names),\
	$(shell cd $(prefix) && ls $(call files,$(name)) >/dev/null 2>&1 && echo $(name))))
ifeq ($(library),)
$(error $(PREFIX) must hold $(call files,NAME), where NAME is one of: $(names))
endif
flags += -isystem $(prefix)/include $(if $(filter hyperleveldb,$(library)),-DKVNODE_HYPERLEVELDB)
# The headers of recent versions need it.
flags += $(if $(filter rocksdb,$(library)),-std=c++20)
# -L is for a prefix that brings a newer libstdc++ with it.
libs := $(prefix)/lib/lib$(library).so -L$(prefix)/lib -Xlinker -rpath -Xlinker $(prefix)/lib -Wl,--disable-new-dtags
endif

built := kvnode
entry := main.cc
ifeq ($(EMBEDDED),1)
built := libkvnode.so
entry := embedded.cc
headers_of_java := $(call quote,$(shell realpath -m -- "$$(realpath "$$(command -v javac)")/../../include"))
flags += -shared -fPIC -fvisibility=hidden -isystem $(headers_of_java) -isystem $(headers_of_java)/linux
endif

common := program.cc settings.cc server.cc resp.cc commands.cc engine_time.cc hyperdex_layout.cc $(entry)
sources := $(common) engines/$(ENGINE).cc
# As one unit, since most of the time would go on reading the standard headers again for each.
compile := cat $(common) | $(CXX) $(flags) -iquote . -x c++ - -x none engines/$(ENGINE).cc $(LDFLAGS) $(libs) $(LDLIBS)
sum := $(firstword $(shell { echo $(call quote,$(compile)); $(CXX) --version; cat *.h $(sources); \
	$(CXX) $(flags) -E -dD engines/$(ENGINE).cc; } 2>&1 | sha256sum))

.PHONY: kvnode
kvnode:
ifneq ($(sum),$(shell test -x $(out)/$(built) && cat $(out)/$(built).sum 2>/dev/null))
	mkdir -p $(out)
	rm -f $(out)/$(built).sum
	export TMPDIR=$(out); $(compile) -o $(out)/$(built).$$$$ && mv -f $(out)/$(built).$$$$ $(out)/$(built)
	echo $(sum) > $(out)/$(built).sum
endif
